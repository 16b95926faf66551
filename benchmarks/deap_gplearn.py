"""Whole runs against DEAP and gplearn, on 100 rows of Friedman-1."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gplearn.genetic import SymbolicRegressor

from benchmarks.support import friedman, ours, python_peers
from benchmarks.support.clocks import stopwatch
from benchmarks.support.deap_peer import ManualDeap, compiled_value, value
from benchmarks.support.options import Options
from benchmarks.support.searches import TimedRun, duplicate_share, speed_columns
from benchmarks.support.tables import show
from sgp.problems.regression import Regression

ROWS = 100
TARGET = 100


def main(options: Options) -> None:
    speeds, errors = [], []
    for name, peer, generations in (
        ("DEAP, tuned", python_peers.deap(functools.partial(rmse_for, value)), 50),
        ("DEAP, as in its manual", python_peers.deap(functools.partial(rmse_for, compiled_value), ManualDeap), 20),
        ("gplearn", gplearn, 10),
    ):
        config = friedman.config(ROWS, friedman.ARITHMETIC, options.pick(generations, 2))
        by_length = python_peers.compare(config, peer, options.pick(500, 20), options.seeds)
        for lengths, pairs in by_length.items():
            speeds.append({"Peer": name, "Generations": lengths, **speed_columns(pairs, TARGET, ROWS)})
        pairs = by_length[min(by_length)]
        reached = [friedman.seconds_to_reach(config, seed, pairs[seed]) for seed in options.seeds]
        errors.append({"Peer": name, "Generations": min(by_length), **friedman.error_columns(pairs, reached)})
    show(f"Whole runs with + − × ÷ on {ROWS} rows: sgp / peer.", speeds)
    show("Errors: sgp / peer.", errors)


def rmse_for(evaluate: Callable[..., Any], problem: Regression) -> Callable[[list[Any]], float]:
    meanings: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
    meanings |= dict(zip(problem.input_names, problem.data.train_inputs, strict=True))
    target = problem.data.train_target

    def rmse(tree: list[Any]) -> float:
        residuals = evaluate(tree, meanings) - target
        squares = residuals.dot(residuals)
        return math.sqrt(squares / ROWS) if math.isfinite(squares) else math.inf

    return rmse


def gplearn(config: ours.Config, seed: int) -> TimedRun:
    engine, data = config["engine"], ours.problem_of(ours.settings_of(config), seed).data
    model = SymbolicRegressor(
        population_size=engine["population"],
        generations=config["budget"]["generations"] + 1,  # it counts the first
        tournament_size=engine["tournament_size"],
        function_set=engine["functions"],
        const_range=tuple(map(float, engine["random_constants"])),
        init_depth=(2, 6),
        metric="rmse",
        parsimony_coefficient=0.0,
        p_crossover=0.8,  # it makes a child by one operator alone
        p_subtree_mutation=0.1,
        p_point_mutation=0.1,
        p_hoist_mutation=0.0,
        low_memory=True,
        random_state=seed,
    )
    with stopwatch() as elapsed:
        model.fit(data.train_inputs.T, data.train_target)
    history = model.run_details_
    best, times = int(np.argmin(history["best_fitness"])), history["generation_time"]
    return TimedRun(
        elapsed.cpu,
        engine["population"] * len(times),
        round(engine["population"] * sum(history["average_length"])),
        float(history["best_fitness"][best]),
        duplicate_share([tuple(program.program) for program in model._programs[-1]]),
        elapsed.cpu * sum(times[: best + 1]) / sum(times),
    )
