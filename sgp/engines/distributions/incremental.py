"""The distributions that learn after every few programs: PIPE's prototype tree, and the pheromone of ants."""

import math

import numpy as np

from sgp.core.context import Arrays
from sgp.engines.distributions.foraging import Forager
from sgp.engines.distributions.language import Derivations, Symbols
from sgp.engines.distributions.pheromone import Colony, ants_step
from sgp.engines.distributions.pipe import PipeRates, pipe_step
from sgp.engines.distributions.settings import AntsSettings, PipeSettings
from sgp.engines.distributions.steps import take_steps
from sgp.engines.distributions.tabled import Tabled
from sgp.engines.distributions.tables import CHOICE_COLUMNS
from sgp.problems.tree_scoring import CompiledTreeEvaluator
from sgp.programs.forest import Forest
from sgp.randomness import Stream

Scoring = tuple[CompiledTreeEvaluator | None, Forager | None]


class Incremental(Tabled):
    _rates: PipeRates | None = None
    _colony: Colony | None = None
    _elite, _least = np.empty(0, np.int64), math.inf

    def compiled_steps(
        self, symbols: Symbols, scoring: Scoring, count: int, batch: int, rng: Stream
    ) -> tuple[Forest, np.ndarray]:
        """So many samples and their errors, just as `sample` and `learn` would give them a batch at a time."""
        learner = self._rates, self._colony, self._elite, self._least
        nodes, sizes, errors, self._elite, self._least = take_steps(
            self.space, self.tables, symbols.template_arrays, *scoring, count, batch, *learner, rng
        )
        return Forest.packed(nodes, sizes), errors

    def state(self) -> Arrays:
        return {**super().state(), "elite_derivation": self._elite, "elite_error": np.array([self._least])}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._elite, self._least = state["elite_derivation"].copy(), float(state["elite_error"][0])


class Prototype(Incremental):
    """Sałustowicz and Schmidhuber (1997)."""

    def __init__(self, settings: PipeSettings, derivations: Derivations) -> None:
        traits = {"by_parent": settings.context == "parent", "constant_threshold": settings.constant_threshold}
        super().__init__(settings, derivations, settings.max_tables, by_depth=True, by_place=True, **traits)
        self._rates = PipeRates(*(getattr(settings, name) for name in PipeRates._fields))

    def learn(self, derivations: Forest, errors: np.ndarray, rng: Stream) -> None:
        step = derivations.words, derivations.starts, derivations.ends, errors
        self._elite, self._least = pipe_step(self.space, self.tables, self._rates, *step, self._elite, self._least, rng)


class Pheromone(Incremental):
    def __init__(self, settings: AntsSettings, derivations: Derivations) -> None:
        floor, ceiling = settings.pheromone
        self._colony = Colony(ceiling, follows_the_best=settings.deposit == "best")
        traits = {"by_place": settings.context == "position", "retention": 1 - settings.evaporation, "floor": floor}
        super().__init__(settings, derivations, settings.max_tables, by_depth=True, **traits)

    def learn(self, derivations: Forest, errors: np.ndarray, rng: Stream) -> None:
        step = derivations.words, derivations.starts, derivations.ends, errors
        past = self._elite, self._least, np.empty((0, CHOICE_COLUMNS), np.int64)
        self._elite, self._least, _ = ants_step(self.space, self.tables, self._colony, *step, *past)
