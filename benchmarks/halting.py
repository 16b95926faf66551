"""Draws a million random T7 programs of 1,024 instructions, and finds which of them halt."""

import numpy as np

from benchmarks.support.clocks import stopwatch
from benchmarks.support.options import Options
from benchmarks.support.tables import show
from sgp.engines.t7.census import census
from sgp.engines.t7.machine import OUTCOMES
from sgp.randomness import stream

_LENGTH, _STEP_LIMIT = 1024, 100_000
_AIM = 60  # seconds


def main(options: Options) -> None:
    count = options.pick(1_000_000, 1000)
    census(1, _LENGTH, _STEP_LIMIT, stream("compiling"))
    with stopwatch() as elapsed:
        runs = census(count, _LENGTH, _STEP_LIMIT, stream("halting"))
    times = {"CPU seconds": elapsed.cpu, "Seconds": elapsed.wall, "Under a minute": elapsed.wall < _AIM}
    show("Drawn and run on one core.", [{"Programs": count, "Steps": int(runs.steps.sum(dtype=np.int64)), **times}])
    counts = np.bincount(runs.outcomes, minlength=len(OUTCOMES)).tolist()
    show(f"Their outcomes, with a limit of {_STEP_LIMIT:,} steps.", [dict(zip(OUTCOMES, counts, strict=True))])
