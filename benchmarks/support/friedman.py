"""The set-up of the regression benchmarks."""

import math
from collections.abc import Sequence
from statistics import median

from benchmarks.support import ours
from benchmarks.support.searches import Pair, medians

INPUTS = 10
ARITHMETIC = ["add", "sub", "mul", "div"]
ELEMENTARY = [*ARITHMETIC, "sin", "cos", "exp", "log"]


def config(rows: int, functions: list[str], generations: int) -> ours.Config:
    return {
        "problem": {"name": "friedman1", "rows": rows, "test_rows": 0, "error": "rmse", "scaling": False},
        "engine": {
            "population": 1000,
            "functions": functions,
            "random_constants": [-1, 1],
            "max_size": 50,
            "max_depth": None,
            "initialisation": "sized",
            "initial_size": [3, 49],
            "tournament_size": 5,
            "crossover_rate": 1.0,
            "attempts": 100,
            "mutation": ["subtree", "point", "constant"],
            "mutation_rate": 0.25,
            "constant_noise": 1.0,
            "elites": 1,
        },
        "budget": ours.generations(generations),
    }


def seconds_to_reach(config: ours.Config, seed: int, pair: Pair) -> float:
    """Times a whole run that stops at the peer's final error. Infinite if the peer's whole time is not enough."""
    own, peers = pair
    most = math.ceil(config["budget"]["generations"] * max(1, peers.seconds / own.seconds))
    budget = {"generations": most, "stop_on_success": True}
    run = ours.whole_run(ours.changed(config, problem={"success_error": peers.error}, budget=budget), seed)
    return run.seconds if run.error <= peers.error and run.seconds <= peers.seconds else math.inf


def error_columns(pairs: Sequence[Pair], reached: Sequence[float]) -> dict[str, object]:
    ours_typical, peers_typical = median(reached), median(peers.seconds_to_error for _, peers in pairs)
    return {
        "Run, s": medians(pairs, lambda search: search.seconds),
        "Final RMSE": medians(pairs, lambda search: search.error),
        "To the peer's final error, s": ("not reached" if math.isinf(ours_typical) else ours_typical, peers_typical),
        "Seeds that reach it": f"{sum(map(math.isfinite, reached))} of {len(reached)}",
    }
