"""What the default record costs: Price's terms within a generation, and the rows and their publishing outside."""

import time
from statistics import median
from unittest.mock import patch

from benchmarks.support import friedman, ours
from benchmarks.support.options import Options
from benchmarks.support.tables import show
from sgp.core.context import IslandContext
from sgp.randomness import stream
from sgp.search.search import Search

MOST_LOSS = 0.1


def cases(scale: float) -> dict[str, ours.Config]:
    def case(problem: str, population: int, generations: int) -> ours.Config:
        budget = ours.generations(round(generations * scale))
        return {"problem": {"name": problem}, "engine": {"preset": "plain", "population": population}, "budget": budget}

    return {
        "diabetes, plain GP": case("diabetes", 500, 1000),
        "Friedman-1, 1,000 rows": friedman.config(1000, friedman.ARITHMETIC, round(300 * scale)),
        "6-multiplexer": case("multiplexer", 1000, 300),
        "ant": case("ant", 500, 200),
        "quartic": case("quartic", 500, 500),
        "quartic, 50 programs": case("quartic", 50, 3000),
    }


def main(options: Options) -> None:
    rows = [row(name, config, options) for name, config in cases(options.pick(2, 0.05)).items()]
    show("Speed lost to the default record. Medians of CPU time.", rows)


def row(name: str, config: ours.Config, options: Options) -> dict[str, object]:
    ours.warm_up(config)
    empty = ours.changed(config, budget=ours.generations(0))
    start_up = median(whole_run(empty, seed)[1] for seed in options.seeds)
    searching = median(searching_share(config, seed) for seed in options.seeds)
    runs = [whole_run(config, seed) for seed in options.seeds]
    breeding = median(inside / (inside + outside - start_up) for inside, outside in runs)
    loss = 1 - searching * breeding
    return {
        "Problem": name,
        "A generation, µs": 1e6 * median(inside for inside, _ in runs) / config["budget"]["generations"],
        "Price's terms": f"{1 - searching:.1%}",
        "Rows and publishing": f"{1 - breeding:.1%}",
        "Both": f"{loss:.1%}",
        f"Under {MOST_LOSS:.0%}": loss < MOST_LOSS,
        "Fixed cost of a command, s": start_up,
    }


def searching_share(config: ours.Config, seed: int) -> float:
    """The time of an engine that measures nothing, over that of its twin that does. They take turns, to share noise."""
    settings = ours.settings_of(config)
    problem, seconds = ours.problem_of(settings, seed), [0.0, 0.0]
    twins = [
        settings.engine.build(problem, IslandContext(seed, 0, stream(seed, "island", 0), tables))
        for tables in ([], ["breeding"])
    ]
    for generation in range(config["budget"]["generations"]):
        for twin in (generation % 2, 1 - generation % 2):
            began = time.thread_time()
            twins[twin].next_generation()
            seconds[twin] += time.thread_time() - began
    return seconds[0] / seconds[1]


def whole_run(config: ours.Config, seed: int) -> tuple[float, float]:
    """CPU seconds of a published run: within the engine's generations, and outside them on any thread."""
    next_generation, inside = Search.next_generation, 0.0

    def timed(engine: Search) -> None:
        nonlocal inside
        began = time.thread_time()
        next_generation(engine)
        inside += time.thread_time() - began

    with patch.object(Search, "next_generation", timed):
        total = ours.whole_run(config, seed)[0]
    return inside, total - inside
