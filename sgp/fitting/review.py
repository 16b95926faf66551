"""Reviews a front of formulas: chooses the noise model together with its best formula, and adds further candidates."""

from typing import NamedTuple

import numpy as np

from sgp.fitting.copies import distinct
from sgp.fitting.description_length import DISTANCES, counted_rows, description_lengths, formula_lengths, losses_by_row
from sgp.fitting.fitter import Fitter
from sgp.fitting.noise import Noise, NoiseModels
from sgp.fitting.poles import earn_their_poles, may_have_poles, with_a_pole
from sgp.fitting.regressions import lawful, regressions
from sgp.fitting.repair import poles_of
from sgp.fitting.rows import reweighted
from sgp.fitting.rules import Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.shedding import influential_rows, shed
from sgp.fitting.waves import with_a_wave
from sgp.problems.classification import Classification
from sgp.problems.problem import BaseProblem
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import constant

_REWEIGHTINGS, _MOST_WAVES = 6, 4
_LEAST_ROWS = 10
_MOST_TIES = 1 / 3  # a target that has one value this often could pass for that constant with outliers
_LEAST_GAIN = 10.0  # in description length: odds of 150 to 1
_SIGNIFICANT = 3.0  # standard errors
_SHORT, _OVERWHELMING = 25, 2.0  # nodes, and nats a row
_SHORT_PROPOSAL = 15  # nodes
_GROSS, _UNEXPLAINED = 3.0, 1.5


class Review(NamedTuple):
    trees: Forest  # the front and the further candidates, fitted under the noise model
    noise: Noise
    weights: np.ndarray | None  # by row, on top of the problem's own; None where problem.error is the noise model
    leaders: Forest  # the best formula under problem.error, and then under any other noise model
    proposals: Forest  # for the population: formulas with a new wave or pole, and short ones under new weights


class _Rival(NamedTuple):
    """The likeliest noise model other than that of problem.error."""

    noise: Noise
    weights: np.ndarray
    tree: np.ndarray  # its best formula
    front: Forest
    gain: float  # in description length


def is_reviewed(problem: BaseProblem, settings: FittingSettings) -> bool:
    """Whether a review could change anything."""
    if not isinstance(problem, Regression) or isinstance(problem, Classification) or not settings.fit_steps:
        return False
    return _chooses_noise(problem, settings) or settings.regressions


def _chooses_noise(problem: Regression, settings: FittingSettings) -> bool:
    """Least squares is no fit for another error, which needs it reweighted."""
    return settings.noise_model == "auto" or problem.scoring.error not in ("rmse", "mse")


