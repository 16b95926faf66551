"""Finishes a front of fitted formulas and chooses the model among them. Test rows play no part."""

import numpy as np

from sgp.core.summation import ordered_sum
from sgp.fitting.averaging import averaged
from sgp.fitting.description_length import counted_rows, formula_lengths, losses_by_row, residual_lengths
from sgp.fitting.duplicates import are_among, distinct
from sgp.fitting.front_refitting import FrontRefitter, RefittedFront, refits_front
from sgp.fitting.logarithm import log
from sgp.fitting.noise import Noise
from sgp.fitting.poles import PENALTY, are_poles_justified, has_spike, may_have_poles, penalised
from sgp.fitting.postprocessing import Postprocessor
from sgp.fitting.regressions import is_linear, linear_model
from sgp.fitting.repair import poles_of
from sgp.fitting.rows import (
    DISTANCES,
    SQUARED_ERRORS,
    masked,
    numeric_target,
    reweighted,
    sampled,
    sampled_for_refitting,
    under_noise,
)
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.subtree_pruning import pruned
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.selection import pareto

_SIGNIFICANT = 2.0  # standard errors
# With outliers in over this share of the rows, the other rows have heavy tails too. Their variance then understates
# what a useless term gains from them, so formulas cost more.
_HEAVY_TAILS, _TRIMMED_TAILS = 0.02, 1.5


