"""Fits a system's constants to observed trajectories by multiple shooting.

The trajectories are cut into segments, each integrated from a fitted start of its own. Short segments keep a poor or a
chaotic system near the data, and long ones pin its constants down. Each state's noise has an unknown scale.
"""

from typing import NamedTuple

import numpy as np

from sgp.core.jit import kernel
from sgp.core.simd import WIDTH
from sgp.core.summation import ordered_sum
from sgp.dynamics.equations import System, constants_in, tree_of, with_words, words_of
from sgp.dynamics.smoothing import Smoothed, root_mean_square
from sgp.fitting.least_squares import sweep_in
from sgp.fitting.logarithm import log
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.integration import Course, Forcing, integrate
from sgp.programs.interpolation import input_cubics
from sgp.programs.words import symbol
from sgp.tables.trajectories import Trajectories

PRECISION = 1e-8  # of a state's size: a closer fit is no better, since integration has errors too
_COARSEST = 1e-4  # to which the interpolation of inputs may raise that
_PERTURBATION = 1e-7
_TOLERANCES = 1e-10, 1e-5
_STEPS_PER_ROW, _SPARE_STEPS = 10, 5000
_FIRST_DAMPING, _LEAST_PIVOT = 1e-9, 1e-13
_MOST_PASSES, _MOST_FAILURES = 30, 6
_CONVERGED = 0.02  # a gain in twice the log-likelihood


class ShootingFit(NamedTuple):
    """A system with a start for each segment, and how well they follow the observations."""

    system: System
    starts: np.ndarray  # [segments, states]
    path: np.ndarray  # [states, rows]
    squares: np.ndarray  # by state: the sum of squared residuals, each divided by its noise, and the floor
    misfit: float  # the sum of their logarithms; times the rows, it is twice the negative log-likelihood
    grams: np.ndarray  # by segment, the products of: residuals, derivatives by the start, derivatives by the constants


