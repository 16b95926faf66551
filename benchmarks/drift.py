"""What neutral drift is worth to Cartesian GP's (1+4) strategy, on circuits."""

import math
import statistics
from typing import Any

from benchmarks.support.options import Options
from benchmarks.support.tables import show
from sgp.core.context import IslandContext
from sgp.engines.suitability import settings_for
from sgp.problems.registry import PROBLEMS
from sgp.randomness import stream

_CIRCUITS = [("parity", 3), ("parity", 4), ("multiplexer", 6), ("multiplier", 2), ("adder", 2)]


def main(options: Options) -> None:
    runs, budget = options.pick(30, 2), options.pick(500_000, 1000)
    rows: list[dict[str, object]] = []
    for name, bits in _CIRCUITS:
        chosen = PROBLEMS[name].model_validate({"name": name, "bits": bits})
        arms = [[_solved_at(chosen, drifts, seed, budget) for seed in range(runs)] for drifts in (True, False)]
        medians = (statistics.median_high(arm) for arm in arms)
        rows.append(
            {
                "Problem": f"{name}, {bits} bits",
                "Solved": tuple(sum(map(math.isfinite, arm)) for arm in arms),
                "Median evaluations": tuple(median if median <= budget else "over the budget" for median in medians),
            }
        )
    show(f"With drift / without: {runs} runs of {budget:,} evaluations.", rows)


def _solved_at(chosen: Any, drifts: bool, seed: int, budget: int) -> float:
    settings = settings_for("cartesian", chosen, neutral_drift=drifts, steps=budget // 100)
    engine = settings.build(chosen.build(None, seed), IslandContext(seed, 0, stream(seed)))
    totals = engine.evaluator.totals
    while not totals.solved_at and totals.evaluations < budget:
        engine.next_generation()
    return totals.solved_at if 0 < totals.solved_at <= budget else math.inf
