"""The last work on fitted programs, after the search."""

import numpy as np

from sgp.fitting.constant_rounding import ConstantRounder
from sgp.fitting.cosmetic_rewrites import without_brackets
from sgp.fitting.fitter import Fitter
from sgp.fitting.rows import ABSOLUTE_ERRORS, reweighted, rounding_of
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.simplification import simplified
from sgp.fitting.subtree_pruning import LARGEST_PRUNED, smaller_variants
from sgp.fitting.success import solves
from sgp.fitting.textbook_form import TextbookForm, keeps_rules
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import is_constant

_REWEIGHTINGS, _ROUNDS = 10, 5
_LEAST_MISS = 0.05  # times the median: nearer rows weigh no more, or a few would decide the whole fit


class Postprocessor:
    """Fits programs to convergence, removes the parts that a solution does not need, rounds and rewrites them."""

    def __init__(self, problem: Regression, settings: FittingSettings, rules: Rules, noise_share: float = 1.0) -> None:
        """For `noise_share`, see `ConstantRounder`."""
        self._problem, self._settings, self._rules, self._rounding = problem, settings, rules, rounding_of(problem)
        self._fitter = Fitter(problem, settings, rules, is_thorough=True)
        self._rounder = ConstantRounder(problem, settings, rules, self._rounding, noise_share=noise_share)
        self._textbook_form = TextbookForm(problem, settings, rules)

    def __call__(self, trees: Forest) -> Forest:
        fitted = self._fitter.in_batches(trees)
        finished = Forest.of([self._postprocessed(fitted[tree]) for tree in range(len(fitted))])
        constraints = self._problem.data.constraints
        return constraints.undone_where_broken(finished, fitted) if constraints else finished

    def _postprocessed(self, tree: np.ndarray) -> np.ndarray:
        rounder = self._rounder
        if solves(self._problem, tree):
            tree = self._smallest_solution(tree)
        elif self._problem.scoring.error in ABSOLUTE_ERRORS:
            tree, rounder = self._for_absolute_error(tree)
        # Rounding lets parts cancel, and a rewriting can make new constants to round.
        for _ in range(_ROUNDS):
            tree = self._rewritten(rounded := rounder(tree))
            old, new = (np.abs(each[is_constant(each)].view(np.float64)) for each in (rounded, tree))
            if len(tree) >= len(rounded) and set(new) <= {*old, 1.0}:
                break
        return tree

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

    def _rewritten(self, tree: np.ndarray) -> np.ndarray:
        if (textbook := self._textbook_form(tree)) is not None:
            return textbook
        shorter = without_brackets(simplified(Forest.of([tree]), self._rules)[0])
        return shorter if keeps_rules(Forest.of([tree, shorter]), self._settings, self._rules) else tree