class Shooting:
    """Fits systems to some segments of the trajectories. `work` counts its steps of integration."""

    def __init__(self, data: Trajectories, estimates: Smoothed, segments: list[slice]) -> None:
        self.segments, self.data = segments, data.take(segments)
        self.rows = rows = np.concatenate([np.arange(segment.start, segment.stop) for segment in segments])
        self.work, self._weights = 0, 1 / estimates.noise.take(rows, axis=1)
        self._sizes = np.where((sizes := root_mean_square(data.states)) > 0, sizes, 1.0)
        precision = max(PRECISION, _interpolation_error(data))
        self.floors = ordered_sum(np.square(precision * self._sizes[:, None] * self._weights))
        noise = np.median(estimates.noise, axis=1) / self._sizes
        self.is_noisy = noise > precision
        cubics = np.concatenate([input_cubics(data.times[span], data.inputs[:, span]) for span in data.spans])
        self._course = Course(
            self.data.times,
            cubics[rows],
            np.column_stack([self.data.edges[:-1], self.data.edges[1:]]),
            1e-2 * self._sizes,
            float(np.clip(1e-3 * noise.min(), *_TOLERANCES)),
            _STEPS_PER_ROW * len(rows) + _SPARE_STEPS,
        )

    def starts_on(self, states: np.ndarray) -> np.ndarray:
        """Returns the segments' starts, given the states at all rows of the trajectories."""
        return states[:, [segment.start for segment in self.segments]].T.copy()

    def fit(
        self, system: System, starts: np.ndarray, free: np.ndarray | None = None, goal: float = np.inf
    ) -> ShootingFit:
        """Runs Levenberg-Marquardt on the starts and the `free` constants, by default all.

        It gives up once its steps no longer promise a misfit below the goal.
        """
        free = constants_in(system) if free is None else free
        fit, damping, failures = self._pass(system, starts, free), _FIRST_DAMPING, 0
        for _ in range(_MOST_PASSES):
            if fit.misfit == np.inf or failures == _MOST_FAILURES:
                break
            moves, shifts, gain = _step(fit.grams, starts.shape[1], damping)
            most = _step(fit.grams, starts.shape[1], _FIRST_DAMPING)[2] if damping > _FIRST_DAMPING else gain
            is_hopeless = most < 0.3 and fit.misfit - 4 * most > goal
            if gain * len(self.rows) < _CONVERGED or is_hopeless:
                break
            words = words_of(fit.system)
            words.view(np.float64)[free] += shifts
            trial = self._pass(with_words(system, words), fit.starts + moves, free)
            if trial.misfit < fit.misfit:
                fit, damping, failures = trial, damping / 30, 0
            else:
                damping, failures = max(30 * damping, 1e-5), failures + 1
        return fit

    def linearised(self, fit: ShootingFit, state: int, terms: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Returns the products of the residuals and their derivatives by the coefficients of further terms.

        `terms` has their values along the fit's path, and they join that state's rate. What the starts and the `free`
        constants can make up for is taken out.
        """
        grams = self._pass(fit.system, fit.starts, free, state, terms).grams
        reduced = _eliminated(grams, len(fit.system), 0.0)[0]
        sweep_in(reduced, 1, 1 + len(free), _LEAST_PIVOT, 0.0)
        kept = np.r_[0, 1 + len(free) : len(reduced)]
        return reduced[np.ix_(kept, kept)]

    def residuals(self, fit: ShootingFit) -> np.ndarray:
        """Returns [states, rows], in standard deviations of the noise."""
        return (self.data.states - fit.path) * self._weights

    def _pass(
        self, system: System, starts: np.ndarray, free: np.ndarray, state: int = -1, terms: np.ndarray | None = None
    ) -> ShootingFit:
        """Integrates once, with a further lane for each derivative."""
        words, states = words_of(system), len(system)
        terms = np.zeros((0, len(self.rows))) if terms is None else terms
        first_term = 1 + states + len(free)
        used = first_term + len(terms)
        lanes, values = used + -used % WIDTH, words.view(np.float64)[free]
        duration = np.ptp(self.data.times[self.data.spans[0]])
        of_terms = self._sizes[state] / duration / np.maximum(np.abs(terms).max(axis=1), 1e-300)
        shifts = _PERTURBATION * np.concatenate([self._sizes, np.where(values, np.abs(values), 1.0), of_terms])

        all_starts, parameters = np.repeat(starts[:, :, None], lanes, axis=2), np.repeat(values[:, None], lanes, axis=1)
        all_starts[:, :, 1 : 1 + states] += np.diag(shifts[:states])
        parameters[:, 1 + states : first_term] += np.diag(shifts[states : first_term - 1])
        forcing = np.zeros((len(self.rows) if len(terms) else 0, lanes))
        forcing[:, first_term:used] = (terms.T * shifts[first_term - 1 :])[: len(forcing)]
        words[free] = symbol(states + len(self.data.inputs) + np.arange(len(free)), 0)
        graph = lower(Forest.of([tree_of(equation) for equation in with_words(system, words)]))
        paths, steps = integrate(graph, self._course, all_starts, parameters, Forcing(state, forcing))
        self.work += steps * (2 + lanes // WIDTH)

        squares, grams = _products(paths, self.data.states, self._weights, self.floors, self.data.edges, shifts)
        misfit = float(ordered_sum(log(squares))) if np.isfinite(squares).all() else np.inf
        return ShootingFit(system, starts, paths[:, :, 0].T.copy(), squares, misfit, grams)


def _interpolation_error(data: Trajectories) -> float:
    """Returns the usual relative error of the inputs between rows: a sixteenth of that with every second row."""
    times, inputs = data.times[data.spans[0]], data.inputs[:, data.spans[0]]
    between = slice(1, len(times) - 1, 2)
    since = times[between] - times[:-2:2]
    a, b, c, d = input_cubics(times[::2], inputs[:, ::2])[: len(since)].T
    errors = np.median(np.abs(a + since * (b + since * (c + since * d)) - inputs[:, between]), axis=1) / 16
    return min(float((errors / np.maximum(root_mean_square(inputs), 1e-300)).max(initial=0)), _COARSEST)


def information(fit: ShootingFit) -> np.ndarray:
    """Returns the products of the residuals and their derivatives by the free constants, with the starts refitted."""
    return _eliminated(fit.grams, len(fit.system), 0.0)[0]


@kernel
def _products(
    paths: np.ndarray,
    observed: np.ndarray,
    weights: np.ndarray,
    floors: np.ndarray,
    edges: np.ndarray,
    shifts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns `ShootingFit.squares` and `ShootingFit.grams`. Each state is scaled so that its squares are 1."""
    (states, rows), size = observed.shape, len(shifts) + 1
    squares, grams, column = floors.copy(), np.zeros((len(edges) - 1, size, size)), np.empty(size)
    for state in range(states):
        for row in range(rows):
            residual = (observed[state, row] - paths[row, state, 0]) * weights[state, row]
            squares[state] += residual * residual
    for segment in range(len(grams)):
        gram = grams[segment]
        for row in range(edges[segment], edges[segment + 1]):
            for state in range(states):
                weight = weights[state, row] / np.sqrt(squares[state])
                column[0] = weight * (observed[state, row] - paths[row, state, 0])
                for lane in range(1, size):
                    derivative = weight * (paths[row, state, lane] - paths[row, state, 0]) / shifts[lane - 1]
                    column[lane] = derivative if abs(derivative) < 1e150 else 0.0
                for i in range(size):
                    factor = column[i]
                    for j in range(size):
                        gram[i, j] += factor * column[j]
    return squares, grams


@kernel
def _eliminated(grams: np.ndarray, states: int, damping: float) -> tuple[np.ndarray, np.ndarray]:
    """Solves for each segment's start. Returns the sum of the products that are left, and the swept ones."""
    swept, size = grams.copy(), grams.shape[1] - states
    reduced = np.zeros((size, size))
    for segment in range(len(grams)):
        sweep_in(swept[segment], 1, 1 + states, _LEAST_PIVOT, damping)
        for i in range(size):
            for j in range(size):
                reduced[i, j] += swept[segment, i + states * (i > 0), j + states * (j > 0)]
    return reduced, swept


def _step(grams: np.ndarray, states: int, damping: float) -> tuple[np.ndarray, np.ndarray, float]:
    """Returns the changes to the starts and to the constants, and the fall in the misfit that they promise."""
    reduced, swept = _eliminated(grams, states, damping)
    sweep_in(reduced, 1, len(reduced), _LEAST_PIVOT, damping)
    shifts, of_starts = reduced[1:, 0], swept[:, 1 : 1 + states]
    moves = ordered_sum(of_starts * np.concatenate([[1.0], np.zeros(states), -shifts]))
    return moves, shifts, float(ordered_sum(grams[:, 0, 0]) - reduced[0, 0])
