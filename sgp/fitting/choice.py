"""Finishes a front of fitted formulas and chooses the model among them. Test rows play no part."""

import numpy as np

from sgp.fitting.copies import are_among, distinct
from sgp.fitting.description_length import DISTANCES, counted_rows, formula_lengths, losses_by_row, residual_lengths
from sgp.fitting.logarithm import log
from sgp.fitting.noise import Noise
from sgp.fitting.poles import PENALTY, earn_their_poles, has_spike, may_have_poles, penalised
from sgp.fitting.polish import Polisher
from sgp.fitting.regressions import linear_model
from sgp.fitting.repair import poles_of
from sgp.fitting.review import Review, Reviewer, is_reviewed
from sgp.fitting.rows import reweighted, sampled, under_noise
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.shedding import on_some, shed
from sgp.fitting.sums import terms_in
from sgp.problems.classification import Classification
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.selection import pareto

_REFITTED_ROWS = 10  # times those of the search
_SIGNIFICANT = 2.0  # standard errors
# With outliers in over this share of the rows, the other rows have heavy tails too. Their variance then understates
# what a useless term gains from them, so formulas cost more.
_HEAVY_TAILS, _TRIMMED_TAILS = 0.02, 1.5


class Chooser:
    def __init__(self, problem: Regression, settings: FittingSettings, rules: Rules, seed: int) -> None:
        self._problem, self._settings, self._rules = problem, settings, rules
        self._searched = sampled(problem, settings.sample_rows, seed)
        self._refitted = sampled(problem, settings.sample_rows and _REFITTED_ROWS * settings.sample_rows, seed)
        # Formulas are fitted on one problem and judged on another, each with the noise model's weights.
        self.noise, self._fitted, self._judged = Noise(), self._refitted, self._refitted.as_written()

    def __call__(self, trees: Forest, solution: np.ndarray | None) -> tuple[Forest, int | None]:
        """The finished formulas, and the place of the model among them if it is chosen here.

        A run that has a solution needs no choice of this kind.
        """
        problem, settings = self._problem, self._settings
        if solution is not None:
            trees = distinct(Forest.joined([trees, Forest.of([solution])]))
        elif is_reviewed(problem, settings):
            trees = self._reviewed(trees)
        unrounded, trees = trees, self._polished(trees)
        if may_have_poles(problem, settings):
            earns = earn_their_poles(self._judged.errors(trees), trees, self._judged, self._rules)
            # A row outside the sample may lie right on a pole.
            is_defined = problem.errors(trees) < np.inf if problem is not self._refitted else True
            unrounded, trees = (forest.take(np.flatnonzero(earns & is_defined)) for forest in (unrounded, trees))
        has_lengths = problem.scoring.error in DISTANCES and not isinstance(problem, Classification)
        if solution is not None or not has_lengths or settings.choice == "least_error":
            return trees, None
        return self._chosen(trees, unrounded)

    def _use_noise(self, review: Review) -> None:
        self.noise, self._fitted, self._judged = review.noise, self._refitted, self._refitted.as_written()
        if (weights := review.weights) is not None:
            self._fitted = reweighted(self._refitted, weights)
            if self._problem.scoring.error in DISTANCES:
                self._judged = under_noise(self._refitted, weights)

    def _reviewed(self, trees: Forest) -> Forest:
        """Sets the noise model. Only the best of the candidates go on, since polishing is slow."""
        review = Reviewer(self._searched, self._settings, self._rules)(trees)
        trees = review.trees
        if self._refitted is not self._searched:  # further rows can hold further outliers
            review = self._noise_of(review.leaders)
            trees = Forest.joined([trees, review.trees])
        self._use_noise(review)
        errors = self._judged.errors(trees)
        if may_have_poles(self._problem, self._settings):
            errors = penalised(errors, trees, self._judged, self._rules)
        front = trees.take(pareto.front(errors, trees.sizes))
        return distinct(Forest.joined([front, review.leaders.take(slice(-1, None))]))

    def _noise_of(self, trees: Forest) -> Review:
        return Reviewer(self._refitted, self._settings.model_copy(update={"regressions": False}), self._rules)(trees)

    def _polished(self, trees: Forest) -> Forest:
        """Polishing goes by squares, so under another error a program that it harms stays as it was."""
        polished = Polisher(self._fitted, self._settings, self._rules)(trees)
        if self._problem.scoring.error not in ("rmse", "mse"):
            before, after = self._judged.errors(trees), self._judged.errors(polished)
            worse = np.flatnonzero(after > before + 0.01 * np.abs(before) + 1e-12 * np.abs(before).max())
            polished.put(worse, trees.take(worse))
        return polished

    def _chosen(self, trees: Forest, unrounded: Forest) -> tuple[Forest, int]:
        """The formulas that stand, with the linear model, and last among them the model."""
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
        trees, tree, counts = self._shortest_description(trees, costs)
        is_finished = are_among(Forest.of([tree]), trees)[0]
        if linear:
            rival = Forest.of([linear.tree]) if linear.is_shrunken else self._polished(Forest.of([linear.tree]))
            trees = Forest.joined([trees, rival])
            if not self._beats_the_linear_model(tree, rival[0], linear.length, counts):
                return trees, len(trees) - 1
        if not is_finished and not counts.all() and is_reviewed(self._problem, settings):
            # The rows that were set aside count again, unless they now show as outliers.
            self._use_noise(self._noise_of(Forest.of([tree])))
        model = Forest.of([tree]) if is_finished else self._polished(Forest.of([tree]))
        return Forest.joined([trees, model]), len(trees)

    def _shortest_description(self, trees: Forest, costs: np.ndarray) -> tuple[Forest, np.ndarray, np.ndarray]:
        """Takes the shortest, sheds what it can do without, and chooses again until one stands.

        Rows that alone supported a part have no further say, or other formulas would win by the same rows. Returns
        the given formulas that lost no part, the one that stands, and which rows still count.
        """
        settings, rules, given, examined = self._settings, self._rules, len(trees), set[int]()
        counts = np.ones(self._fitted.train_rows, bool)
        while True:
            rows = on_some(self._judged, counts)
            if (best := int((residual_lengths(rows.errors(trees), rows) + costs).argmin())) in examined:
                return trees.take(np.flatnonzero(costs[:given] < np.inf)), trees[best], counts
            examined.add(best)
            shorter, fewer = shed(tree := trees[best], self._fitted, settings, rules, counts)
            if len(shorter) < len(tree):
                costs[best], counts = np.inf, fewer
                trees = Forest.joined([trees, Forest.of([shorter])])
                costs = np.append(costs, formula_lengths(Forest.of([shorter]), rows, rules))
            elif settings.bounded and not poles_of(Forest.of([tree]), rules)[0] and has_spike(tree, self._refitted):
                costs[best] += 2 * counted_rows(rows) * log(PENALTY)

    def _beats_the_linear_model(self, tree: np.ndarray, linear: np.ndarray, cost: float, counts: np.ndarray) -> bool:
        """It needs the shorter description and, unless it is linear too, a significantly better fit (Vuong 1989).

        The best of a search's many formulas owes something to luck, which on a small table can be all of its lead.
        """
        rows, both = on_some(self._judged, counts), Forest.of([tree, linear])
        residuals = residual_lengths(rows.errors(both), rows)
        lead = residuals[1] - residuals[0]
        if lead + cost < formula_lengths(both, rows, self._rules)[0]:
            return False
        terms = terms_in(Forest.of([tree]), is_split=True)
        if (terms.ends - terms.starts == 1).all():
            return True
        losses = losses_by_row(both, rows)
        # Each row's term in the lead, as if there were as many rows as the description counts.
        means = np.maximum(np.cumsum(losses, axis=1)[:, -1:] / rows.train_rows, 1e-300)
        differences = np.diff(losses / means, axis=0)[0] * (2 if rows.scoring.error == "mae" else 1)
        variance = np.cumsum(differences * differences)[-1] * counted_rows(rows) / rows.train_rows
        return bool(lead > _SIGNIFICANT * np.sqrt(variance))
