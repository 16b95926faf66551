"""Do straight-line programs beat attribute grammar evolution, and is it because their crossover keeps blocks?"""

import itertools
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import Field

from analysis.experiments import Experiment, Grid
from analysis.figures import COLOURS, new_figure, plain_ticks
from analysis.report import plots
from analysis.report.page import Parts, Picture, ReportTable, Section
from analysis.statistics.comparison import ALPHA, compare, holm
from analysis.statistics.estimates import median
from analysis.statistics.success import median_time, success_curve, success_rate
from analysis.studies.support.engine_comparison import only_setup, outcomes
from analysis.studies.support.study import Study
from sgp.problems.registry import PROBLEMS
from sgp.programs.primitives import primitive
from sgp.programs.value_types import REAL
from sgp.record.frames import Record

Target = Literal["f1", "f2", "f3", "f4"]
Records = Mapping[str, Record]

_GRAMMARS, _PROTECTIONS = ("expression", "straight-line"), ("protected", "rejecting")
_CROSSOVERS = ("block", "one_point")
_UNPROTECTED = {"pdiv": "div", "sqrt1": "sqrt"}
_LOOP = {"engine.population": 200, "engine.selection": "uniform", "engine.families": True, "engine.crossover_rate": 0.9}
_RARE_MUTATION = {"engine.mutation_rate": 0.05, "engine.one_operator": True}
_AGE = {"engine.max_codons": 200, "engine.initial_depth": [[1, 5]], "engine.max_depth": None}
_PUBLISHED = {"f1": "no gain for SLP", "f2": "SLP", "f3": "SLP", "f4": "SLP, most clearly"}
_TEST = (
    "A is the chance that a run of the first does worse than one of the second: with a later success or, failing "
    f"that, a larger error. p is from Wilcoxon's test on runs paired by seed; a winner needs a Holm p below {ALPHA}."
)


class SlpVsAge(Study):
    parts: list[Literal["comparison", "crossover"]] = Field(["comparison", "crossover"], min_length=1)
    """The published comparison (100 runs, 5,000 generations), and the experiment on crossover (50 runs, 1,000)."""
    targets: list[Target] = Field(["f1", "f2", "f3", "f4"], min_length=1)
    """The problems slp_f1 to slp_f4."""

    def experiment(self) -> Experiment:
        arms = {}
        for target in self.targets if "comparison" in self.parts else ():
            sizes, problem = {**_LOOP, "repeats": 100, "budget.generations": 5000}, {"problem": f"slp_{target}"}
            arms[f"{target}, SLP"] = [Grid({**sizes, **_RARE_MUTATION}, {**problem, "engine": "slp"})]
            defaults, fixed = _grammar(target, "expression", "rejecting")
            arms[f"{target}, AGE"] = [Grid({**sizes, **defaults, "engine.mutation_rate": 0.9}, {**problem, **fixed})]
        cells = itertools.product(self.targets, _GRAMMARS, _PROTECTIONS, _CROSSOVERS)
        for target, grammar, protection, crossover in cells if "crossover" in self.parts else ():
            defaults, fixed = _grammar(target, grammar, protection)
            defaults |= {**_LOOP, **_RARE_MUTATION, "engine.attempts": 0, "repeats": 50, "budget.generations": 1000}
            fixed |= {"problem": f"slp_{target}", "engine.crossover": crossover}
            arms[f"{target}, {grammar}, {protection}, {crossover}"] = [Grid(defaults, fixed)]
        return arms

    def sections(self, records: Records) -> list[Section]:
        methods: dict[tuple, Records] = {(target,): _pair(records, target, ("SLP", "AGE")) for target in self.targets}
        crossovers: dict[tuple, Records] = {
            cell: _pair(records, ", ".join(cell), _CROSSOVERS)
            for cell in itertools.product(self.targets, _GRAMMARS, _PROTECTIONS)
        }
        compared, crossed = ({key: two for key, two in pairs.items() if two} for pairs in (methods, crossovers))
        return ([_comparison(compared)] if compared else []) + ([_crossover(crossed)] if crossed else [])


