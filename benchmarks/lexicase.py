"""Lexicase selection against DEAP and the lexicase package, and what each selection method costs in a run."""

import random
from collections.abc import Callable
from types import SimpleNamespace

import lexicase
import numpy as np
from deap import tools

from benchmarks.support import ours
from benchmarks.support.clocks import cpu_per_call, stopwatch
from benchmarks.support.options import Options
from benchmarks.support.tables import show, times
from sgp.randomness import stream
from sgp.search.search import Search
from sgp.selection.cases import TrainingCases
from sgp.selection.lexicase import select
from sgp.selection.medians import epsilons
from sgp.selection.settings import SELECTIONS

Draw = Callable[[int], object]  # so many parents

_PROBLEMS: ours.Config = {"real": {"name": "friedman1"}, "Boolean": {"name": "multiplexer", "bits": 11}}
_FORMS = [("Boolean", None), ("real", None), ("real", "semi_dynamic"), ("real", "dynamic")]
_LARGE_TABLE = ["tournament", "downsampled_lexicase", "dss"]


def main(options: Options) -> None:
    rows = [against_peers(*form, cases, options) for cases in options.pick([100, 2000], [20]) for form in _FORMS]
    show("Milliseconds to draw as many parents as there are programs, from the errors of a run.", rows)
    methods = ["tournament", "nsga2", *(name for name, method in SELECTIONS.items() if method.case_share)]
    for names, cases in ((methods, options.pick(1000, 20)), (_LARGE_TABLE, options.pick(100_000, 200))):
        show(f"A generation on {cases:,} real cases.", [generation(name, cases, options) for name in names])


def against_peers(domain: str, epsilon: str | None, cases: int, options: Options) -> dict[str, object]:
    count, selection = options.pick(1000, 30), {"selection": "lexicase"}
    if epsilon:
        selection = {"selection": "epsilon_lexicase", "epsilon": epsilon}
    engine = _engine(domain, cases, {"population": count, **selection})
    for _ in range(options.pick(21, 2)):
        engine.next_generation()
    seen = TrainingCases(engine.selector.problem)  # type: ignore[arg-type]
    errors, rng = seen.errors(seen.outputs(engine.population.programs)), stream(0)
    own = cpu_per_call(lambda: select(errors, seen.weights, epsilon, count, rng), options.pick(0.3, 0.01))
    deap = _extrapolated(_deap(errors, epsilon), count)
    row: dict[str, object] = {"Errors": domain, "ε": epsilon or "none", "TrainingCases": cases}
    row |= {"Distinct": len(np.unique(errors, axis=0)), "sgp": 1000 * own}
    row |= {"DEAP": 1000 * deap, "DEAP / sgp": times(deap / own), "50x": deap / own >= 50}
    if epsilon == "dynamic":  # which the package lacks
        return row
    choose = lexicase.epsilon_lexicase_selection if epsilon else lexicase.lexicase_selection
    fitness = np.asfortranarray(-errors)  # it reads by case
    package = _extrapolated(lambda parents: choose(fitness, parents, seed=0), count)
    return row | {"lexicase": 1000 * package, "lexicase / sgp": times(package / own), "5x": package / own >= 5}


def generation(method: str, cases: int, options: Options) -> dict[str, object]:
    engine = _engine("real", cases, {"population": options.pick(500, 30), "selection": method})
    generations = 1 if method == "behavioural" else options.pick(10, 1)
    for _ in range(2):
        engine.next_generation()
    with stopwatch() as elapsed:
        for _ in range(generations):
            engine.next_generation()
    size = engine.population.mean_size()
    return {"Selection": method, "Milliseconds": 1000 * elapsed.cpu / generations, "Mean size": size}


def _engine(domain: str, cases: int, engine: dict[str, object]) -> Search:
    settings = ours.settings_of({"problem": {**_PROBLEMS[domain], "rows": cases}, "engine": {**engine, "max_size": 50}})
    return ours.bare_engine(settings, ours.problem_of(settings, 0), 0)


def _deap(errors: np.ndarray, epsilon: str | None) -> Draw:
    """Its own Fitness rebuilds all values at each look at one, so it gets plain tuples, which is far kinder to it.

    It has no semi-dynamic form. The nearest takes one ε for all cases, and is given the median of ours.
    """
    random.seed(0)
    weights = (-1.0,) * errors.shape[1]
    programs = [SimpleNamespace(fitness=SimpleNamespace(values=tuple(row), weights=weights)) for row in errors.tolist()]
    if epsilon == "semi_dynamic":
        typical = float(np.median(epsilons(errors.T.copy(), np.ones(len(errors), np.int64))))
        return lambda parents: tools.selEpsilonLexicase(programs, parents, typical)
    return lambda parents: (tools.selAutomaticEpsilonLexicase if epsilon else tools.selLexicase)(programs, parents)


def _extrapolated(draw: Draw, count: int) -> float:
    """Seconds for `count` parents, from a tenth of them. What one parent takes, with any set-up, is counted once."""
    seconds = []
    for parents in (1, 1, count // 10):
        with stopwatch() as elapsed:
            draw(parents)
        seconds.append(elapsed.cpu)
    _, one, many = seconds
    return one + (many - one) * (count - 1) / (count // 10 - 1)
