"""The distributions that learn after every few programs: PIPE's prototype tree, and the pheromone of ants."""

import math

import numpy as np

from sgp.core.context import Arrays
from sgp.engines.distributions.ant_scoring import AntScorer
from sgp.engines.distributions.compiled_steps import take_steps
from sgp.engines.distributions.language import SampledLanguage, SymbolTranslator
from sgp.engines.distributions.pheromone import Colony, ants_step
from sgp.engines.distributions.pipe import PipeRates, pipe_step
from sgp.engines.distributions.table_distribution import TableDistribution
from sgp.engines.distributions.tables import CHOICE_COLUMNS
from sgp.problems.tree_scoring import CompiledTreeEvaluator
from sgp.programs.forest import Forest
from sgp.randomness import Stream

StepScorers = tuple[CompiledTreeEvaluator | None, AntScorer | None]


class IncrementalDistribution(TableDistribution):
    """Remembers the best derivation so far, and can take many steps in one compiled call."""

    _rates: PipeRates | None = None
    _colony: Colony | None = None
    _elite, _elite_error = np.empty(0, np.int64), math.inf

    def compiled_steps(
        self, symbols: SymbolTranslator, scoring: StepScorers, count: int, batch: int, rng: Stream
    ) -> tuple[Forest, np.ndarray]:
        """Returns so many samples and their errors, just as `sample` and `learn` would a batch at a time."""
        learner = self._rates, self._colony, self._elite, self._elite_error
        nodes, sizes, errors, self._elite, self._elite_error = take_steps(
            self.space, self.tables, symbols.template_arrays, *scoring, count, batch, *learner, rng
        )
        return Forest.packed(nodes, sizes), errors

    def state(self) -> Arrays:
        return {**super().state(), "elite_derivation": self._elite, "elite_error": np.array([self._elite_error])}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._elite, self._elite_error = state["elite_derivation"].copy(), float(state["elite_error"][0])


class PrototypeTree(IncrementalDistribution):
    """PIPE's probabilistic prototype tree (Sałustowicz and Schmidhuber 1997)."""

    def __init__(
        self, language: SampledLanguage, most: int, rates: PipeRates, by_parent: bool, threshold: float
    ) -> None:
        """A position where a constant is likelier than `threshold` repeats the value that it learned."""
        super().__init__(language, most, True, by_place=True, by_parent=by_parent, constant_threshold=threshold)
        self._rates = rates

    def learn(self, derivations: Forest, errors: np.ndarray, rng: Stream) -> None:
        step = derivations.words, derivations.starts, derivations.ends, errors
        self._elite, self._elite_error = pipe_step(
            self.space, self.tables, self._rates, *step, self._elite, self._elite_error, rng
        )


class Pheromone(IncrementalDistribution):
    """Pheromone on each choice, which good programs lay and which evaporates."""

    def __init__(
        self,
        language: SampledLanguage,
        most: int,
        by_place: bool,
        follows_the_best: bool,
        evaporation: float,
        limits: tuple[float, float],
    ) -> None:
        super().__init__(language, most, True, by_place=by_place, retention=1 - evaporation, floor=limits[0])
        self._colony = Colony(limits[1], follows_the_best)

    def learn(self, derivations: Forest, errors: np.ndarray, rng: Stream) -> None:
        step = derivations.words, derivations.starts, derivations.ends, errors
        past = self._elite, self._elite_error, np.empty((0, CHOICE_COLUMNS), np.int64)
        self._elite, self._elite_error, _ = ants_step(self.space, self.tables, self._colony, *step, *past)
