"""A row of sums or means at the end of a table that has no label to tell it by."""

import math
from decimal import Decimal

import numpy as np

from sgp.tables.encoding import Encoding
from sgp.tables.grid import CellGrid

_FEWEST_ROWS = 5  # 1, 2, 3 is no sum
_LEAST_LEAD = 2.5  # over every other value: 1, 2, 4, 8 and so on is no sum either
_ROUNDING = 1e-2  # a sheet may show fewer digits than it added up
_SUMMARY_ROWS = 2  # such as the means, and below them the standard deviations
_LEAST_SHARE_OF_MEANS = 0.75
_MOST_CHANCE = 1e-3  # that a row of data lies as near to the means
_PRECISION = 1e-6  # of a mean that was taken in float32
_SAMPLE_ROWS = 100


def refuse_summary_rows(grid: CellGrid, values: np.ndarray, encoding: Encoding, has_classes: bool) -> None:
    """Refuses a last row of sums or means. `values` is [inputs and then the target, rows], with NaN where missing."""
    source = grid.source
    if source.settings.skip_bottom is not None:
        return
    places = [place for place, entry in enumerate(encoding) if not entry.keys() & {"category", "origin"}]
    places += [] if has_classes else [len(encoding)]
    for from_end in range(min(_SUMMARY_ROWS, values.shape[1] - _FEWEST_ROWS), 0, -1):
        row = values.shape[1] - from_end
        filled = [place for place in places if not np.isnan(values[place, row])]
        columns = [values[place, : row + 1] for place in filled]
        if sum(map(_ends_in_its_sum, columns)) >= max(2, len(columns) / 2):
            summary = "sum"
        elif _end_in_their_means(columns, has_target=len(encoding) in filled):
            summary = "mean"
        else:
            continue
        raise source.refusal(
            f"row {grid.row_numbers[row]} holds the {summary} of the others; set "
            f"{source.typed('skip_bottom', from_end)} to end the table above it, or {source.typed('skip_bottom', 0)} "
            "if it is data"
        )


def _ends_in_its_sum(column: np.ndarray) -> bool:
    last, others = float(column[-1]), column[:-1]
    if not abs(last) / _LEAST_LEAD > max(np.fmax.reduce(others), -np.fmin.reduce(others)):
        return False
    return abs(float(np.nansum(others / last)) - 1) <= _ROUNDING


@np.errstate(all="ignore")
def _end_in_their_means(columns: list[np.ndarray], has_target: bool) -> bool:
    """Whether the last values are the means, to more digits than a central row of data would match by chance."""
    if len(columns) < 2 or (has_target and _distance_from_mean(columns[-1]) is None):
        return False
    near = [(column, width) for column in columns if (width := _distance_from_mean(column)) is not None]
    if len(near) < max(2, _LEAST_SHARE_OF_MEANS * len(columns)):
        return False
    # The centre of a symmetric design is its mean on purpose, and so is no evidence.
    telling = [(column, width) for column, width in near if not _is_symmetric(column[:-1])]
    if len(telling) == 1 and telling[0][0] is columns[-1]:
        # A law that is nearly linear passes through the mean at the centre, so its scatter sets the scale.
        rows = np.nan_to_num(np.array([column[:-1] - np.nanmean(column[:-1]) for column in columns]).T)
        scatter = (rows[:, -1] - rows[:, :-1] @ np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]).std()
        return _chance(*telling[0], scatter) <= _MOST_CHANCE
    if np.all([np.abs(column[:-1] - column[-1]) <= width for column, width in near], axis=0).any():
        return False  # an earlier row is just as central
    return math.prod(_chance(column, width, np.nanstd(column[:-1])) for column, width in telling) <= _MOST_CHANCE


def _distance_from_mean(column: np.ndarray) -> float | None:
    """How far the last value may lie from the mean of the others, given its digits. None if it lies further."""
    last, others = float(column[-1]), column[:-1]
    if not (count := np.count_nonzero(~np.isnan(others))):
        return None
    distance, rounding = abs(last - np.nansum(others) / count), _last_place(last) / 2
    # The mean may have been taken before the other values were rounded.
    shown = min(map(_last_place, others[:_SAMPLE_ROWS].tolist()))
    slack = (shown < 1) * shown / math.sqrt(count) + _PRECISION * abs(last) + 1e-12 * np.fmax.reduce(np.abs(others))
    return max(distance, rounding) if math.isfinite(distance) and distance <= rounding + slack else None


def _last_place(value: float) -> float:
    """0.01 for 3.25, and 1 for a whole number."""
    return 10.0 ** int(Decimal(repr(value)).as_tuple().exponent) if value % 1 > 0 else 1.0


def _is_symmetric(column: np.ndarray) -> bool:
    ordered = np.sort(column[~np.isnan(column)])
    return bool(np.ptp(ordered + ordered[::-1]) <= _PRECISION * np.ptp(ordered))


def _chance(column: np.ndarray, width: float, deviation: float) -> float:
    """The chance that a value lies within `width` of the mean: as for a normal distribution, or as the others do."""
    normal = np.divide(2 * width, math.sqrt(2 * math.pi) * deviation)
    return min(1.0, max(normal, (np.abs(column[:-1] - column[-1]) <= width).mean()))
