"""Whole runs and bare evaluators against pyoperon, on Friedman-1."""

from statistics import median

import numpy as np

from benchmarks.support import friedman, ours
from benchmarks.support.clocks import cpu_per_call
from benchmarks.support.friedman import ARITHMETIC, ELEMENTARY
from benchmarks.support.operon_peer import Operon
from benchmarks.support.options import Options
from benchmarks.support.searches import speed_columns
from benchmarks.support.tables import show, times
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch

GENERATIONS = {20: 500, 100: 500, 1000: 150, 10_000: 40, 100_000: 10}  # by rows
QUICK_GENERATIONS = {20: 20, 1000: 10}
_CHECKED_ROWS = 100
_LEAST_AGREEMENT = 0.95  # float32 overflows sooner, and loses more to cancellation


def target(functions: list[str], rows: int) -> float:
    return 6 if functions == ARITHMETIC else 4 if rows <= 100 else 2


def main(options: Options) -> None:
    for label, functions in (("+ − × ÷", ARITHMETIC), ("+ − × ÷ sin cos exp log", ELEMENTARY)):
        ours.warm_up(friedman.config(20, functions, 2))
        sizes = options.pick(GENERATIONS, QUICK_GENERATIONS).items()
        speeds, errors, evaluators = zip(*(compare(functions, *size, options) for size in sizes), strict=True)
        show(f"Whole runs with {label}: sgp / pyoperon.", speeds)
        show(f"Errors with {label}: sgp / pyoperon.", errors)
        show(f"Evaluators alone with {label}, in nodes × rows/s: sgp / pyoperon.", evaluators)


def compare(functions: list[str], rows: int, generations: int, options: Options) -> list[dict[str, object]]:
    """A row for each of the three tables."""
    config = friedman.config(rows, functions, generations)
    settings, pairs, reached = ours.settings_of(config), [], []
    for seed in options.seeds:
        problem = ours.problem_of(settings, seed)
        peer = Operon(problem.data, config["engine"])
        own, evolved = ours.search(config, seed)
        pairs.append((own, peer.search(generations, seed)))
        reached.append(friedman.seconds_to_reach(config, seed, pairs[-1]))
    engine = ours.bare_engine(settings, problem, seed)
    engine.next_generation()
    random = engine.population
    if (share := agreement(random, problem, peer)) < _LEAST_AGREEMENT:
        raise RuntimeError(f"the evaluators agree on only {share:.1%} of their outputs")
    return [
        {"Rows": rows, "Generations": generations, **speed_columns(pairs, target(functions, rows), rows)},
        {"Rows": rows, **friedman.error_columns(pairs, reached)},
        {
            "Rows": rows,
            **evaluator_columns("Random", random, problem, peer, options),
            **evaluator_columns("Evolved", evolved, problem, peer, options),
        },
    ]


def agreement(forest: Forest, problem: Regression, peer: Operon) -> float:
    """The share of outputs that are the same to three digits."""
    rows = min(_CHECKED_ROWS, problem.train_rows)
    outputs = Batch(lower(forest), np.ascontiguousarray(problem.data.train_inputs[:, :rows])).outputs()
    peers = peer.outputs(peer.trees(forest), rows)
    return float(np.isclose(peers, outputs, rtol=1e-3, atol=1e-5, equal_nan=True).mean())


def evaluator_columns(
    label: str, population: Forest, problem: Regression, peer: Operon, options: Options
) -> dict[str, object]:
    """From distinct trees to their errors. Our time includes finding the shared subexpressions."""
    forest = Forest.of(list({population[at].tobytes(): population[at] for at in range(len(population))}.values()))
    scorers = [lambda: problem.errors(forest), *peer.scorers(peer.trees(forest))]
    rounds = [[cpu_per_call(scorer, options.pick(0.05, 0.01)) for scorer in scorers] for _ in options.seeds]
    own, *peers = (forest.nodes * problem.train_rows / median(seconds) for seconds in zip(*rounds, strict=True))
    return {
        f"{label} trees": (own, max(peers)),
        f"{label}: ratio": times(own / max(peers)),
        f"{label}: outputs agree": f"{agreement(forest, problem, peer):.1%}",
    }
