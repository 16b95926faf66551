"""At equal evaluations, how does each engine fare on common problems, and how local and redundant are its operators?"""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import pandas as pd
from pydantic import Field

from analysis.experiments import Experiment, Grid
from analysis.report import plots
from analysis.report.page import Parts, Picture, ReportTable, Section
from analysis.statistics import locality
from analysis.statistics.comparison import ALPHA, pairwise
from analysis.statistics.estimates import median
from analysis.statistics.success import expected_running_time, hitting_times, success_rate
from analysis.studies.support.engine_comparison import engine_keys, only_setup, outcomes
from analysis.studies.support.names import among
from analysis.studies.support.study import Study
from sgp.engines.suitability import suits
from sgp.errors import InputError
from sgp.record.frames import Record
from sgp.search.recipe import ENGINES


class _Task(NamedTuple):
    problem: str
    problem_settings: dict[str, Any] = {}
    engine_settings: dict[str, Any] = {}
    evaluations: int = 25_500
    pace: int | None = None  # evaluations in a generation, if not the engine's own number


# Ross's DCTG-GP as McKay's lecture runs it. A derivation of depth 8 in its grammar is a program of depth 6.
_DCTG = {"functions": ["and", "or", "not"], "max_depth": 6, "tournament_size": 3}
_TASKS = {
    "quartic": _Task("quartic"),
    "sextic": _Task("sextic"),
    "multiplexer": _Task("multiplexer", {"bits": 6}),
    "dctg_multiplexer": _Task("multiplexer", {"bits": 6}, _DCTG, 75_150, 150),
    "parity": _Task("parity", {"bits": 4}),
    "ant": _Task("ant"),
    "royal_tree": _Task("royal_tree", {"level": 3}),
    "royal_tree_d": _Task("royal_tree", {"level": 4}),
    "max": _Task("max", {"depth": 5}),
}
_DCTG_RATES = {"crossover_rate": 0.9, "mutation_rate": 0.1, "one_operator": True}
_DCTG_GRAMMAR = """<bool> ::= <terminal>
  | and <bool> <bool> #@ means and($1, $2)
  | or <bool> <bool> #@ means or($1, $2)
  | not <bool> #@ means not($1)
<terminal> ::= a0 | a1 | d0 | d1 | d2 | d3"""
_OPERATORS, _PROBED_PACE = "operators", 500
_STANDARD, _FLOOR = "tree", "random"


class Representations(Study):
    engines: Annotated[list[str], among("engines", ENGINES)] = []
    """By default all, tree first. Each runs on the problems it suits, and is compared with the first and random."""
    problems: Annotated[list[str], among("problems", _TASKS)] = Field(list(_TASKS), min_length=1)
    """Koza's problems; dctg_multiplexer: no `if`, depth 6, and 150 programs for 500 generations; the Royal Tree at
    levels C and D; and Max at depth 5."""

    def experiment(self) -> Experiment:
        arms, engines = {}, self.engines or list(dict.fromkeys([_STANDARD, *ENGINES]))
        problems = [name for name in self.problems if any(_suits(engine, name) for engine in engines)]
        for engine in dict.fromkeys([*engines, _FLOOR]):
            suited = [name for name in problems if _suits(engine, name)]
            for name in suited:
                arms[f"{engine} on {name}"] = [_grid(engine, _TASKS[name], {"repeats": 30})]
            for name in suited[:1]:
                probed = {"repeats": 5, "probes": ["locality"], "budget.stop_on_success": False}
                task = _TASKS[name]._replace(pace=(pace := _TASKS[name].pace or _PROBED_PACE), evaluations=11 * pace)
                arms[f"{engine} on {_OPERATORS}"] = [_grid(engine, task, probed)]
        if not arms:
            raise InputError("none of these engines suits any of these problems")
        return arms

    def sections(self, records: Mapping[str, Record]) -> list[Section]:
        by_task: dict[str, dict[str, Record]] = {}
        for arm, record in records.items():
            engine, _, name = arm.partition(" on ")
            by_task.setdefault(name, {})[engine] = record
        probed = by_task.pop(_OPERATORS, {})
        runs = {name: {engine: only_setup(record) for engine, record in own.items()} for name, own in by_task.items()}
        first = next(iter(records)).partition(" on ")[0]
        standings = [_standings(name, own, first) for name, own in runs.items()]
        return [*standings, summary(runs, first), *_operators(probed)]


def _suits(engine: str, name: str) -> bool:
    return suits(engine, _TASKS[name].problem, **_TASKS[name].problem_settings)


