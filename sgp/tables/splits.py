"""Which rows are held out for testing.

RawRows that must stay on one side, such as a group or the copies of a row, are a unit, which is known by its first row.
"""

from collections.abc import Iterator

import numpy as np

from sgp.errors import InputError
from sgp.tables.duplicates import units_of_repeats
from sgp.tables.encoding import Encoding
from sgp.tables.row_hashes import first_of_each

_SPLIT_STREAM = 0x7AB1E  # keeps the split independent of other uses of the run's seed


class Splitter:
    """Divides one table's rows for any seed or fold, by groups, by time or at random."""

    units: np.ndarray | None
    """Each row's unit. None if every row is its own."""

    def __init__(
        self,
        values: np.ndarray,
        encoding: Encoding,
        held_out: int,
        folds: int | None,
        groups: np.ndarray | None,
        times: np.ndarray | None,
        keeps_copies_together: bool,
    ) -> None:
        self._rows, self._held_out, self._folds, self._times = values.shape[1], held_out, folds, times
        self._has_groups, self.units, self.notes = groups is not None, None, list[str]()
        count, what, remedy = self._rows, "rows", "add rows"
        if groups is not None:
            self.units = first_of_each(groups)
            count, what, remedy = len(np.unique(groups)), "values of problem.group", "check problem.group"
        elif times is None and keeps_copies_together:
            self.units, self.notes = units_of_repeats(values, encoding)
            if self.units is not None:
                count, remedy = len(np.unique(self.units)), "add rows, or set problem.duplicates=anywhere"
        if times is not None:
            count, what, remedy = (
                len(np.unique(self._beginnings(times))),
                "values of problem.time",
                "set problem.time=none for a random split",
            )
            if groups is not None:
                what, remedy = "times at which a group begins", "give only problem.group or only problem.time"
                self.notes.append("The test rows are groups that begin late. Training takes only the rows before them.")
        if count < (needed := (folds or 2) + (times is not None and folds is not None)):
            fewer = ", or lower problem.folds" if needed > 2 else ""
            raise InputError(f"this split needs {needed} different {what}, and the table has {count}; {remedy}{fewer}")
        if folds:
            self.notes.append(f"A run tests on one of the {folds} folds, and repeats={folds} goes through them all.")

    def sides(self, seed: int, fold: int | None, classes: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The training rows and the test rows, both shuffled. `fold` counts from 1."""
        order = _shuffled(self._rows, seed)
        units = np.arange(self._rows) if self.units is None else self.units
        if self._times is not None:
            begun = self._beginnings(self._times)
            is_test = _periods(begun, self._folds + 1) == fold if self._folds else _latest_share(begun, self._held_out)
            is_train = self._times < self._times[is_test].min()
        else:
            if self._folds:
                is_test = _random_folds(order, units, classes, self._folds) + 1 == fold
            else:
                is_test = _random_share(order, units, classes, self._held_out, may_exceed=self._has_groups)
            is_train = ~is_test
        return order[is_train[order]], order[is_test[order]]

    def _beginnings(self, times: np.ndarray) -> np.ndarray:
        """For each row, the earliest time of its unit."""
        if self.units is None:
            return times
        earliest = np.full(self._rows, np.inf)
        np.minimum.at(earliest, self.units, times)
        return earliest[self.units]


def _shuffled(rows: int, seed: int) -> np.ndarray:
    # NumPy keeps a bit generator's raw stream stable across versions, but not Generator.permutation.
    return np.argsort(np.random.PCG64([seed, _SPLIT_STREAM]).random_raw(rows), kind="stable")


def _random_share(
    order: np.ndarray, units: np.ndarray, classes: np.ndarray | None, wanted: int, may_exceed: bool
) -> np.ndarray:
    """Whether each row is held out: about `wanted` rows, and the same share of each class.

    If they `may_exceed` that, a unit is taken whenever it brings their number nearer, so large ones have their turn.
    """
    sizes, is_chosen = np.bincount(units, minlength=len(units)), np.zeros(len(units), bool)
    seen = taken = 0
    for stratum in _strata(order, units, classes):
        seen += sizes[stratum].sum()
        room, waiting = round(wanted * (seen / len(units))) - taken, stratum[:-1]  # one stays to be learnt from
        while len(waiting := waiting[sizes[waiting] <= (2 * room - 1 if may_exceed else room)]):
            fitting = max(1, int(np.searchsorted(np.cumsum(sizes[waiting]), room, side="right")))
            is_chosen[waiting[:fitting]], added = True, sizes[waiting[:fitting]].sum()
            room, taken, waiting = room - added, taken + added, waiting[fitting:]
    if not taken:
        is_chosen[stratum[0]] = True
    return is_chosen[units]


def _random_folds(order: np.ndarray, units: np.ndarray, classes: np.ndarray | None, folds: int) -> np.ndarray:
    """Each row's fold, from 0. Units are dealt in turn, a class at a time."""
    dealt, fold_of = np.concatenate(list(_strata(order, units, classes))), np.empty(len(units), np.int64)
    fold_of[dealt] = np.arange(len(dealt)) % folds
    return fold_of[units]


def _latest_share(times: np.ndarray, wanted: int) -> np.ndarray:
    """Whether each row is held out: the last `wanted` rows, or as near as keeps equal times on one side."""
    distinct, counts = np.unique(times, return_counts=True)
    later = len(times) - np.cumsum(counts[:-1])
    return times > distinct[np.abs(later - wanted).argmin()]


def _periods(times: np.ndarray, count: int) -> np.ndarray:
    """Each row's period, from 0. Periods hold equally many distinct times."""
    distinct, ranks = np.unique(times, return_inverse=True)
    return ranks * count // len(distinct)


def _strata(order: np.ndarray, units: np.ndarray, classes: np.ndarray | None) -> Iterator[np.ndarray]:
    """The units in shuffled order, a class at a time from the rarest. A unit of several counts as its rarest."""
    firsts = order[units[order] == order]
    if classes is None:
        yield firsts
        return
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    rarest = np.full(len(units), len(rarity))
    np.minimum.at(rarest, units, rarity[classes])
    ranks = rarest[firsts]
    for rank in np.unique(ranks):
        yield firsts[ranks == rank]
