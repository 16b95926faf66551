"""Recurrences give the number of trees by depth and by size, and with them all trees of a size can be drawn alike."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from analysis.checks.support.assumptions import broken
from analysis.checks.support.check import Check, Control
from analysis.checks.support.programs import ARITY_COLUMNS
from analysis.checks.support.samples import RunSample
from analysis.checks.support.spaces import UNIFORM_SAMPLE, ProgramSpace, every_tree, finite_space
from analysis.experiments import Grid
from analysis.figures import plain_ticks
from analysis.statistics.estimates import Estimate, z_score
from analysis.verdicts import Finding, exact, exact_mean
from sgp.errors import InputError
from sgp.trees.counts import choices_in, share_of_arity, trees_of_size, trees_within_depth
from sgp.trees.settings import BY_SIZE

_TOLERANCE = 0.01
_SHARE_TOLERANCE = 0.002
_DRAWS_PER_TREE = 5  # below this, trees are judged by their arities
_FEWEST_TREES = 100  # for a mean to be about normal
_MOST_LISTED, _MOST_LISTED_DEPTH, _MOST_LISTED_SIZE = 200_000, 3, 15
_FIRST_TREES = {
    **UNIFORM_SAMPLE,
    "problem": "formula",
    "problem.formula": "x+y",
    "problem.rows": 4,
    "problem.test_rows": 0,
    "engine.functions": ["sqrt", "add", "mul"],
    "engine.random_constants": None,
    "probes": ["programs"],
}
_SMALL = {**_FIRST_TREES, "engine.initial_size": [1, 7], "engine.population": 250_000}
Counting = Callable[[Sequence[int], int], int]


class ProgramCounts(Check):
    prediction = (
        "With P(a) symbols of arity a, n(d) = Σ P(a)·n(d - 1)^a trees have depth d at most, and the coefficient of "
        "x^(s - 1) in (Σ P(a)·x^a)^s, over s, counts those of size s. Enumeration and first populations find just so "
        "many, and engine.initialisation=uniform draws those of one size equally often."
    )

    def grids(self) -> list[Grid]:
        grown = {**_FIRST_TREES, "engine.initial_depth": [0, 2], "engine.population": 30_000}
        large = {**_FIRST_TREES, "engine.initial_size": [2001, 2001], "engine.population": 500}
        large["engine.functions"] = ["sqrt", "add", "if"]  # with the others, growth has the same arities by chance
        return [Grid(grown, {"engine.initialisation": "grow"}), Grid(_SMALL), Grid(large)]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        findings = _by_depth(samples, trees_within_depth) + _by_size(samples)
        if not findings:
            raise InputError(f"this check needs {_FEWEST_TREES} trees of one size; raise engine.population")
        return findings

    def controls(self) -> list[Control]:
        def without_leaves(choices: Sequence[int], depth: int) -> int:
            below = without_leaves(choices, depth - 1) if depth else 0
            return sum(count * below**arity for arity, count in enumerate(choices) if bool(arity) == bool(depth))

        by_growth = Grid({**_SMALL, "engine.population": 20_000}, {"engine.initialisation": "sized"})
        return [
            Control("no tree ends above the greatest depth", lambda samples: _by_depth(samples, without_leaves)),
            Control("engine.initialisation=sized is uniform too", _by_size, [by_growth]),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        return broken(sample, {"max_depth": ((None,), "leaves out deep trees")})

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        counted, shares = figure.subplots(1, 2)
        counted.set(xlabel="size", ylabel="trees", yscale="log")
        shares.set(xlabel="draws of one tree", ylabel="trees")
        rows = [
            (size, count, drawn["formula"].value_counts())
            for _, _, size, count, drawn in _sizes(samples)
            if len(drawn) >= _DRAWS_PER_TREE * count
        ]
        if rows:
            sizes, counts, draws = zip(*rows, strict=True)
            counted.plot(sizes, counts, label="predicted")
            counted.plot(sizes, [len(each) for each in draws], "o", label="distinct trees drawn")
            plain_ticks(counted.yaxis)
            counted.legend()
            size, count, times = max(rows, key=lambda row: row[1])
            span = np.arange(times.min(), times.max() + 1)
            shares.plot(span, count * stats.binom.pmf(span, times.sum(), 1 / count))
            shares.plot(span, np.bincount(times)[span], "o")
            shares.set_title(f"the {count:,} trees of size {size}")


def _first_trees(sample: RunSample) -> tuple[ProgramSpace, pd.DataFrame]:
    space = finite_space(sample)
    if sample.runs["generations"].any() or space.settings.initial_programs:
        raise InputError("this check needs random first populations: budget.generations=0, and no initial programs")
    return space, sample["programs"]


def _by_depth(samples: list[RunSample], counting: Counting) -> list[Finding]:
    findings = []
    for sample in samples:
        space, programs = _first_trees(sample)
        if space.settings.initialisation in BY_SIZE:
            continue
        choices = choices_in(space.symbols)
        for depth in range(_MOST_LISTED_DEPTH + 1):
            if trees_within_depth(choices, depth) > _MOST_LISTED:
                break
            count, largest = counting(choices, depth), sum((len(choices) - 1) ** n for n in range(depth + 1))
            listed = {tree for size in range(1, largest + 1) for tree in every_tree(space.listed, size, depth)}
            findings.append(_equal(f"trees of depth {depth} at most, enumerated", count, len(listed)))
            if depth <= space.settings.initial_depth[1]:
                distinct = programs.loc[programs["depth"] <= depth, "formula"].nunique()
                findings.append(_equal(f"trees of depth {depth} at most, drawn", count, distinct, chance_of_fewer=1))
    return findings


def _sizes(samples: list[RunSample]) -> Iterator[tuple[ProgramSpace, list[int], int, int, pd.DataFrame]]:
    """Each size that was drawn often enough, with the number of its trees."""
    for space, programs in map(_first_trees, samples):
        choices = choices_in(space.symbols)
        for size, drawn in programs.groupby("size") if space.settings.initialisation in BY_SIZE else ():
            if len(drawn) >= _FEWEST_TREES:
                yield space, choices, int(size), trees_of_size(choices, int(size)), drawn


def _by_size(samples: list[RunSample]) -> list[Finding]:
    findings, sizes = [], list(_sizes(samples))
    among = len(ARITY_COLUMNS) * len(sizes)
    for space, choices, size, count, drawn in sizes:
        name = f"trees of size {size:,}"
        if count <= _MOST_LISTED and size <= _MOST_LISTED_SIZE:
            findings.append(_equal(f"{name}, enumerated", count, len(set(every_tree(space.listed, size, size)))))
        if len(drawn) >= _DRAWS_PER_TREE * count:
            times = drawn["formula"].value_counts().to_numpy()
            missing = min(1.0, count * (1 - 1 / count) ** len(drawn))
            findings += [
                _equal(f"{name}, drawn", count, len(times), missing, among),
                _evenness(name, times, count, among),
            ]
            continue
        for arity, column in enumerate(ARITY_COLUMNS[: len(choices)]):
            shares, predicted = drawn[column] / size, float(share_of_arity(choices, size, arity))
            quantity = f"{name}: share of nodes of arity {arity}"
            findings.append(exact_mean(quantity, predicted, shares.mean(), shares.sem(), _SHARE_TOLERANCE, among))
    return findings


def _equal(quantity: str, predicted: int, found: int, chance_of_fewer: float = 0, among: int = 1) -> Finding:
    """A sample can miss a tree, but never hold one too many."""
    p_value = chance_of_fewer if found < predicted else float(found == predicted)
    return exact(quantity, predicted, Estimate.certain(found), p_value, 0, among)


def _evenness(name: str, times: np.ndarray, count: int, among: int) -> Finding:
    """The chance that two draws are one tree, times the count, is 1 for equal chances and more for any others."""
    draws = int(times.sum())
    pearson = count * float(times @ times) / draws - draws
    ratio = count * float(times @ (times - 1)) / (draws * (draws - 1))
    variance = 2 * (count - 1) + 4 * max(0.0, pearson - (count - 1))  # of a noncentral χ²
    half = z_score() * math.sqrt(variance) / draws
    p_value = float(stats.chi2.sf(pearson, count - 1)) if count > 1 else 1.0
    quantity = f"{name}: chance that two draws are equal, over 1 / count"
    return exact(quantity, 1, Estimate(ratio, ratio - half, ratio + half), p_value, _TOLERANCE, among)
