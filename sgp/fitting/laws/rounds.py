"""One round of the search for a law: a scout on a view of few rows, and a judge on the rows as they are.

Where a law is a root or a quotient, its square or its reciprocal is a plain sum, whose terms are found one at a time.
On a logarithmic scale its factors are. So each round's scout has another view, and hands its best laws to the judge.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from sgp.core.context import Arrays
from sgp.fitting.laws import form
from sgp.fitting.laws.best_first import BestFirst
from sgp.fitting.laws.form import SUM, Law
from sgp.fitting.laws.sample import sample_of
from sgp.randomness import Stream

_SCOUTED_ROWS = 160
_ROWS_OF_A_PASS = 400  # a pass takes as long over no rows as so many rows add


class View(NamedTuple):
    power: int  # of the target
    floor: float  # of the logarithmic scale, as a multiple of the target's small values
    is_signed: bool = True
    has_few_rows: bool = True


_OF_ONE_SIGN = [View(1, 0.01), View(2, 0.01), View(-1, 0.01), View(1, np.inf), View(1, 0.01), View(-2, 0.01)]
_OF_BOTH_SIGNS = [View(1, 1.0), View(1, 0.01, False), View(1, np.inf), View(-1, 1.0)]
_UNDER_NOISE = [View(power, floor, has_few_rows=False) for power, floor in ((2, 3.0), (1, 3.0), (1, np.inf))]


def view_for(number: int, target: np.ndarray, seems_noisy: bool) -> View:
    """Returns the view of that round. Noise swamps a target's small values, and only many rows average it out."""
    if seems_noisy and number % 2:
        has_one_sign = min(np.count_nonzero(target < 0), np.count_nonzero(target > 0)) < len(target) / 5
        views = _UNDER_NOISE if has_one_sign else _UNDER_NOISE[1:]
    else:
        views = _OF_ONE_SIGN if target.min() > 0 or target.max() < 0 else _OF_BOTH_SIGNS
    return views[(number // 2 if seems_noisy else number) % len(views)]


class Rows(NamedTuple):
    """What laws are fitted to, in random order."""

    inputs: np.ndarray
    target: np.ndarray
    weights: np.ndarray
    is_positive: np.ndarray  # by input, in all rows of the problem


class Round:
    """Both searches begin afresh, since they soon settle on one way to approximate the law."""

    def __init__(self, rows: Rows, view: View, kinds: Collection[int], streams: Sequence[Stream]) -> None:
        self.judge, self._view = BestFirst(sample_of(*rows, np.inf, True), kinds, streams[0]), view
        target = rows.target[few := slice(_SCOUTED_ROWS if view.has_few_rows else None)]
        target = np.where(target == 0, 1e-100, target) if view.power < 0 else target
        target = target * target if abs(view.power) == 2 else target
        target = 1 / target if view.power < 0 else target
        sizes = np.sort(np.abs(target[target != 0]))
        floor = view.floor * (sizes[len(sizes) // 10] if len(sizes) else 1.0)
        weights = rows.weights[few] if floor == np.inf else (rows.weights[few] > 0).astype(np.float64)
        sample = sample_of(rows.inputs[:, few], target, weights, rows.is_positive, floor, view.is_signed)
        self.scout = BestFirst(sample, kinds, streams[1])
        self._handed = -1  # the place of the scout's law that the judge got last

    @property
    def work(self) -> int:
        return _work_of(self.scout) + _work_of(self.judge)

    @property
    def passes(self) -> int:
        return self.scout.passes + self.judge.passes

    def start(self, known: Sequence[Law]) -> None:
        self.scout.start()
        self.judge.start()
        for law in known:
            self.judge.add(law)
        self._hand_over()

    def step(self, judges_share: float) -> None:
        if _work_of(self.judge) < judges_share * self.work:
            self.judge.expand()
        else:
            self.scout.expand()
            self._hand_over()

    def state(self) -> Arrays:
        state = {"counts": np.array([self._handed, self.scout.passes, self.judge.passes])}
        for name, search in (("scout", self.scout), ("judge", self.judge)):
            state |= {
                f"{name}_{key}": value for key, value in (search.pool.state() | {"rng": search.rng.copy()}).items()
            }
        return state

    def restore(self, state: Arrays) -> None:
        self._handed, self.scout.passes, self.judge.passes = state["counts"].tolist()
        for name, search in (("scout", self.scout), ("judge", self.judge)):
            own = {key.removeprefix(f"{name}_"): value for key, value in state.items() if key.startswith(name)}
            search.pool.restore(own)
            search.rng[:] = state[f"{name}_rng"]

    def _hand_over(self) -> None:
        if (best := self.scout.pool.best()) != self._handed:
            self._handed = best
            self.judge.add(form.tidied(form.enclosed(SUM, 1 / self._view.power, self.scout.pool.laws[best])))


def _work_of(search: BestFirst) -> int:
    return search.passes * (search.sample.rows + _ROWS_OF_A_PASS)