def _grid(engine: str, task: _Task, defaults: dict[str, Any]) -> Grid:
    kind = ENGINES[engine]
    crosses = "crossover_rate" in kind.model_fields and kind.model_fields["crossover_rate"].default > 0
    has_like_operators = task.engine_settings is _DCTG and "max_depth" in kind.model_fields and crosses
    paced = kind.paced(task.pace) if task.pace else {}
    wishes = {**paced, **task.engine_settings, **(_DCTG_RATES if has_like_operators else {})}
    if task.engine_settings is _DCTG and engine == "gggp":
        wishes |= {"rules": _DCTG_GRAMMAR, "max_derivation_depth": 8}
        del wishes["functions"]
    problem = {f"problem.{key}": value for key, value in task.problem_settings.items()}
    fixed = {"engine": engine, "problem": task.problem, **problem}
    return Grid({**engine_keys(engine, wishes), "budget.evaluations": task.evaluations, **defaults}, fixed)


def _against(rival: str, runs: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """By engine: `a` and `p_holm`, which are null for the rival itself, and for all if it has no runs."""
    pairs = [(engine, rival) for engine in runs if engine != rival and rival in runs]
    return pairwise(outcomes(runs), pairs).set_index("first").reindex(list(runs))[["a", "p_holm"]].astype(float)


def _standings(name: str, runs: dict[str, pd.DataFrame], first: str) -> Section:
    tests, floor = _against(first, runs), _against(_FLOOR, runs)
    rows = [
        {
            "Engine": engine,
            "Solved": success_rate(own),
            "Evaluations a success": expected_running_time(*hitting_times(own)),
            "Best error": median(own["best_error"]),
            "Size": own["best_size"].astype(float).fillna(float("inf")).median(),
            "A": tests.at[engine, "a"],
            "Holm p": tests.at[engine, "p_holm"],
            f"A against {_FLOOR}": floor.at[engine, "a"],
            f"Holm p against {_FLOOR}": floor.at[engine, "p_holm"],
        }
        for engine, own in runs.items()
    ]
    caption = (
        f"Errors and sizes are medians; intervals are 95%. A is the chance that a run does worse than one of {first}: "
        "with a larger error, or a later success. p is from Wilcoxon's test on runs paired by seed."
    )
    entries = [plots.entry(engine, int(engine != first)) for engine in runs]
    boxes = plots.boxes(entries, {"best error": [own["best_error"] for own in runs.values()]})
    table = ReportTable(f"engines-{name}", "Engines", caption, pd.DataFrame(rows))
    return Section(name, name, parts=[table, Picture(f"runs-{name}", "All runs", "", boxes)])


def summary(runs: dict[str, dict[str, pd.DataFrame]], first: str) -> Section:
    """Returns who beats `first` and random search on which problems. `runs` are by problem and engine."""
    solved = pd.DataFrame(
        {name: {engine: 100 * own["solved"].mean() for engine, own in each.items()} for name, each in runs.items()}
    ).rename_axis("Engine")
    verdicts = pd.DataFrame(index=solved.index)
    for rival in dict.fromkeys([_FLOOR, first]):
        tests = pd.concat({name: _against(rival, own) for name, own in runs.items()}).reset_index(
            level=0, names=["on", "Engine"]
        )
        clear = tests[tests["p_holm"] < ALPHA]
        for verdict, found in (("Beats", clear[clear["a"] < 0.5]), ("Loses to", clear[clear["a"] > 0.5])):
            verdicts[f"{verdict} {rival} on"] = found.groupby(level=0)["on"].agg(", ".join).astype(object)
    verdicts = verdicts.fillna("")
    winless = [engine for engine, wins in verdicts[f"Beats {_FLOOR} on"].items() if not wins and engine != _FLOOR]
    finding = "Every engine beats random search on some problem."
    if winless:
        finding = f"These beat random search nowhere, which suggests too few runs or a bug: {', '.join(winless)}."
    caption = f"Differences with a Holm p below {ALPHA}, adjusted over the engines on each problem."
    parts: Parts = [
        ReportTable(
            "solved", "Runs solved (%)", "Empty where the engine does not suit the problem.", solved.reset_index()
        ),
        ReportTable("verdicts", "Wins and losses", caption, verdicts.reset_index()),
    ]
    return Section("summary", "Summary", [finding], parts)


def _operators(records: dict[str, Record]) -> list[Section]:
    births = [
        record["locality"].assign(Engine=engine, Problem=record.setups["problem"].iloc[0])
        for engine, record in records.items()
        if len(record["locality"])
    ]
    if not births:
        return []
    summed = locality.totals(
        pd.concat(births).rename(columns={"operator": "Operator"}), ["Engine", "Problem", "Operator"]
    )
    caption = (
        "Children of valid parents in the first generations. Redundancy shows as children with the same program or the "
        "same outputs, and locality as few edits of single nodes between a parent's program and a different child's."
    )
    table = ReportTable("operators", "Locality and redundancy", caption, locality.shares(summed).reset_index())
    return [Section(_OPERATORS, "Operators", parts=[table])]