class ModelSelector:
    """Chooses the formula of shortest description that passes the tests of docs/accuracy.md, and sets `noise`."""

    def __init__(self, problem: Regression, settings: FittingSettings, rules: Rules, seed: int) -> None:
        self._problem, self._settings, self._rules = problem, settings, rules
        self._searched = sampled(problem, settings.sample_rows, seed)
        self._refitted = sampled_for_refitting(problem, settings, seed)
        # Formulas are fitted on one problem and judged on another, each with the noise model's weights.
        self.noise, self._fitted, self._judged = Noise(), self._refitted, self._refitted.as_written()

    def __call__(self, trees: Forest, solution: np.ndarray | None) -> tuple[Forest, int | None]:
        """Returns the finished formulas, and the model's place among them.

        The place is None if the least error is to decide, or if the run has a solution.
        """
        problem, settings = self._problem, self._settings
        if solution is not None:
            trees = distinct(Forest.joined([trees, Forest.of([solution])]))
        elif refits_front(problem, settings):
            trees = self._refitted_front(trees)
        unrounded, trees = trees, self._postprocessed(trees)
        if may_have_poles(problem, settings):
            is_justified = are_poles_justified(self._judged.errors(trees), trees, self._judged, self._rules)
            # A row outside the sample may lie right on a pole.
            is_defined = problem.errors(trees) < np.inf if problem is not self._refitted else True
            unrounded, trees = (forest.take(np.flatnonzero(is_justified & is_defined)) for forest in (unrounded, trees))
        has_lengths = problem.scoring.error in DISTANCES and numeric_target(problem)
        if solution is not None or not has_lengths or settings.choice == "least_error":
            return trees, None
        trees, place = self._chosen(trees, unrounded)
        if settings.averaging and (average := self._average(trees, trees[place])) is not None:
            return Forest.joined([trees, Forest.of([average])]), len(trees)
        return trees, place

    def _average(self, trees: Forest, chosen: np.ndarray) -> np.ndarray | None:
        """Averaging is by least squares and keeps no constraints, so it serves only problems that ask no more."""
        fitted = self._fitted
        if not fitted.scoring.scaling or self._problem.scoring.error not in SQUARED_ERRORS or fitted.data.constraints:
            return None
        return averaged(trees, chosen, fitted, self._settings, self._rules)

    def _use_noise(self, refit: RefittedFront) -> None:
        self.noise, self._fitted, self._judged = refit.noise, self._refitted, self._refitted.as_written()
        if (weights := refit.weights) is not None:
            self._fitted = reweighted(self._refitted, weights)
            if self._problem.scoring.error in DISTANCES:
                self._judged = under_noise(self._refitted, weights)

    def _refitted_front(self, trees: Forest) -> Forest:
        """Sets the noise model, and returns only the best candidates, since postprocessing is slow."""
        refit = FrontRefitter(self._searched, self._settings, self._rules)(trees)
        trees = refit.trees
        if self._refitted is not self._searched:  # further rows can hold further outliers
            refit = self._noise_of(refit.best_formulas)
            trees = Forest.joined([trees, refit.trees])
        self._use_noise(refit)
        errors = self._judged.errors(trees)
        if may_have_poles(self._problem, self._settings):
            errors = penalised(errors, trees, self._judged, self._rules)
        front = trees.take(pareto.front(errors, trees.sizes))
        return distinct(Forest.joined([front, refit.best_formulas.take(slice(-1, None))]))

    def _noise_of(self, trees: Forest) -> RefittedFront:
        return FrontRefitter(self._refitted, self._settings.model_copy(update={"regressions": False}), self._rules)(
            trees
        )

    def _postprocessed(self, trees: Forest) -> Forest:
        """Postprocessing goes by squares, so under another error a program that it harms stays as it was."""
        finished = Postprocessor(self._fitted, self._settings, self._rules)(trees)
        if self._problem.scoring.error not in SQUARED_ERRORS:
            before, after = self._judged.errors(trees), self._judged.errors(finished)
            worse = np.flatnonzero(after > before + 0.01 * np.abs(before) + 1e-12 * np.abs(before).max())
            finished.put(worse, trees.take(worse))
        return finished

    def _chosen(self, trees: Forest, unrounded: Forest) -> tuple[Forest, int]:
        """Returns the formulas that remain, with the linear model, and the place of the chosen one."""
        settings, rules = self._settings, self._rules
        costs, linear = formula_lengths(trees, self._judged, rules), None
        if self.noise.outliers > _HEAVY_TAILS * self._fitted.train_rows and self._fitted.scoring.error == "rmse":
            costs *= _TRIMMED_TAILS
        # Round constants are no fault, so what rounding alone added to the residuals is given back.
        before, after = (residual_lengths(self._judged.errors(forest), self._judged) for forest in (unrounded, trees))
        is_rounded = (trees.sizes == unrounded.sizes) & (before < after) & (after < np.inf)
        costs[is_rounded] -= after[is_rounded] - before[is_rounded]
        if settings.regressions and self._fitted.scoring.scaling:
            linear = linear_model(self._fitted, settings, rules)
        trees, tree, is_used = self._shortest_description(trees, costs)
        is_finished = are_among(Forest.of([tree]), trees)[0]
        if linear:
            rival = Forest.of([linear.tree]) if linear.is_shrunken else self._postprocessed(Forest.of([linear.tree]))
            trees = Forest.joined([trees, rival])
            if not self._beats_the_linear_model(tree, rival[0], linear.length, is_used):
                return trees, len(trees) - 1
        if not is_finished and not is_used.all() and refits_front(self._problem, settings):
            # The rows that were set aside count again, unless they now show as outliers.
            self._use_noise(self._noise_of(Forest.of([tree])))
        model = Forest.of([tree]) if is_finished else self._postprocessed(Forest.of([tree]))
        return Forest.joined([trees, model]), len(trees)

    def _shortest_description(self, trees: Forest, costs: np.ndarray) -> tuple[Forest, np.ndarray, np.ndarray]:
        """Takes the formula of shortest description, prunes it, and chooses again until the choice loses no part.

        Rows that alone supported a part are set aside, or other formulas would win by the same rows. Returns the given
        formulas that lost no part, the chosen one, and the rows that are still used.
        """
        settings, rules, given, examined = self._settings, self._rules, len(trees), set[int]()
        is_used = np.ones(self._fitted.train_rows, bool)
        while True:
            rows = masked(self._judged, is_used)
            if (best := int((residual_lengths(rows.errors(trees), rows) + costs).argmin())) in examined:
                return trees.take(np.flatnonzero(costs[:given] < np.inf)), trees[best], is_used
            examined.add(best)
            shorter, fewer = pruned(tree := trees[best], self._fitted, settings, rules, is_used)
            if len(shorter) < len(tree):
                costs[best], is_used = np.inf, fewer
                trees = Forest.joined([trees, Forest.of([shorter])])
                costs = np.append(costs, formula_lengths(Forest.of([shorter]), rows, rules))
            elif settings.bounded and not poles_of(Forest.of([tree]), rules)[0] and has_spike(tree, self._refitted):
                costs[best] += 2 * counted_rows(rows) * log(PENALTY)

    def _beats_the_linear_model(self, tree: np.ndarray, linear: np.ndarray, cost: float, is_used: np.ndarray) -> bool:
        """Whether it has the shorter description and, unless it is linear, a significantly better fit (Vuong 1989).

        The best of a search's many formulas owes something to luck, which on a small table can be all of its lead.
        """
        rows, both = masked(self._judged, is_used), Forest.of([tree, linear])
        residuals = residual_lengths(rows.errors(both), rows)
        lead = residuals[1] - residuals[0]
        if lead + cost < formula_lengths(both, rows, self._rules)[0]:
            return False
        if is_linear(tree):
            return True
        losses = losses_by_row(both, rows)
        # Each row's term in the lead, as if there were as many rows as the description counts.
        means = np.maximum(np.cumsum(losses, axis=1)[:, -1:] / rows.train_rows, 1e-300)
        differences = np.diff(losses / means, axis=0)[0] * (2 if rows.scoring.error == "mae" else 1)
        variance = ordered_sum(differences * differences) * counted_rows(rows) / rows.train_rows
        return bool(lead > _SIGNIFICANT * np.sqrt(variance))
