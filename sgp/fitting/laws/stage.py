"""Gives the search for a law its share of each generation, and says when the rows show that it has found one."""

from collections.abc import Iterator

import numpy as np

from sgp.core.context import Arrays
from sgp.fitting.description_length import counted_rows, description_lengths, residual_lengths
from sgp.fitting.fitter import Fitter
from sgp.fitting.laws.finder import LawFinder
from sgp.fitting.poles import PENALTY
from sgp.fitting.repair import repaired
from sgp.fitting.rows import reweighted, rounding_of
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.success import solves
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import constant
from sgp.search.search import Search

_MUCH_WORK, _LITTLE_WORK = 2.5e6, 1.5e5  # in a generation: about three times its own, and a fifth
_PREFIX = "law_"
_LOOSEST_FIT = 0.45  # of a law: its RMSE as a share of the target's standard deviation
_CLOSE = 15.0  # in description length
_CHANCE_GAIN = 45.0  # what the longest formulas can gain by fitting noise, in description length
_PATIENCE, _LEAST_PATIENCE = 8e3, 20e6  # work, for each squared unit of a law's length; and at least
_LEAST_ROWS, _LEAST_GENERATIONS = 50, 8  # before which the front has had no waves and no noise model


class LawSearch:
    """It works hard while its law leads the front, and otherwise costs little."""

    def __init__(self, problem: Regression, settings: FittingSettings, rules: Rules, name: tuple[int, ...]) -> None:
        self.finder = LawFinder(problem, settings, rules, name)
        self._problem, self._rules, self._unbounded = problem, rules, settings.model_copy(update={"bounded": False})
        self.credit = 0.0  # work that it is owed, or owes
        self.use_weights(None)

    def use_weights(self, weights: np.ndarray | None) -> None:
        """The weights are a noise model's."""
        self.finder.use_weights(weights)
        self._judged = rows = reweighted(
            self._problem, np.ones(self._problem.train_rows) if weights is None else weights
        )
        self._fitter = Fitter(rows, self._unbounded, self._rules, is_thorough=True)
        level = self._fitter(Forest.of([[constant(1.0)]]))[0]
        self._spread = float(rows.errors(level)[0])

    def proposals(self, search: Search, front: Forest) -> Iterator[tuple[Forest, bool]]:
        """Searches, and yields the best law if it is new, with whether it is a solution."""
        finder, before, tried = self.finder, self.finder.tree, self.finder.tree
        is_promising = not search.generation or finder.is_without_noise or self._leads(finder.tree, front)
        self.credit += _MUCH_WORK if is_promising else _LITTLE_WORK
        while self.credit > 0:
            work, passes = finder.step(front)
            self.credit -= work
            search.evaluator.charge(2 * passes, len(finder.tree))
            if finder.is_without_noise and not np.array_equal(finder.tree, tried):
                fitted = self._fitter(Forest.of([tried := finder.tree]))[0]
                if solves(self._problem, fitted[0]):
                    yield fitted, True
                    return
        if not np.array_equal(finder.tree, before):
            yield Forest.of([finder.tree]), False

    def is_confirmed(self, search: Search, front: Forest) -> bool:
        """Whether the law fits closely, has stood for long, and leaves only noise for longer formulas to fit."""
        finder = self.finder
        patience = max(_LEAST_PATIENCE, _PATIENCE * finder.length * finder.length)
        is_ripe = search.generation >= _LEAST_GENERATIONS and counted_rows(self._problem) >= _LEAST_ROWS
        if not is_ripe or finder.work_since_change < patience or not self._leads(finder.tree, front):
            return False
        residuals = residual_lengths(
            self._judged.errors(Forest.joined([Forest.of([finder.tree]), front])), self._judged
        )
        return bool(residuals[0] - residuals.min() < _CHANCE_GAIN)

    def state(self) -> Arrays:
        state = self.finder.state() | {"credit": np.array(self.credit)}
        return {_PREFIX + key: value for key, value in state.items()}

    def restore(self, state: Arrays) -> None:
        self.finder.restore(
            {key.removeprefix(_PREFIX): value for key, value in state.items() if key.startswith(_PREFIX)}
        )
        self.credit = state[_PREFIX + "credit"].item()

    def with_laws(self, front: Forest, laws: Forest, settings: FittingSettings) -> tuple[Forest, FittingSettings]:
        """Returns the candidates for the model, and the settings with which to finish them.

        A law that leads takes the place of the formulas that fit as well, since its numbers are simpler. Intervals
        cannot bound every true law: as with a pole, one that halves the error of all smaller formulas is trusted.
        """
        rows, laws = self._judged, self._fitter(laws)[0]
        law = laws.take(np.array([description_lengths(laws, rows, self._rules).argmin()]))
        error, errors = rows.errors(law), rows.errors(front)
        is_worse = residual_lengths(errors, rows) > residual_lengths(error, rows) + _CHANCE_GAIN
        leads, is_smaller = self._leads(law[0], front), front.sizes < law.nodes
        rivals = front.take(np.flatnonzero(is_worse & is_smaller)) if leads else front
        if not settings.bounded or self._survives_bounds(law, settings):
            return Forest.joined([rivals, law]), settings
        is_needed = PENALTY * error[0] < errors[is_smaller].min(initial=self._spread)
        if leads and (is_needed or solves(self._problem, law[0])):
            return Forest.joined([rivals, law]), self._unbounded
        return front, settings

    def _survives_bounds(self, law: Forest, settings: FittingSettings) -> bool:
        rows = self._judged
        errors = rows.errors(Forest.joined([law, Fitter(rows, settings, self._rules, is_thorough=True)(law)[0]]))
        is_defined = repaired(law, self._rules, True, keeps_poles=True).nodes == law.nodes
        return is_defined and errors[1] <= 1.001 * errors[0] + rounding_of(rows)

    def _leads(self, law: np.ndarray, front: Forest) -> bool:
        """Whether it fits closely, and its description is the shortest or nearly so."""
        if not len(law) or not self._judged.errors(Forest.of([law]))[0] < _LOOSEST_FIT * self._spread:
            return False
        lengths = description_lengths(Forest.joined([Forest.of([law]), front]), self._judged, self._rules)
        return bool(lengths[0] < lengths.min() + _CLOSE)
