"""SFIMX (Liskowski and Krawiec 2016): runs each program on some cases, and predicts the rest by factorisation."""

import zlib
from collections.abc import Iterator

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.programs.forest import Forest
from sgp.programs.terms import dot
from sgp.programs.words import arity_of
from sgp.randomness import Stream, uniforms
from sgp.selection.by_cases import ByCases, CaseSample
from sgp.selection.cases import check_cases
from sgp.selection.matrices import add_multiple, row_totals
from sgp.selection.memo import byte_keys
from sgp.selection.selector import Pool
from sgp.selection.settings import SELECTIONS

_SAMPLES = 16  # programs that share a sample still share their subexpressions
_ITERATIONS = 100
_TINY = 1e-12


@SELECTIONS.register("sfimx")
class Sfimx(ByCases):
    """Tournaments go by the cases passed, whether a program was run on them or its result was predicted."""

    settings_read = ("tournament_size", "factors")
    case_share = 0.5

    def keys(self, pool: Pool) -> np.ndarray:
        cases, is_unfit = self.all_cases, self.is_unfit(pool)
        if self.samples:
            marks = np.full((len(pool.errors), self.problem.train_rows), np.nan)
            for sample, places in self._assigned(pool.programs):
                marks[np.ix_(places, sample.rows)] = sample.marks(sample.outputs(pool.programs.take(places)))
            marks[is_unfit] = np.nan
        else:
            marks = cases.marks(self.outputs(pool))
        outcomes = np.where(np.isnan(marks), 0, 1.0 + cases.passed(marks))
        return np.where(
            is_unfit, np.inf, -row_totals(completed(outcomes, self.settings.factors, self.rng), cases.weights)
        )

    def _check_room(self) -> None:
        check_cases(self.settings, self.problem)

    def draw_samples(self) -> list[np.ndarray]:
        return [rows for _ in range(_SAMPLES) for rows in ByCases.draw_samples(self)]

    def _estimates(self, programs: Forest) -> np.ndarray:
        estimates = np.empty(len(programs))
        for sample, places in self._assigned(programs):
            estimates[places] = sample.totals(sample.outputs(programs.take(places)))
        return estimates

    def _assigned(self, programs: Forest) -> Iterator[tuple[CaseSample, np.ndarray]]:
        """Yields each sample with the places of the programs that are run on it.

        They are assigned by a hash of their shapes and leaves. Functions stay out of it, as their numbers may change.
        """
        packed = programs.compact()
        arities = arity_of(packed.words)
        shapes = Forest(np.where(arities, arities, packed.words), packed.starts, packed.ends)
        samples = np.array([zlib.crc32(name) for name in byte_keys(shapes)]) % len(self.samples)
        for number, sample in enumerate(self.samples):
            if len(places := np.flatnonzero(samples == number)):
                yield sample, places


def completed(outcomes: np.ndarray, rank: int, rng: Stream, iterations: int = _ITERATIONS) -> np.ndarray:
    """Returns the outcomes with each 0, which stands for unknown, replaced by its prediction from `factorised`."""
    return np.where(outcomes > 0, outcomes, factorised(outcomes, rank, rng, iterations))


def factorised(outcomes: np.ndarray, rank: int, rng: Stream, iterations: int) -> np.ndarray:
    """Returns a non-negative product of that rank that approximates the known outcomes."""
    left, right = (1 - uniforms(rng, rank * length) for length in outcomes.shape)
    return _product(outcomes, left.reshape(-1, rank), right.reshape(rank, -1), iterations)


@kernel
def _product(outcomes: np.ndarray, left: np.ndarray, right: np.ndarray, iterations: int) -> np.ndarray:
    """Lee and Seung's multiplicative updates on the known entries alone, which scikit-learn's NMF cannot do."""
    rank, cases = right.shape
    guess, above, below = np.empty(cases), np.empty((rank, cases)), np.empty((rank, cases))
    for _ in range(iterations):
        above.fill(0)
        below.fill(0)
        for program in range(len(outcomes)):
            known, own = outcomes[program], left[program]
            _guess(guess, own, right, known)
            for factor in range(rank):
                own[factor] *= dot(known, right[factor]) / (dot(guess, right[factor]) + _TINY)
            _guess(guess, own, right, known)
            for factor in range(rank):
                add_multiple(above[factor], own[factor], known)
                add_multiple(below[factor], own[factor], guess)
        for factor in range(rank):
            for case in range(cases):
                right[factor, case] *= above[factor, case] / (below[factor, case] + _TINY)
    product, everywhere = np.empty(outcomes.shape), np.ones(cases)
    for program in range(len(outcomes)):
        _guess(product[program], left[program], right, everywhere)
    return product


@helper
def _guess(guess: np.ndarray, own: np.ndarray, right: np.ndarray, known: np.ndarray) -> None:
    guess.fill(0)
    for factor in range(len(own)):
        add_multiple(guess, own[factor], right[factor])
    for case in range(len(guess)):
        guess[case] = guess[case] if known[case] > 0 else 0.0
