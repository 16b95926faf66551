"""The two evaluators alone, on the same trees."""

from statistics import median

import numpy as np

from benchmarks.support import ours
from benchmarks.support.clocks import cpu_per_call
from benchmarks.support.operon_peer import Operon
from benchmarks.support.options import Options
from benchmarks.support.tables import times
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch

_CHECKED_ROWS = 100
_LEAST_AGREEMENT = 0.95  # float32 overflows sooner, and loses more to cancellation


def evaluator_columns(config: ours.Config, seed: int, evolved: Forest, options: Options) -> dict[str, object]:
    """Compares the evaluators on a run's first population, and on `evolved`, its last."""
    settings = ours.settings_of(config)
    problem = ours.problem_of(settings, seed)
    peer, engine = Operon(problem.data, config["engine"]), ours.bare_engine(settings, problem, seed)
    engine.next_generation()
    if (share := _agreement(engine.population.programs, problem, peer)) < _LEAST_AGREEMENT:
        raise RuntimeError(f"the evaluators agree on only {share:.1%} of their outputs")
    first = _columns("Random", engine.population.programs, problem, peer, options)
    return first | _columns("Evolved", evolved, problem, peer, options)


def _agreement(forest: Forest, problem: Regression, peer: Operon) -> float:
    """The share of outputs that are the same to three digits."""
    rows = min(_CHECKED_ROWS, problem.train_rows)
    outputs = Batch(lower(forest), np.ascontiguousarray(problem.data.train_inputs[:, :rows])).outputs()
    peers = peer.outputs(peer.trees(forest), rows)
    return float(np.isclose(peers, outputs, rtol=1e-3, atol=1e-5, equal_nan=True).mean())


def _columns(label: str, population: Forest, problem: Regression, peer: Operon, options: Options) -> dict[str, object]:
    """From distinct trees to their errors. Our time includes finding the shared subexpressions."""
    forest = Forest.of(list({population[at].tobytes(): population[at] for at in range(len(population))}.values()))
    scorers = [lambda: problem.errors(forest), *peer.scorers(peer.trees(forest))]
    rounds = [[cpu_per_call(scorer, options.pick(0.05, 0.01)) for scorer in scorers] for _ in options.seeds]
    own, *peers = (forest.nodes * problem.train_rows / median(seconds) for seconds in zip(*rounds, strict=True))
    return {
        f"{label} trees": (own, max(peers)),
        f"{label}: ratio": times(own / max(peers)),
        f"{label}: outputs agree": f"{_agreement(forest, problem, peer):.1%}",
    }
