"""Inputs that only number the rows. In a table that was ever sorted, such a number gives the target away."""

import re

import numpy as np

from sgp.tables.columns import excluding, typed_name
from sgp.tables.grid import CellGrid, Column
from sgp.tables.random_walks import is_random_walk

ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|index|row|no\.?|nr\.?|#)|.*[a-z]I[Dd]")
_FEWEST_ROWS, _FEWEST_IN_A_WALK = 10, 200  # in fewer rows, a noisy peak can pass for a walk
_SAMPLE_ROWS = 1_000
_EXPECTED_TIES = 5  # so many would occur among random whole numbers, which then all differ less than 1% of the time
_LIKE_NEIGHBOURS = 0.25  # how much neighbours' targets differ, as a share of how much any two do
_UNEVEN_STEPS = 0.01  # of a step, which rounding may cost
_UNEVEN_SLOPES = 1.5  # a ratio
_LISTED_INPUTS = 20


@np.errstate(all="ignore")
def refuse_counters(
    grid: CellGrid, inputs: list[Column], places: dict[Column, int], values: np.ndarray, has_classes: bool
) -> None:
    """Refuses an input that looks like an ID or a row number.

    `places` gives the numeric inputs' places in `values`, which is [inputs and then the target, rows].
    """
    series = {column: _numbering(values, place) for column, place in places.items()}
    dense = [column for column, pair in series.items() if pair and _is_dense(pair[0])]
    for column, pair in series.items():
        if pair is None:
            continue
        numbers, target = pair
        if ID_NAME.fullmatch(column.name) and not (numbers % 1).any():
            reason = "looks like an ID, as no two rows agree"
        # Several shuffled columns of 1 to n are a Latin hypercube.
        elif _is_counter(numbers, target, has_classes, column in dense, may_be_design=len(dense) > 1):
            reason = (
                f"counts the rows, from {numbers.min():.15g} to {numbers.max():.15g}, which can give the target away"
            )
        else:
            continue
        names = ",".join(map(typed_name, inputs)) if len(inputs) <= _LISTED_INPUTS else f"{typed_name(column)},..."
        raise grid.source.refusal(
            f"column {column.name!r} {reason}; leave it out with {excluding(column)}, test on the last rows with "
            f"problem.time={typed_name(column)}, or keep it with problem.inputs=[{names}]"
        )


def is_numbering(numbers: np.ndarray) -> bool:
    """Whether the values all differ, and lie as close together as those of a counter."""
    known = numbers[~np.isnan(numbers)]
    return len(np.unique(known)) == len(known) >= _FEWEST_ROWS and _is_dense(known)


def _numbering(values: np.ndarray, place: int) -> tuple[np.ndarray, np.ndarray] | None:
    """A column and the target, if the column is whole or evenly spaced and only copies of a row share a value."""
    column = values[place]
    low, high, sample = np.fmin.reduce(column), np.fmax.reduce(column), column[:_SAMPLE_ROWS]
    if not low < high:
        return None
    if (sample % 1 > 0).any():
        steps = (sample - low) / (high - low) * (np.count_nonzero(~np.isnan(column)) - 1)
        if (np.abs(steps - np.round(steps)) > _UNEVEN_STEPS).any():
            return None
    # The first rows settle most columns, which saves sorting them.
    if _first_rows(values[:, :_SAMPLE_ROWS], place) is None or (rows := _first_rows(values, place)) is None:
        return None
    if len(rows) < min(_FEWEST_ROWS, int(np.count_nonzero(~np.isnan(column)))):  # a few levels, and no numbering
        return None
    return column[rows], values[-1, rows]


def _first_rows(values: np.ndarray, place: int) -> np.ndarray | None:
    """The first row with each value of a column, or None if rows that differ share a value."""
    rows = np.flatnonzero(~np.isnan(values[place]))
    _, firsts, inverse = np.unique(values[place, rows], return_index=True, return_inverse=True)
    originals = rows[firsts][inverse]
    if len(firsts) < len(rows):
        for column in values[::-1]:
            if not np.array_equal(column[rows], column[originals], equal_nan=True):
                return None
    return rows[np.sort(firsts)]


def _is_dense(numbers: np.ndarray) -> bool:
    """Whether different whole numbers lie too close for a measurement, which would repeat a value (a birthday test)."""
    if (numbers % 1).any() or np.abs(numbers).max() > 2**53:
        return False
    steps = np.diff(np.sort(numbers)).astype(np.int64)
    possible_values = steps.sum() // np.gcd.reduce(steps) + 1
    return bool(len(numbers) ** 2 / 2 >= _EXPECTED_TIES * possible_values)


def _is_counter(
    numbers: np.ndarray, target: np.ndarray, has_classes: bool, is_dense: bool, may_be_design: bool
) -> bool:
    if len(numbers) < _FEWEST_ROWS:
        return False
    if is_dense and is_monotonic(numbers):
        return True
    order = np.argsort(numbers)
    numbers, target = numbers[order], target[order]
    if is_dense and not may_be_design:
        return _has_like_neighbours(target, has_classes)
    # Sparse IDs, fractional steps and designs may all be true quantities, so the target must show a leak.
    is_regular = is_dense or is_monotonic(order) or bool((numbers % 1).any())
    if not is_regular:
        return False
    may_wander = not has_classes and len(numbers) >= _FEWEST_IN_A_WALK
    return _is_sorted_sample(numbers, target, has_classes) or (may_wander and is_random_walk(numbers, [], target))


def is_monotonic(values: np.ndarray) -> bool:
    """Whether the values never rise or never fall."""
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _has_like_neighbours(target: np.ndarray, has_classes: bool) -> bool:
    """Whether neighbouring rows have similar targets: by von Neumann's ratio on ranks, or for classes by runs."""
    _, codes, counts = np.unique(target, return_inverse=True, return_counts=True)
    if has_classes:
        between_neighbours, between_any = (np.diff(codes) != 0).mean(), 1 - ((counts / len(codes)) ** 2).sum()
    else:
        ranks = (np.cumsum(counts) - counts / 2)[codes]
        between_neighbours, between_any = (np.diff(ranks) ** 2).mean(), 2 * ranks.var()
    return bool(between_neighbours < _LIKE_NEIGHBOURS * between_any)


def _is_sorted_sample(numbers: np.ndarray, target: np.ndarray, has_classes: bool) -> bool:
    """Whether the target never turns, yet moves in jerks. A sorted sample does; a monotonic law is smooth."""
    if has_classes:
        return bool(0 < np.count_nonzero(np.diff(target)) < len(np.unique(target)))
    if not is_monotonic(target):
        return False
    slopes = np.abs(np.diff(target) / np.diff(numbers))
    low, high = np.minimum(slopes[1:], slopes[:-1]), np.maximum(slopes[1:], slopes[:-1])
    # Steep growth changes its slope by much too, but always in one direction.
    jerks = np.count_nonzero(high > _UNEVEN_SLOPES * low)
    return not is_monotonic(slopes) and bool(2 * jerks > np.count_nonzero(high))
