"""Without selection, subtree crossover drives sizes to a Lagrange distribution, and so samples short programs most."""

import itertools
import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.checks.support.assumptions import ONLY_CROSSOVER, broken, migration
from analysis.checks.support.check import Check, Control
from analysis.checks.support.lagrange_law import LagrangeLaw
from analysis.checks.support.plots import panels
from analysis.checks.support.programs import ARITY_COLUMNS, TreeLanguage, final_populations, language_of
from analysis.checks.support.samples import RunSample
from analysis.checks.support.setups import CROSSOVER_ALONE, MIXED_ARITIES
from analysis.experiments import Grid
from analysis.verdicts import Finding, approximate_over_runs
from sgp.programs.words import arity_of, symbol

_BIN_STARTS = [0, 1, 2, 4, 8, 16]  # in steps between possible sizes; with one arity, the number of functions
_TOLERANCE = 0.02
_RATIO_TOLERANCE = 0.4  # the rarest program has about 3 copies in a run; leaving out the count of shapes would give 0.5
_PLOTTED_SIZES = 40


class Lagrange(Check):
    prediction = (
        "Pr{n functions} = (1 - a·p)·C(a·n + 1, n)·(1 - p)^((a - 1)·n + 1)·p^n for one arity a, and its exact "
        "extension for several, fitted to each run's own mean. Programs of one shape share its chance equally."
    )

    def grids(self) -> list[Grid]:
        common = {**CROSSOVER_ALONE, "engine.population": 2000, "probes": ["programs"]}
        return [Grid({**common, "repeats": 60}), Grid({**common, **MIXED_ARITIES, "repeats": 30})]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        return [finding for sample in samples for finding in (*_size_bins(sample), *_single_programs(sample))]

    def controls(self) -> list[Control]:
        fewer = Grid({**self.grids()[0].defaults, "repeats": 10})
        return [
            Control("points are picked 90/10", self.findings, [fewer.having({"engine.points": "90/10"})]),
            Control("after only 5 generations", self.findings, [fewer.having({"budget.generations": 5})]),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        return broken(sample, ONLY_CROSSOVER) + migration(sample, "mixes populations of different mean sizes")

    def notes(self, samples: list[RunSample]) -> list[str]:
        skipped = any(not _has_single_programs(sample) for sample in samples)
        return ["Single programs are checked where there is one arity and no constant."] * skipped

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        for sample, axes in panels(samples, figure, "size", "share of the population"):
            populations, sizes = final_populations(sample), range(1, _PLOTTED_SIZES, _step(sample))
            laws = [_law_of(programs) for programs in populations]
            axes.plot(sizes, [np.mean([law.of_size(size) for law in laws]) for size in sizes], label="predicted")
            shares = sample["programs"]["size"].value_counts(normalize=True).reindex(sizes, fill_value=0)
            axes.plot(sizes, shares, ".", label="measured")


def _law_of(programs: pd.DataFrame) -> LagrangeLaw:
    return LagrangeLaw.fitted(programs[ARITY_COLUMNS].mean())


def _step(sample: RunSample) -> int:
    return math.gcd(*language_of(sample).arities)


def _size_bins(sample: RunSample) -> list[Finding]:
    step = _step(sample)
    bins = [range(1 + step * start, 1 + step * stop, step) for start, stop in itertools.pairwise(_BIN_STARTS)]
    names = [f"size {sizes[0]}" if len(sizes) == 1 else f"sizes {sizes[0]} to {sizes[-1]}" for sizes in bins]
    predicted, measured = [], []
    for programs in final_populations(sample):
        law = _law_of(programs)
        predicted.append([sum(map(law.of_size, sizes)) for sizes in bins])
        measured.append([programs["size"].isin(sizes).mean() for sizes in bins])
    columns = [np.column_stack([shares, 1 - np.sum(shares, axis=1)]).T for shares in (predicted, measured)]
    return [
        approximate_over_runs(sample.named(f"share of {name}"), expected, found, _TOLERANCE, len(_BIN_STARTS))
        for name, expected, found in zip([*names, f"sizes from {bins[-1].stop}"], *columns, strict=True)
    ]


def _has_single_programs(sample: RunSample) -> bool:
    has_constants = sample.settings["engine.constants"] or sample.settings["engine.random_constants"]
    return len(language_of(sample).arities) == 1 and not has_constants


def _single_programs(sample: RunSample) -> list[Finding]:
    if not _has_single_programs(sample):
        return []
    language, populations, findings = language_of(sample), final_populations(sample), []
    laws, trees = [_law_of(programs) for programs in populations], _smallest_programs(language)
    for tree in trees:
        arities, text = [arity_of(word) for word in tree], language.text(tree)
        labellings = math.prod(len(language.functions if arity else language.inputs) for arity in arities)
        chances = np.array([law.of_shape(arities) for law in laws]) / labellings
        shares = [(programs["formula"] == text).mean() for programs in populations]
        tolerance = _RATIO_TOLERANCE * float(chances.mean())
        name = sample.named(f"share of the program {text}")
        findings.append(approximate_over_runs(name, chances, shares, tolerance, len(trees)))
    return findings


def _smallest_programs(language: TreeLanguage) -> list[list[int]]:
    """Returns programs of 0, 1 and 2 functions. They take the symbols in turn, so the drift of one matters little."""
    inputs = itertools.cycle(symbol(index, 0) for index in range(len(language.inputs)))
    trees = [[next(inputs)]]
    for function in itertools.islice(itertools.cycle(language.functions), 2):
        trees.append([*trees[-1], *itertools.islice(inputs, function.arity - 1), function.word])
    return trees
