"""What is measured of a search, on either side."""

import math
from collections.abc import Callable, Hashable, Sequence
from statistics import median
from typing import NamedTuple

from benchmarks.support.tables import times

_SAMPLES = 5


class TimedRun(NamedTuple):
    """The time, work and result of one run, ours or a peer's."""

    seconds: float  # of CPU
    programs: int  # every member of every generation, copies included
    nodes: int  # their full sizes
    error: float  # the least on the training cases
    duplicates: float = math.nan
    seconds_to_error: float = math.nan  # until `error` first appeared

    @property
    def node_rate(self) -> float:
        return self.nodes / self.seconds


Pair = tuple[TimedRun, TimedRun]  # ours and the peer's, with one seed


def sampled_generations(last: int) -> set[int]:
    """Evenly spaced, up to the last."""
    return {math.ceil(last * sample / _SAMPLES) for sample in range(1, _SAMPLES + 1)}


def duplicate_share(programs: Sequence[Hashable]) -> float:
    """The share of a generation that repeats an earlier member of it."""
    return 1 - len(set(programs)) / len(programs)


def medians(pairs: Sequence[Pair], measure: Callable[[TimedRun], float]) -> tuple[float, ...]:
    return tuple(median(map(measure, side)) for side in zip(*pairs, strict=True))


def speed_columns(pairs: Sequence[Pair], target: float | None, rows: int | None = None) -> dict[str, object]:
    ratios = [ours.node_rate / peers.node_rate for ours, peers in pairs]
    verdict = {} if target is None else {"Target": f"{target:g}x", "Met": median(ratios) >= target}
    return {
        "Nodes × rows/s" if rows else "Nodes/s": medians(pairs, lambda search: search.node_rate * (rows or 1)),
        "Ratio (range)": f"{times(median(ratios))} ({min(ratios):.1f}–{max(ratios):.1f})",
        **verdict,
        "Programs/s": medians(pairs, lambda search: search.programs / search.seconds),
        "Mean size": medians(pairs, lambda search: search.nodes / search.programs),
        "Duplicates": tuple(f"{share:.0%}" for share in medians(pairs, lambda search: search.duplicates)),
    }
