"""Which rows are held out for testing.

Rows that must stay on one side, such as a group or the copies of a row, are a unit, which is known by its first row.
"""

from collections.abc import Iterator

import numpy as np

_SPLIT_STREAM = 0x7AB1E  # keeps the split independent of other uses of the run's seed


def shuffled(rows: int, seed: int) -> np.ndarray:
    # NumPy keeps a bit generator's raw stream stable across versions, but not Generator.permutation.
    return np.argsort(np.random.PCG64([seed, _SPLIT_STREAM]).random_raw(rows), kind="stable")


def random_share(order: np.ndarray, units: np.ndarray, classes: np.ndarray | None, wanted: int) -> np.ndarray:
    """Whether each row is held out: `wanted` rows, or as near as the units allow, and the same share of each class."""
    sizes, is_chosen = np.bincount(units, minlength=len(units)), np.zeros(len(units), bool)
    seen = taken = 0
    for stratum in _strata(order, units, classes):
        seen += sizes[stratum].sum()
        room, waiting = round(wanted * (seen / len(units))) - taken, stratum[:-1]  # one stays to be learnt from
        while len(waiting := waiting[sizes[waiting] <= room]):
            fitting = np.searchsorted(np.cumsum(sizes[waiting]), room, side="right")
            is_chosen[waiting[:fitting]], added = True, sizes[waiting[:fitting]].sum()
            room, taken, waiting = room - added, taken + added, waiting[fitting:]
    if not taken:
        is_chosen[stratum[0]] = True
    return is_chosen[units]


def random_folds(order: np.ndarray, units: np.ndarray, classes: np.ndarray | None, folds: int) -> np.ndarray:
    """Each row's fold, from 0. Units are dealt in turn, a class at a time."""
    dealt, fold_of = np.concatenate(list(_strata(order, units, classes))), np.empty(len(units), np.int64)
    fold_of[dealt] = np.arange(len(dealt)) % folds
    return fold_of[units]


def latest_share(times: np.ndarray, wanted: int) -> np.ndarray:
    """Whether each row is held out: the last `wanted` rows, or as near as keeps equal times on one side."""
    distinct, counts = np.unique(times, return_counts=True)
    later = len(times) - np.cumsum(counts[:-1])
    return times > distinct[np.abs(later - wanted).argmin()]


def periods(times: np.ndarray, count: int) -> np.ndarray:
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
