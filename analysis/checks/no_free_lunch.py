"""All searches do equally well over fitness functions that are closed under permutation, as regression's are not."""

import functools
import itertools
import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from pydantic import Field

from analysis.checks.support.black_boxes import BlackBoxSearch, Errors, evolving, in_order, inferring
from analysis.checks.support.check import Check, Control
from analysis.checks.support.programs import language_of
from analysis.checks.support.samples import RunSample
from analysis.checks.support.spaces import UNIFORM_SAMPLE, finite_space
from analysis.experiments import Grid
from analysis.figures import WIDTH
from analysis.statistics.estimates import Estimate
from analysis.verdicts import Finding, direction, exact_mean, never
from sgp.errors import InputError

_MOST_PROGRAMS, _MOST_FUNCTIONS = 8, 10_000
_ROUNDING = 1e-9
# One case, on which x is the low end of its range. A first population of 200 holds every program.
_ONE_CASE = {
    **UNIFORM_SAMPLE,
    "problem": "formula",
    "problem.inputs": ["x"],
    "problem.sampling": "grid",
    "problem.rows": 1,
    "problem.test_rows": 0,
    "problem.scaling": False,
    "problem.error": "sae",
    "engine.functions": ["add"],
    "engine.random_constants": None,
    "engine.population": 200,
    "engine.points": "uniform",
    "engine.mutation_rate": 0.5,
    "probes": ["programs"],
}
_THREE = {"problem.range": [0, 1], "engine.constants": [1, 2], "engine.max_size": 1, "problem.formula": ["0", "1", "2"]}
_SIX = {"problem.range": [1, 2], "engine.constants": [3], "engine.max_size": 3, "problem.formula": list("12346")}


class _SearchComparison(NamedTuple):
    """Searches on one space, its recorded fitness functions, and their closure under permutation."""

    name: str
    recorded: list[Errors]
    closure: list[Errors]
    searches: dict[str, BlackBoxSearch]

    def traces(self, search: str, functions: list[Errors]) -> list[Errors]:
        """Returns the errors that a search sees on each function, in order. They decide every measure of it."""
        return [tuple(errors[program] for program in self.searches[search](errors)) for errors in functions]

    def tries_on_targets(self) -> dict[str, float]:
        return {search: float(_tries(self.traces(search, self.recorded)).mean()) for search in self.searches}


class NoFreeLunch(Check):
    prediction = (
        "Over all permutations of some fitness functions, every search that counts a program once sees the same "
        "sequences of errors, and needs (programs + 1) / (best programs + 1) tries on average to reach the least. "
        "Some permutations of a regression problem's errors belong to none of its targets."
    )

    population: int = Field(3, ge=2, le=1000)
    """That of the tree engine as one of the searches. A small one leaves selection something to decide."""

    def grids(self) -> list[Grid]:
        return [Grid({**_ONE_CASE, **_THREE}), Grid({**_ONE_CASE, **_SIX})]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        findings = []
        for case in self._comparisons(samples):
            name = f"{case.name}: permutations that fit none of the targets"
            unmatched = Estimate.certain(len(case.closure) - len(case.recorded))
            findings += [*_closed(case), direction(name, "above", unmatched, 0)]
        return findings

    def controls(self) -> list[Control]:
        def on_regression(samples: list[RunSample]) -> list[Finding]:
            means = {case.name: case.tries_on_targets() for case in self._comparisons(samples)}
            return [
                exact_mean(f"{name}: mean tries when inferring", tries["in order"], tries["inferring"], 0, _ROUNDING)
                for name, tries in means.items()
            ]

        return [Control("inferring the target does no better on regression than a fixed order", on_regression)]

    def notes(self, samples: list[RunSample]) -> list[str]:
        lines = []
        for case in self._comparisons(samples):
            means = ", ".join(f"{name} {tries:.3g}" for name, tries in case.tries_on_targets().items())
            orders = len({tuple(case.searches["tree engine"](errors)) for errors in case.closure})
            lines += [
                f"{case.name}: mean tries on the {len(case.recorded):,} targets alone: {means}.",
                f"{case.name}: orders in which the errors lead the tree engine to try them: {orders:,}.",
            ]
        return lines

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        case = max(self._comparisons(samples), key=lambda case: len(case.closure))
        figure.set_size_inches(WIDTH, 2.6)
        steps = np.arange(len(case.closure[0]) + 1)
        sets = {"permutations": case.closure, "targets": case.recorded}
        for axes, (kind, functions) in zip(figure.subplots(1, 2, sharey=True), sets.items(), strict=True):
            for name, style in zip(case.searches, ["-", "o", "+:"], strict=True):
                tries = _tries(case.traces(name, functions))
                axes.plot(
                    steps, (tries[:, None] <= steps).mean(axis=0), style, label=name, fillstyle="none", markersize=7
                )
            axes.set(xlabel="programs tried", title=f"{case.name}, {len(functions):,} {kind}")
        figure.axes[0].set_ylabel("share solved")
        figure.axes[0].legend()

    def _comparisons(self, samples: list[RunSample]) -> list[_SearchComparison]:
        spaces: dict[str, list[RunSample]] = {}
        for sample in samples:
            spaces.setdefault(json.dumps([sample.config["engine"], finite_space(sample).listed]), []).append(sample)
        return [_comparison(tuple(members), self.population) for members in spaces.values()]


@functools.lru_cache(maxsize=8)
def _comparison(samples: tuple[RunSample, ...], population: int) -> _SearchComparison:
    space, language = finite_space(samples[0]), language_of(samples[0])
    if len(programs := space.programs(_MOST_PROGRAMS)) < 2:
        raise InputError("this check needs 2 programs or more; raise engine.max_size, or add engine.constants")
    recorded = sorted(
        {errors for sample in samples for errors in _functions(sample, list(map(language.text, programs)))}
    )
    closure: set[Errors] = set()
    for errors in {tuple(sorted(errors)) for errors in recorded}:
        closure.update(itertools.permutations(errors))
        if len(closure) > _MOST_FUNCTIONS:
            raise InputError(f"the errors have over {_MOST_FUNCTIONS:,} permutations; lower engine.max_size or repeats")
    engine = evolving(space, programs, population, int(samples[0].runs["seed"].min()))
    searches: dict[str, BlackBoxSearch] = {
        "in order": in_order,
        "inferring": inferring(recorded),
        "tree engine": functools.cache(engine),
    }
    return _SearchComparison(f"{len(programs)} programs", recorded, sorted(closure), searches)


def _functions(sample: RunSample, formulas: list[str]) -> Iterator[Errors]:
    for _, rows in sample["programs"].groupby("run_id", observed=True):
        errors = dict(zip(rows["formula"], rows["error"], strict=True))
        if missing := set(formulas) - set(errors):
            raise InputError(f"this check needs the error of {min(missing)} in every run; raise engine.population")
        yield tuple(errors[formula] for formula in formulas)


def _closed(case: _SearchComparison) -> list[Finding]:
    predicted = float(np.mean([(len(errors) + 1) / (errors.count(min(errors)) + 1) for errors in case.closure]))
    findings = []
    for search in case.searches:
        traces, name = case.traces(search, case.closure), f"{case.name}, {search}"
        unseen = (Counter(case.closure) - Counter(traces)).total()
        findings += [
            exact_mean(f"{name}: mean tries", predicted, float(_tries(traces).mean()), 0, _ROUNDING),
            never(f"{name}: sequences of errors that it never sees, of {len(traces):,}", unseen),
        ]
    return findings


def _tries(traces: list[Errors]) -> np.ndarray:
    return np.argmin(traces, axis=1) + 1
