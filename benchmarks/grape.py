"""Grammatical evolution against GRAPE, on the same grammar files and data."""

import contextlib
import io
import random
import re
import warnings
from pathlib import Path
from statistics import median
from typing import Any

import grape
import numpy as np
from deap import base, tools
from grape import algorithms, functions

from benchmarks.support import ours
from benchmarks.support.clocks import stopwatch
from benchmarks.support.deap_peer import MinimisedError
from benchmarks.support.options import Options
from benchmarks.support.searches import TimedRun, medians
from benchmarks.support.tables import show, times

TARGET, RATE_TARGET = 50, 850_000
POPULATION, TOURNAMENT, CROSSOVER, CODON_RATE, CODONS, DEPTH = 500, 7, 0.8, 0.01, 256, 35  # GRAPE's example, enlarged
GRAMMARS = {
    "calls": "<e> ::= <op> | <x>\n<op> ::= add(<e>,<e>) | sub(<e>,<e>) | mul(<e>,<e>) | pdiv(<e>,<e>)\n"
    "<x> ::= x[0] | x[1]",
    "infix, with digits": "<e> ::= <e>+<e> | <e>-<e> | <e>*<e> | pdiv(<e>,<e>) | psqrt(<e>) | np.sin(<e>) | "
    "x[0] | x[1] | <c><c>.<c><c>\n<c> ::= 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9",
}
_MAX_SIZE = 30  # or our longer runs would grow programs several times as large as GRAPE's
_FORMULA = "x**4 - x**3 + y**2/2 - y + x*y"
_NODE = re.compile(r"x\[\d]|[\d.]{5}|[a-z.]+\(|[-+*]")


def main(options: Options) -> None:
    short, long, rows = options.pick(20, 2), options.pick(500, 20), []
    with ours.scratch() as folder:
        for name, text in GRAMMARS.items():
            (path := folder / "grammar.bnf").write_text(text)
            for count in (20, 1000):
                config = _config(path, count, long)
                ours.warm_up(config)
                pairs = [(ours.whole_run(config, seed), _grape(config, short, seed)) for seed in options.seeds]
                ratio = median(mine.node_rate / theirs.node_rate for mine, theirs in pairs)
                rates = medians(pairs, lambda search: search.programs / search.seconds)
                rows.append(
                    {
                        "Grammar": name,
                        "Rows": count,
                        "Programs/s": rates,
                        "Mean size": medians(pairs, lambda search: search.nodes / search.programs),
                        "Programs": times(rates[0] / rates[1]),
                        "Nodes": times(ratio),
                        f"Both {TARGET}x": min(ratio, rates[0] / rates[1]) >= TARGET,
                    }
                )
        show(f"Whole runs of {long} / {short} generations: sgp / GRAPE. Invalid children count on both sides.", rows)
        show("The bare engine on 20 rows, with max_size chosen for programs of 15 nodes.", _at_15_nodes(options))


def _problem(rows: int) -> dict[str, Any]:
    return {"name": "formula", "formula": _FORMULA, "range": [-3, 3], "rows": rows, "error": "mse", "scaling": False}


def _config(grammar: Path, rows: int, generations: int) -> ours.Config:
    engine: dict[str, Any] = {"name": "ge", "grammar": str(grammar), "population": POPULATION, "codon_size": CODONS}
    engine |= {"tournament_size": TOURNAMENT, "crossover_rate": CROSSOVER, "mutation_rate": 1, "codon_rate": CODON_RATE}
    engine |= {"max_size": _MAX_SIZE, "max_depth": None, "max_derivation_depth": DEPTH - 1}
    return {"problem": _problem(rows), "engine": engine, "budget": ours.generations(generations)}


def _at_15_nodes(options: Options) -> list[dict[str, object]]:
    """With the default operators. Only valid programs count, and each seed counts with the quicker of two runs."""
    rows: list[dict[str, object]] = []
    for name, text in {"derived from + − × ÷": None, **GRAMMARS}.items():
        engine = {"name": "ge", "rules": text, "functions": ["add", "sub", "mul", "pdiv"], "population": 1000}
        tried = [
            _bare({"problem": _problem(20), "engine": {**engine, "max_size": size}}, options)
            for size in options.pick((23, 27, 35), (23,))
        ]
        size, rate = min(tried, key=lambda each: abs(each[0] - 15))
        rows.append({"Grammar": name, "Mean size": size, "Programs/s": rate, f"{RATE_TARGET:,}": rate >= RATE_TARGET})
    return rows


def _bare(config: ours.Config, options: Options) -> tuple[float, float]:
    settings, programs, nodes, seconds = ours.settings_of(config), 0, 0, 0.0
    for seed in options.seeds:
        problem, timings = ours.problem_of(settings, seed), []
        for _ in range(2):
            engine, invalid = ours.bare_engine(settings, problem, seed), 0
            with stopwatch(collects=False) as elapsed:
                for _ in range(options.pick(100, 2)):
                    engine.next_generation()
                    invalid += engine.rows["validity"][0][1]
            timings.append(elapsed.cpu)
        programs += engine.evaluator.totals.evaluations - invalid
        nodes, seconds = nodes + engine.evaluator.totals.nodes, seconds + min(timings)
    return nodes / programs, programs / seconds


class _Individual(grape.Individual):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.fitness = MinimisedError()


def _grape(config: ours.Config, generations: int, seed: int) -> TimedRun:
    """Its own loop and operators, and the fitness function of its examples, which hands the phenotype to Python."""
    problem = ours.problem_of(ours.settings_of(config), seed)
    names = {**vars(functions), "x": problem.inputs}

    def mse(individual: Any, _: Any) -> tuple[float]:
        if individual.invalid:
            return (np.nan,)
        error = np.mean(np.square(problem.target - eval(individual.phenotype, names)))
        return (error if np.isfinite(error) else np.nan,)

    def select(valid: list[Any], count: int) -> list[Any]:
        phenotypes.extend(individual.phenotype for individual in valid)
        return tools.selTournament(valid, count, TOURNAMENT)

    toolbox, best, phenotypes = base.Toolbox(), tools.HallOfFame(1), list[str]()
    operators = {"evaluate": mse, "select": select, "mate": grape.crossover_onepoint}
    for name, function in {**operators, "mutate": grape.mutation_int_flip_per_codon}.items():
        toolbox.register(name, function)
    random.seed(seed)
    quiet = contextlib.redirect_stdout(io.StringIO())
    with quiet, warnings.catch_warnings(action="ignore"), stopwatch() as elapsed:
        grammar = grape.Grammar(config["engine"]["grammar"])
        least = 1 + min(rule[5] for rule in grammar.production_rules[0])
        first = grape.sensible_initialisation(
            _Individual, POPULATION, grammar, least + 2, least + 6, CODONS - 1, "lazy", "list"
        )
        given = first, toolbox, CROSSOVER, CODON_RATE, generations, 1, grammar, CODONS - 1, DEPTH
        last, _ = algorithms.ge_eaSimpleWithElitism(
            *given, codon_consumption="lazy", report_items=[], halloffame=best, verbose=False
        )
    phenotypes.extend(individual.phenotype for individual in last if not individual.invalid)
    nodes = sum(len(_NODE.findall(text)) for text in phenotypes)
    return TimedRun(elapsed.cpu, POPULATION * (generations + 1), nodes, best[0].fitness.values[0])
