"""The last work on fitted programs, after the search."""

import numpy as np

from sgp.fitting.constant_rounding import ConstantRounder
from sgp.fitting.cosmetic_rewrites import with_positive_rates, without_brackets
from sgp.fitting.fitter import Fitter
from sgp.fitting.repair import poles_of, repaired
from sgp.fitting.rows import ABSOLUTE_ERRORS, reweighted, rounding_of
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.simplification import simplified
from sgp.fitting.subtree_pruning import LARGEST_PRUNED, smaller_variants
from sgp.fitting.success import solves
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest

_REWEIGHTINGS = 10
_LEAST_MISS = 0.05  # times the median: nearer rows weigh no more, or a few would decide the whole fit


class Postprocessor:
    """Fits programs to convergence, removes the parts that a solution does not need, and rounds their constants."""

    def __init__(self, problem: Regression, settings: FittingSettings, rules: Rules) -> None:
        self._problem, self._settings, self._rules, self._rounding = problem, settings, rules, rounding_of(problem)
        self._fitter = Fitter(problem, settings, rules, is_thorough=True)
        self._rounder = ConstantRounder(problem, settings, rules, self._rounding)

    def __call__(self, trees: Forest) -> Forest:
        fitted = self._fitter.in_batches(trees)
        finished = Forest.of([self._postprocessed(fitted[tree]) for tree in range(len(fitted))])
        constraints = self._problem.data.constraints
        return constraints.undone_where_broken(finished, fitted) if constraints else finished

    def _postprocessed(self, tree: np.ndarray) -> np.ndarray:
        rounded, size = self._rounder, 0
        if solves(self._problem, tree):
            tree = self._smallest_solution(tree)
        elif self._problem.scoring.error in ABSOLUTE_ERRORS:
            tree, rounded = self._for_absolute_error(tree)
        while len(tree) != size:
            size, tree = len(tree), self._shortened(rounded(tree))
        turned = self._shortened(with_positive_rates(tree))
        return without_brackets(turned if len(turned) <= len(tree) else tree)

    def _smallest_solution(self, tree: np.ndarray) -> np.ndarray:
        """Removes parts while it stays a solution. A success ends the search before that can shorten it."""
        while len(tree) <= LARGEST_PRUNED:
            trials = self._fitter.in_batches(smaller_variants(tree, self._settings, self._rules))
            order = np.argsort(trials.sizes, kind="stable")[: np.count_nonzero(trials.sizes < len(tree))]
            if (least := next((trial for trial in order if solves(self._problem, trials[trial])), None)) is None:
                break
            tree = trials[least]
        return tree

    def _for_absolute_error(self, tree: np.ndarray) -> tuple[np.ndarray, ConstantRounder]:
        """Fits by iteratively reweighted least squares. Rounding must keep the last weights, or it would undo that."""
        problem = weighted = self._problem
        for _ in range(_REWEIGHTINGS):
            misses = np.abs(problem.vectors(Forest.of([tree]))[0] - problem.target)
            if not np.isfinite(misses).all():
                break
            least = max(_LEAST_MISS * float(np.median(misses)), self._rounding, 1e-300)
            weighted = reweighted(problem, least / np.maximum(misses, least))
            tree = Fitter(weighted, self._settings, self._rules, is_thorough=True)(Forest.of([tree]))[0][0]
        return tree, ConstantRounder(weighted, self._settings, self._rules, self._rounding)

    def _shortened(self, tree: np.ndarray) -> np.ndarray:
        settings, shorter = self._settings, simplified(Forest.of([tree]), self._rules)
        keeps_poles = poles_of(shorter, self._rules) <= poles_of(Forest.of([tree]), self._rules)
        is_sound = repaired(shorter, self._rules, settings.bounded, keeps_poles).nodes == shorter.nodes
        is_shallow = settings.max_depth is None or shorter.depths()[0] <= settings.max_depth
        return shorter[0] if is_sound and is_shallow else tree