class Reviewer:
    def __init__(self, problem: Regression, settings: FittingSettings, rules: Rules, gain_per_row: float = 0.0) -> None:
        """Another noise model must shorten the description by `gain_per_row` nats for each row."""
        self._problem, self._settings, self._rules = problem, settings, rules
        self._least_gain = max(_LEAST_GAIN, 2 * gain_per_row * counted_rows(problem))
        self._regresses = settings.regressions and problem.scoring.scaling
        self._has_likelihood = problem.scoring.error in DISTANCES
        self._plain = reweighted(problem, np.ones(problem.train_rows))

    def __call__(self, trees: Forest) -> Review:
        if self._regresses:
            trees = Forest.joined([trees, regressions(self._plain, self._settings, self._rules)])
        poles = self._poles_for(plain := self._fitted(trees, self._plain))
        plain = self._with_waves(self._with_earned(plain, poles) if len(poles) else plain, self._plain)
        leader, proposals = self._leader(plain, self._plain), plain.take(slice(len(trees), None))
        rival = self._likeliest(Forest.joined([trees, plain]), leader) if self._may_reweight() else None
        if rival and len(poles) and np.diff(poles_of(Forest.of([leader, rival.tree]), self._rules))[0] < 0:
            rival = None  # its outliers are the rows around a real pole
        if rival is None or rival.gain < self._least_gain or not self._serves_the_error(rival, leader, plain):
            return Review(plain, Noise(), None, Forest.of([leader]), proposals)
        refitted = self._with_waves(rival.front, reweighted(self._problem, rival.weights))
        # Long regressions fit well early, and would crowd out the steps towards a better formula.
        is_proposed = (refitted.sizes <= _SHORT_PROPOSAL) | (np.arange(len(refitted)) >= len(rival.front))
        proposals = Forest.joined([proposals, refitted.take(np.flatnonzero(is_proposed))])
        return Review(refitted, rival.noise, rival.weights, Forest.of([leader, rival.tree]), proposals)

    def _may_reweight(self) -> bool:
        problem = self._problem
        if not _chooses_noise(problem, self._settings) or problem.train_rows < _LEAST_ROWS:
            return False
        return np.unique(problem.target, return_counts=True)[1].max() < _MOST_TIES * problem.train_rows

    def _likeliest(self, trees: Forest, leader: np.ndarray) -> _Rival | None:
        """Iteratively reweighted least squares: the best formula gives the weights, and all are refitted with them."""
        problem, trees, rival = self._plain, distinct(trees), None
        models = NoiseModels(problem, may_be_relative=self._settings.noise_model == "auto" or not self._has_likelihood)
        bar = description_lengths(Forest.of([leader]), problem, self._rules)[0]
        candidates = Forest.joined([trees, self._starts(trees, leader, models)])
        for _ in range(_REWEIGHTINGS):
            outputs = problem.vectors(candidates)
            lengths, noises = models.likeliest(outputs)
            gains = bar - lengths - formula_lengths(candidates, problem, self._rules)
            best = int(gains.argmax())
            if noises[best] == Noise() or (rival and not gains[best] > rival.gain + 1):
                break
            weights, tree = models.weights(outputs[best], noises[best]), candidates.take(slice(best, best + 1))
            trees, weighted = distinct(Forest.joined([trees, tree])), reweighted(problem, weights)
            candidates = self._fitted(trees, weighted)
            rival = _Rival(noises[best], weights, self._fitted(tree, weighted)[0], candidates, float(gains[best]))
        return rival

    def _starts(self, trees: Forest, leader: np.ndarray, models: NoiseModels) -> Forest:
        """Fits that outliers and large values have not drawn to themselves, as they do least squares."""
        problem, settings = self._plain, self._settings
        starts = [Forest.of([[constant(np.median(problem.target))]])]
        residuals = problem.target - problem.vectors(Forest.of([leader]))[0]
        misses = np.abs(residuals - np.median(residuals))
        if 0 < (usual := 2 * np.median(misses)) < np.inf:
            robust = reweighted(problem, np.square(usual / np.maximum(misses, usual)))
            starts.append(self._fitted(Forest.of([leader]), robust))
        if len(influential_rows(leader, problem, settings)):
            starts.append(Forest.of([shed(leader, problem, settings, self._rules)[0]]))
        if models.floors:
            floor = models.floors[0 if problem.target.min() * np.sign(problem.target.max()) > 0 else -1]
            starts.append(self._fitted(trees, reweighted(problem, models.weights(problem.target, Noise(floor)))))
        return Forest.joined(starts)

    def _serves_the_error(self, rival: _Rival, leader: np.ndarray, plain: Forest) -> bool:
        """A likelier noise model is no gain if its formula is worse in the error that the run reports.

        The leader always wins some of that error by fitting noise, so only a significant loss counts.
        """
        if not self._has_likelihood:
            problem = self._problem.as_written()
            return bool(problem.errors(rival.front).min() < problem.errors(plain).min())
        losses = losses_by_row(both := Forest.of([rival.tree, leader]), self._plain)
        rivals, leaders, squares = np.cumsum([*losses, np.square(losses[0] - losses[1])], axis=1)[:, -1]
        # Gross outliers that the leader cannot explain either draw it off all other rows, and that loss is no fault.
        typical = np.median(losses if self._plain.scoring.error == "mae" else np.sqrt(losses), axis=1)
        if rival.noise.floor == np.inf and _GROSS * typical[0] < typical[1] and rivals < _UNEXPLAINED * leaders:
            return True
        # A long formula is likely a mere approximation, whose residuals say little of the noise.
        if len(rival.tree) > _SHORT and rival.gain < 2 * _OVERWHELMING * counted_rows(self._plain):
            return bool(rivals <= leaders)
        # Fitting noise for a gain of g in description length shows as sqrt(g) / 2 standard errors.
        extra = max(0.0, np.diff(formula_lengths(both, self._plain, self._rules))[0])
        return bool(rivals - leaders <= np.sqrt(squares * (_SIGNIFICANT * _SIGNIFICANT + extra / 4)))

    def _poles_for(self, trees: Forest) -> Forest:
        """They are sought under plain noise, since the rows nearest to a pole would pass for outliers."""
        problem, settings = self._plain, self._settings
        if not self._regresses or (settings.bounded and not may_have_poles(self._problem, settings)):
            return Forest.of([])
        # The best formula may be busy imitating the pole, so the residuals of the shortest one are searched too.
        bases = distinct(Forest.of([trees[int(trees.sizes.argmin())], self._leader(trees, problem)]))
        proposed = [tree for base in range(len(bases)) for tree in with_a_pole(bases[base], problem, settings)]
        return self._fitted(lawful(proposed, settings, self._rules), problem)

    def _with_earned(self, trees: Forest, poles: Forest) -> Forest:
        everyone = Forest.joined([trees, poles])
        is_kept = earn_their_poles(self._plain.errors(everyone), everyone, self._plain, self._rules)
        is_kept[: len(trees)] = True
        return everyone.take(np.flatnonzero(is_kept))

    def _with_waves(self, trees: Forest, problem: Regression) -> Forest:
        for _ in range(_MOST_WAVES * self._regresses):
            leader = self._leader(trees, problem)
            waves = lawful(with_a_wave(leader, problem, self._settings, self._rules), self._settings, self._rules)
            trees = Forest.joined([trees, self._fitted(waves, problem)])
            if np.array_equal(self._leader(trees, problem), leader):
                break
        return trees

    def _fitted(self, trees: Forest, problem: Regression) -> Forest:
        return Fitter(problem, self._settings, self._rules, is_thorough=True).in_batches(trees) if len(trees) else trees

    def _leader(self, trees: Forest, problem: Regression) -> np.ndarray:
        return trees[int(description_lengths(trees, problem, self._rules).argmin())]
