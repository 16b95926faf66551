"""Runs the hill climber's compiled steps on the Lid problem, where the settings allow it."""

from typing import cast

import numpy as np

from sgp.core.context import IslandContext
from sgp.engines.tag.operators import OPERATORS, new_scratch
from sgp.engines.tag.representation import Adjunctions
from sgp.engines.tag.settings import TagSettings
from sgp.problems.built_in.lid import LidProblem
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.words import MAX_NODES
from sgp.search.hill_climber import CompiledClimb, is_probed
from sgp.search.search import Search


class LidClimb(CompiledClimb):
    stride = 1000

    def __init__(self, settings: TagSettings, target: tuple[int, int]) -> None:
        self._operators, self._target = np.array([OPERATORS.index(name) for name in settings.mutations]), target
        self._max_depth = MAX_NODES if settings.max_depth is None else settings.max_depth

    def __call__(self, search: Search, count: int) -> int:
        from sgp.engines.tag.lid_steps import climb

        representation, parent = cast(Adjunctions, search.representation), search.population
        context = representation.limits, representation.trees.tables, new_scratch(representation.limits), search.rng
        steps = count, self._operators, self._target, self._max_depth
        genome, best, errors, nodes = climb(parent.genomes[0], parent.errors, *steps, *context)
        parent.stored, step = parent.genotype_map.express(Forest.of([genome])), int(errors.argmin())
        search.counts.births += count
        search.counts.invalid += (invalid := int(np.isinf(errors).sum()))
        if search.evaluator.count(count, nodes, step, float(errors[step]), None if errors[step] else step):
            search.evaluator.crown(parent.with_genomes(Forest.of([best])), 0)
        return count - invalid


def compiled_climb(settings: TagSettings, problem: BaseProblem, island: IslandContext) -> LidClimb | None:
    is_usual = settings.rules is None and not settings.max_derivation_depth
    is_usual &= settings.children == 1 and settings.neutral_drift and not is_probed(island)
    return LidClimb(settings, shape.target) if is_usual and (shape := problem.offering(LidProblem)) else None
