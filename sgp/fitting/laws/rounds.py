"""One round of the search for a law: one search on a view of the rows, and a main one on the rows as they are.

Where a law is a root or a quotient, its square or its reciprocal is a plain sum, whose terms are found one at a time.
On a logarithmic scale its factors are. So each round has another view, whose best laws migrate to the main search.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from sgp.core.context import Arrays
from sgp.core.states import prefixed, under
from sgp.fitting.laws import form
from sgp.fitting.laws.best_first import BestFirst
from sgp.fitting.laws.form import SUM, Law
from sgp.fitting.laws.sample import LawSample, sample_of
from sgp.randomness import Stream

_FEW_ROWS = 160
_ROWS_OF_A_PASS = 400  # the fixed cost of a pass, in rows


class TargetView(NamedTuple):
    """A power of the target, on the scale of a `LawSample`."""

    power: int
    floor: float  # as a multiple of the small values of that power
    is_signed: bool = True
    has_few_rows: bool = True

    def of(self, rows: "Rows") -> LawSample:
        """Returns the rows as it sees them. On a logarithmic scale, a noise model's weights would count twice."""
        target = rows.target[seen := slice(_FEW_ROWS if self.has_few_rows else None)]
        target = target * target if abs(self.power) == 2 else target
        target = 1 / np.where(target == 0, 1e-100, target) if self.power < 0 else target
        sizes = np.sort(np.abs(target[target != 0]))
        floor = self.floor * (sizes[len(sizes) // 10] if len(sizes) else 1.0)
        weights = rows.weights[seen] if floor == np.inf else (rows.weights[seen] > 0).astype(np.float64)
        return sample_of(rows.inputs[:, seen], target, weights, rows.is_positive, floor, self.is_signed)


_OF_ONE_SIGN = [
    TargetView(1, 0.01),
    TargetView(2, 0.01),
    TargetView(-1, 0.01),
    TargetView(1, np.inf),
    TargetView(1, 0.01),
    TargetView(-2, 0.01),
]
_OF_BOTH_SIGNS = [TargetView(1, 1.0), TargetView(1, 0.01, False), TargetView(1, np.inf), TargetView(-1, 1.0)]
_UNDER_NOISE = [TargetView(power, floor, has_few_rows=False) for power, floor in ((2, 3.0), (1, 3.0), (1, np.inf))]


def view_for(number: int, target: np.ndarray, seems_noisy: bool) -> TargetView:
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

    def __init__(self, rows: Rows, view: TargetView, kinds: Collection[int], streams: Sequence[Stream]) -> None:
        self.main = BestFirst(sample_of(*rows, np.inf, True), kinds, streams[0])
        self._viewed, self._power = BestFirst(view.of(rows), kinds, streams[1]), view.power
        self._migrant = -1  # the place of the last law that left the view

    @property
    def work(self) -> int:
        return _work_of(self._viewed) + _work_of(self.main)

    @property
    def passes(self) -> int:
        return self._viewed.passes + self.main.passes

    def start(self, known: Sequence[Law]) -> None:
        self._viewed.start()
        self.main.start()
        for law in known:
            self.main.add(law)
        self._migrate()

    def step(self, main_share: float) -> None:
        if _work_of(self.main) < main_share * self.work:
            self.main.expand()
        else:
            self._viewed.expand()
            self._migrate()

    def state(self) -> Arrays:
        state = {"migrant": np.array(self._migrant)}
        return state | prefixed("viewed_", self._viewed.state()) | prefixed("main_", self.main.state())

    def restore(self, state: Arrays) -> None:
        self._migrant = state["migrant"].item()
        self._viewed.restore(under("viewed_", state))
        self.main.restore(under("main_", state))

    def _migrate(self) -> None:
        if (best := self._viewed.pool.best()) != self._migrant:
            self._migrant = best
            self.main.add(form.tidied(form.enclosed(SUM, 1 / self._power, self._viewed.pool.laws[best])))


def _work_of(search: BestFirst) -> int:
    return search.passes * (search.sample.rows + _ROWS_OF_A_PASS)
