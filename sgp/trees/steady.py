"""Decides whether a steady state can take its births in compiled code, and runs them a stretch at a time."""

from collections.abc import Collection, Iterator

import numpy as np

from sgp.problems.problem import Problem
from sgp.problems.tree_scoring import Evaluator, evaluator_for
from sgp.programs.forest import Forest
from sgp.search.evolution import Evolution
from sgp.search.meter import OutOfBudget
from sgp.search.scorer import BATCH_OPERATIONS
from sgp.trees.alphabet import functions_of
from sgp.trees.settings import TreeSettings
from sgp.trees.steady_steps import KINDS, Recipe, Totals, births
from sgp.trees.variation import Variation

_PROBES_OF_BIRTHS = {"births", "geometry", "locality", "semantics"}
_PLAIN_LOOP_ONLY = ("parsimony", "protect", "node_mutation_rate", "reject_crossovers", "intron_deletion")
_MOST_ROWS = 50_000  # with more, a step in Python costs little beside the work
_MOST_BIRTHS = 10_000  # between looks at the clock


class CompiledBirths:
    def __init__(self, settings: TreeSettings, variation: Variation, evaluator: Evaluator) -> None:
        names = list(dict.fromkeys(settings.mutation))
        self._evaluator, self._rng = evaluator, variation.rng
        self._recipe = Recipe(
            settings.tournament_size,
            settings.elites,
            float(settings.crossover_rate),
            float(settings.mutation_chance),
            settings.one_operator,
            np.array([KINDS.index(name) for name in names]),
            np.array([settings.mutation.count(name) for name in names], float),
            variation.symbols,
            *variation.limits,
            variation.function_probability,
            variation.attempts,
            variation.mutation_depth,
            variation.largest_graft,
            variation.mean_graft,
            float(variation.constant_noise),
        )

    @classmethod
    def where_possible(
        cls, settings: TreeSettings, problem: Problem, variation: Variation, tables: Collection[str]
    ) -> "CompiledBirths | None":
        """For Koza's operators and tournaments, one child a step."""
        is_plain = (settings.selection, settings.crossover, settings.offspring or 1) == ("tournament", "subtree", 1)
        is_plain &= settings.elites <= 1 and set(settings.mutation) <= set(KINDS)
        if not is_plain or _PROBES_OF_BIRTHS & set(tables) or any(getattr(settings, key) for key in _PLAIN_LOOP_ONLY):
            return None
        evaluator = evaluator_for(problem, functions_of(variation.symbols), _MOST_ROWS)
        return evaluator and cls(settings, variation, evaluator)

    def generation(self, engine: Evolution, totals: Totals) -> Iterator[np.ndarray]:
        """Yields the lines of each stretch's children."""
        left, used = len(engine.errors), engine.population.nodes
        stretch = min(_MOST_BIRTHS, 1 + BATCH_OPERATIONS * left // (used * self._evaluator.inputs.shape[1]))
        trees = engine.population = engine.population.compact(spare=used * 3 // 2)
        while left:
            if not (count := engine.meter.allowance(min(left, stretch))):
                raise OutOfBudget
            state = (trees.words, trees.starts, trees.ends), used, engine.errors, engine.lines
            born, errors, lines = births(count, *state, self._recipe, self._evaluator, totals, self._rng)
            children = Forest(*born)
            trees = engine.population = Forest(children.words, trees.starts, trees.ends)
            engine.meter.note(children, children.nodes, errors)
            left, used = left - count, int(children.ends[-1])
            yield lines
