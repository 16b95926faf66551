"""Runs the hill climber's compiled steps on the Lid problem."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from sgp.engines.tag.lid_steps import climb
from sgp.engines.tag.operators import OPERATORS, new_scratch
from sgp.engines.tag.representation import Adjunctions
from sgp.problems.built_in.lid import LidProblem
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.words import MAX_NODES
from sgp.search.hill_climber import CompiledClimb
from sgp.search.search import Search


class LidClimb(CompiledClimb):
    """Steps that score a mutant by its shape, without making its program."""

    stride = 1000

    def __init__(self, problem: BaseProblem, mutations: Sequence[str], max_depth: int | None) -> None:
        self._operators = np.array([OPERATORS.index(name) for name in mutations])
        self._target = problem.require(LidProblem, "engine=tag3p").target
        self._max_depth = MAX_NODES if max_depth is None else max_depth

    def __call__(self, search: Search, count: int) -> int:
        representation, parent = cast(Adjunctions, search.representation), search.population
        context = representation.limits, representation.trees.tables, new_scratch(representation.limits), search.rng
        steps = count, self._operators, self._target, self._max_depth
        genome, best, errors, nodes = climb(parent.genomes[0], parent.errors, *steps, *context)
        parent.stored, step = parent.genotype_map.express(Forest.of([genome])), int(errors.argmin())
        search.counts.add(count, invalid := int(np.isinf(errors).sum()))
        if search.evaluator.count(count, nodes, step, float(errors[step]), None if errors[step] else step):
            search.evaluator.crown(parent.with_genomes(Forest.of([best])), 0)
        return count - invalid
