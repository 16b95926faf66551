"""Tells copies of a row from independent rows that happen to be equal, to say which rows a split must not part.

A copy among the test rows rewards memorising. But where the inputs take few values, independent rows are equal too,
and keeping those together trains on one label of a case and tests on the other. A case is a combination of inputs.
"""

from itertools import groupby

import numpy as np

from sgp.tables.encoding import Encoding
from sgp.tables.row_hashes import first_copies, row_keys

_RARE = 0.1  # a share of rows, or of possible cases, below which chance makes too few equal rows to matter
_MOST_LEVELS = 12  # of a numeric input that is a factor rather than a measurement
_SMALL_CASE = 6  # rows; in a larger case one copy hardly moves the fit
_RARE_TIE = 0.05  # of the pairs of rows in a case
_FEW_COPIES = 3


def units_of_repeats(values: np.ndarray, encoding: Encoding) -> tuple[np.ndarray | None, list[str]]:
    """For each row of `values[inputs and then the target, rows]`, the first row that it must stay with; and a note.

    None stands for rows that may all fall anywhere.
    """
    own = np.arange(values.shape[1])
    equals = first_copies(values, row_keys(values))
    if not (repeated := np.count_nonzero(equals != own)):
        return None, []
    found = f"{repeated:,} of {len(own):,} rows repeat an earlier one."
    unless = "on one side of the split, unless problem.duplicates=anywhere."

    distinct, counts = np.unique(equals, return_counts=True)
    pastings = int(np.gcd.reduce(counts))
    if pastings > len(distinct):  # a balanced design with a few cases, and not a table pasted that often
        pastings = 1
    counts //= pastings
    cases = first_copies(values[:-1], row_keys(values[:-1]))
    if (
        counts.max() == 1
        or not _inputs_recur(values, encoding, distinct, cases[distinct])
        or not _targets_tie(values[-1, distinct], cases[distinct], counts)
    ):
        return equals, [f"{found} Copies stay {unless}"]

    # Chance may explain the equal rows, and may also hide copies. Holding out small cases whole is fair to both,
    # since it ignores the target. That takes so many cases that each category still has some to be learnt from.
    units = own if pastings == 1 else _sets_of(pastings, equals)
    note = f"{found} The inputs take so few values that independent rows do so too"
    if np.count_nonzero(cases == own) > 2 * sum("category" in entry for entry in encoding):
        is_small = np.bincount(cases)[cases] <= _SMALL_CASE * pastings
        if (is_small & (cases != units)).any():
            return np.where(is_small, cases, units), [f"{note}. Only rows whose inputs are rare stay {unless}"]
    if pastings > 1:
        return units, [f"{note}, but every count is a multiple of {pastings}. Each {pastings} copies stay {unless}"]
    return None, [f"{note}, so they may fall on both sides of the split."]


def _inputs_recur(values: np.ndarray, encoding: Encoding, distinct: np.ndarray, cases: np.ndarray) -> bool:
    """Whether independent rows share their inputs. Only the `distinct` rows are asked, which copying does not alter.

    They show it by sharing inputs under different targets, or by filling much of a grid of factors.
    """
    sizes = np.unique(cases, return_counts=True)[1]
    if sizes[sizes > 1].sum() >= _RARE * len(distinct):
        return True
    possible_cases = 1
    for _, group in groupby(enumerate(encoding), key=lambda pair: pair[1]["column"]):
        (index, entry), *others = group
        levels = 1 + len(others) if "category" in entry else len(np.unique(values[index, distinct]))
        possible_cases *= levels
        if ("category" not in entry and levels > _MOST_LEVELS) or len(sizes) < _RARE * possible_cases:
            return False
    return True


def _targets_tie(targets: np.ndarray, cases: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the target is coarse enough for independent rows of a case to share it. All are by distinct row."""
    sizes = np.bincount(cases, counts)
    if (counts * (counts - 1.0)).sum() <= _RARE_TIE * (sizes * (sizes - 1)).sum():
        return False
    is_measurement = len(np.unique(targets)) >= (1 - _RARE) * len(targets)
    return not (is_measurement and np.median(counts) <= _FEW_COPIES)


def _sets_of(size: int, equals: np.ndarray) -> np.ndarray:
    """Deals equal rows, whose number is a multiple of `size`, into sets of that size, each known by its first row."""
    order, units = np.argsort(equals, kind="stable"), np.empty_like(equals)
    units[order] = np.repeat(order[::size], size)
    return units
