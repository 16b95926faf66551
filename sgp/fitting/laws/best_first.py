"""Best-first search over laws, on one sample of the rows."""

from collections.abc import Collection

import numpy as np

from sgp.core.context import Arrays
from sgp.core.summation import ordered_sum
from sgp.fitting.laws import form
from sgp.fitting.laws.estimation import fit, free_parameters, round_off
from sgp.fitting.laws.form import Law
from sgp.fitting.laws.lengths import law_length, normalise
from sgp.fitting.laws.linearisation import MOST_ROWS, evaluate, new_workspace
from sgp.fitting.laws.moves import Move, Moves
from sgp.fitting.laws.pool import LawPool
from sgp.fitting.laws.sample import LawSample
from sgp.randomness import Stream, uniforms

_FIRST_STEPS, _STEPS = 6, 14  # of fitting, before and after new exponents are set free
_LONGEST = 260  # in description length: about a dozen terms
_WORSE_IF_SHORTER, _WORSE_IF_RAISED = 3.0, 1.5  # times the parent's squared error
_FITS_EXPONENTS, _RECOMBINES = 0.5, 0.7  # shares of the expansions
_SCREENING = 10  # passes that an expansion counts for its score tests
_LEAST_GAIN = 10  # in description length
_ROUNDING = 1e-28  # of a squared error, as a share of the target's squared length


class BestFirst:
    """It starts from a power product. `passes` counts its passes over the rows."""

    def __init__(self, sample: LawSample, kinds: Collection[int], rng: Stream) -> None:
        self.sample, self._rng, self.pool, self.passes = sample, rng, LawPool(sample.rows), 0
        self._work = new_workspace(sample)
        self._moves = Moves(sample, self._work, kinds, rng)
        self.squared_length = float(ordered_sum(np.square(sample.roots * sample.scaled_target)))
        self.rounding = _ROUNDING * self.squared_length + 1e-300

    def start(self) -> None:
        one = form.term(1.0, np.zeros(len(self.sample.inputs)))
        self.add(one)
        self.passes += 1
        if not self.pool.laws:
            self.pool.add(one, 1e300, law_length(one, self.sample, self._work))

    def add(self, law: Law) -> None:
        """Fits a law from elsewhere."""
        self._try(Move(law, len(law)), np.inf, True)

    def expand(self) -> None:
        """Fits a few laws that lie one step from a good one."""
        pool, moves = self.pool, self._moves
        parent_share, donor_share, first_draw, second_draw = uniforms(self._rng, 4).tolist()
        parent, donor = pool.choose(np.array([parent_share, 0.3 + 0.7 * donor_share]))
        law, error, fits_exponents = pool.laws[parent], pool.errors[parent], first_draw < _FITS_EXPONENTS
        self.passes += _SCREENING
        if pool.visit(parent):
            self._try_removals(parent, fits_exponents)
        bar = error * self.sample.rows / (self.sample.rows + _LEAST_GAIN)
        for move in moves.extensions(law, fits_exponents):
            self._try(move, bar, fits_exponents)
        if second_draw < _RECOMBINES:
            for move in moves.recombinations(law, pool.laws[donor]):
                self._try(move, bar, True)
        else:
            for move in moves.raisings(law):
                self._try(move, _WORSE_IF_RAISED * error, True)
            for move in moves.varied_powers(law):
                self._try(move, bar, True)

    def shortened_best(self) -> int:
        """Returns the place of the best law, once it has lost every part that it can do without."""
        while self.pool.visit(best := self.pool.best()):
            self._try_removals(best, True)
        return best

    def state(self) -> Arrays:
        return self.pool.state() | {"rng": self._rng.copy(), "passes": np.array(self.passes)}

    def restore(self, state: Arrays) -> None:
        self.pool.restore(state)
        self._rng[:], self.passes = state["rng"], state["passes"].item()

    def _try_removals(self, place: int, fits_exponents: bool) -> None:
        for move in self._moves.removals(self.pool.laws[place]):
            self._try(move, _WORSE_IF_SHORTER * self.pool.errors[place], fits_exponents)

    def _try(self, move: Move, bar: float, fits_exponents: bool) -> None:
        """Fits what is old before what is new, which is likely right as it stands. Rounds it if it passes the bar."""
        if len(move.law) > MOST_ROWS:
            return
        law = self._levelled(move.law)
        adapting = move.old_rows if fits_exponents and move.old_rows < len(law) else 0
        error, count = self._fit(law, adapting, _FIRST_STEPS)
        self._round_and_keep(law.copy(), error, count, bar, [False])
        if fits_exponents and error < np.inf:
            self._round_and_keep(law, *self._fit(law, len(law), _STEPS), bar, [False, True])

    def _round_and_keep(self, law: Law, error: float, count: int, bar: float, forcings: list[bool]) -> None:
        """The law has just been fitted, with `count` parameters."""
        if not error < bar or not self.pool.is_new(error, -count):  # a negative size is no kept law's length
            return
        for is_forced in forcings:
            error, passes, count = round_off(law, self.sample, self._work, count, is_forced, self.rounding)
            self.passes += passes
            if not error < np.inf:
                return
            self._keep(law, error)

    def _fit(self, law: Law, adapting_rows: int, steps: int) -> tuple[float, int]:
        count = free_parameters(law, self.sample, self._work, adapting_rows)
        if 2 * count > self.sample.rows:  # it could pass through any rows
            self.passes += _FIRST_STEPS  # making the law took time, and on a tiny table nearly all are refused
            return np.inf, count
        error, passes = fit(law, self.sample, self._work, count, steps, self.rounding)
        self.passes += passes + 1
        return error, count

    def _levelled(self, law: Law) -> Law:
        """Returns a copy of about the target's size, since a step can change a coefficient only so much."""
        rows, law = self.sample.rows, law.copy()
        normalise(law, self.sample)
        evaluate(law, self.sample, self._work)
        ratios = np.sort(self.sample.target[:rows] / self._work.values[-1, :rows])
        low, middle, high = ratios[rows // 4], ratios[rows // 2], ratios[-1 - rows // 4]
        ratio = middle if low * high > 0 else max(low, high, key=abs) / 2
        return form.scaled(law, ratio) if 0 < abs(ratio) < np.inf and not 0.6 < ratio < 1.6 else law

    def _keep(self, law: Law, error: float) -> None:
        if 0 < len(tidy := form.tidied(law.copy())) <= MOST_ROWS:
            normalise(tidy, self.sample)
            if (length := law_length(tidy, self.sample, self._work)) <= _LONGEST:
                self.pool.add(tidy, max(error, 1e3 * self.rounding), length)
