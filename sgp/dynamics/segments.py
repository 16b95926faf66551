"""Where trajectories are cut for multiple shooting."""

import itertools

import numpy as np

from sgp.dynamics.smoothing import Smoothed
from sgp.tables.trajectories import FEWEST_ROWS, Trajectories

_FREEDOM = 6  # the smoother's degrees of freedom in a short segment, which is then about one swing long
_SHORT_ROWS = 32
_GROWTH = 4


def cuttings(data: Trajectories, estimates: Smoothed) -> list[list[slice]]:
    """Returns ever longer segments of all the rows. The last are the whole trajectories."""
    fewest = min(_SHORT_ROWS, max(FEWEST_ROWS, len(data.times) // 16))
    shares = np.minimum(estimates.leverages.max(axis=0) / _FREEDOM, 1 / fewest)
    found: list[list[slice]] = []
    while not found or len(found[-1]) > len(data.spans):
        found.append([segment for span in data.spans for segment in _cut(span, np.cumsum(shares[span]))])
        shares = shares / _GROWTH
    return found


def sample_of(segments: list[slice], rows: int) -> list[slice]:
    """Returns evenly spread segments with about so many rows in all."""
    count = max(1, len(segments) * rows // (segments[-1].stop - segments[0].start))
    return segments if count >= len(segments) else [segments[i * len(segments) // count] for i in range(count)]


def _cut(span: slice, counted: np.ndarray) -> list[slice]:
    count = max(1, round(counted[-1]))
    cuts = span.start + np.searchsorted(counted, counted[-1] * np.arange(1, count) / count)
    return list(itertools.starmap(slice, itertools.pairwise([span.start, *cuts.tolist(), span.stop])))