def _grammar(target: str, grammar: str, protection: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The defaults and the fixed settings of an engine that uses that grammar."""
    name, is_rejecting = f"slp_{target}", protection == "rejecting"
    functions = PROBLEMS[name](name=name).engine_defaults()["functions"]
    functions = [_UNPROTECTED.get(function, function) if is_rejecting else function for function in functions]
    defaults, fixed = {"engine.mutation": [["one_codon"]]}, {"engine.reject_undefined": is_rejecting}
    if grammar == "straight-line":
        return defaults, {**fixed, "engine": "cge", "engine.functions": [functions]}
    unary, binary = (" | ".join(f for f in functions if primitive(REAL, f).arity == arity) for arity in (1, 2))
    rules = "<e> ::= (<e> <o> <e>) #@ means $2($1, $3)\n | <u>(<e>) | x | 0 | 1 | 2\n"
    return defaults | _AGE, {**fixed, "engine": "age", "engine.rules": f"{rules}<o> ::= {binary}\n<u> ::= {unary}"}


def _pair(records: Records, prefix: str, names: tuple[str, ...]) -> Records:
    arms = {name: f"{prefix}, {name}" for name in names}
    return {name: records[arm] for name, arm in arms.items()} if set(arms.values()) <= set(records) else {}


def _comparison(pairs: Mapping[Any, Records]) -> Section:
    runs = {target: {name: only_setup(record) for name, record in two.items()} for (target,), two in pairs.items()}
    rows = [
        {
            "Target": target,
            "Method": name,
            "Solved": success_rate(own),
            "Median generation": median_time(own["generations"], own["solved"]),
            "Best error": median(own["best_error"]),
            "Exact": int((own["best_error"] < 1e-20).sum()),
            "Invalid (%)": _invalid(pairs[target,][name]),
        }
        for target, two in runs.items()
        for name, own in two.items()
    ]
    caption = (
        "A run stops when it reaches the target's threshold. Exact counts the runs that end with an MSE below 1e-20."
    )
    tests = _tests(pairs, ["Target"]).assign(Published=[_PUBLISHED[target] for target in runs])
    errors = {f"{target}: MSE": [own["best_error"] for own in two.values()] for target, two in runs.items()}
    boxes = plots.boxes([plots.entry("SLP", 0), plots.entry("AGE", 1)], errors)
    parts: Parts = [
        ReportTable("methods", "SLP and AGE", caption, pd.DataFrame(rows)),
        ReportTable("winners", "SLP against AGE", _TEST, tests),
        Picture("success", "Cumulative success", "With 95% intervals.", _curves(pairs, len(pairs))),
        Picture("errors", "Best errors", "Least, quartiles and greatest. Fitness is 1 / (1 + MSE).", boxes),
    ]
    return Section("comparison", "The published comparison", parts=parts)


def _crossover(pairs: Mapping[Any, Records]) -> Section:
    rows = _tests(pairs, ["Target", "Grammar", "Protection"])
    for name in _CROSSOVERS:
        rows[f"Solved, {name} (%)"] = [100 * only_setup(two[name])["solved"].mean() for two in pairs.values()]
    for name in _CROSSOVERS:
        rows[f"Invalid, {name} (%)"] = [_invalid(two[name]) for two in pairs.values()]
    paragraphs = [
        f"With the {grammar} grammar, block-preserving crossover is better in {(own['Better'] == 'block').sum()} of "
        f"{len(own)} cases and one-point crossover in {(own['Better'] == 'one_point').sum()}."
        for grammar, own in rows.groupby("Grammar")
    ]
    caption = f"All else is equal, and a child gets one try. {_TEST}"
    table = ReportTable("crossovers", "Block-preserving against one-point crossover", caption, rows)
    picture = Picture("crossover-success", "Cumulative success", "With 95% intervals.", _curves(pairs, 4))
    return Section("crossover", "The experiment on crossover", paragraphs, [table, picture])


def _tests(pairs: Mapping[Any, Records], headings: list[str]) -> pd.DataFrame:
    samples = [outcomes({name: only_setup(record) for name, record in two.items()}) for two in pairs.values()]
    tests = [compare(*two.values()) for two in samples]
    adjusted = holm([test.p for test in tests])
    winners = [
        list(two)[int(test.a > 0.5)] if p < ALPHA else "neither"
        for two, test, p in zip(samples, tests, adjusted, strict=True)
    ]
    columns = {"Better": winners, "A": [test.a for test in tests], "Holm p": adjusted}
    return pd.DataFrame(list(pairs), columns=headings).assign(**columns)


def _invalid(record: Record) -> float:
    counts = record["validity"]
    return 100 * counts["invalid"].sum() / counts["births"].sum()


def _curves(pairs: Mapping[Any, Records], columns: int) -> Figure:
    rows = -(-len(pairs) // columns)
    figure = new_figure(0.7 + 1.5 * rows)
    panels = figure.subplots(rows, columns, squeeze=False, sharex=True, sharey=True).ravel()
    for axes, (key, two) in zip(panels, pairs.items(), strict=False):
        for colour, (name, record) in zip(COLOURS, two.items(), strict=False):
            runs = only_setup(record)
            curve = success_curve(runs["generations"] + 1, runs["solved"])
            times = np.maximum(curve["time"], 1)
            axes.fill_between(times, curve["low"], curve["high"], step="post", color=colour, alpha=0.2, linewidth=0)
            axes.step(times, curve["share"], where="post", color=colour, label=name)
        axes.set(title=", ".join(key), xscale="log", ylim=(0, 1.02))
        plain_ticks(axes.xaxis)
    panels[0].legend(loc="upper left")
    figure.supxlabel("generations, counting the first", fontsize=8)
    figure.supylabel("share of runs solved", fontsize=8)
    return figure
