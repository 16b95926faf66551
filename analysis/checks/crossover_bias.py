"""Crossover makes many tiny programs, selection removes them because they are unfit, and so mean size grows."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.checks.support.assumptions import NO_MUTATION, broken, migration
from analysis.checks.support.births import bias, birth_filters, size_terms, transmission_terms
from analysis.checks.support.check import Check, Control
from analysis.checks.support.plots import draw_runs, panels
from analysis.checks.support.programs import mean_sizes
from analysis.checks.support.samples import ISLAND_GENERATION, RunSample
from analysis.checks.support.setups import CROSSOVER_ALONE
from analysis.experiments import Grid
from analysis.statistics.estimates import mean
from analysis.verdicts import Finding, direction
from sgp.core.settings import Count
from sgp.errors import InputError

_TOLERANCE = 0.005


class CrossoverBias(Check):
    prediction = (
        "Crossover keeps the mean size, yet children are more often tiny than their parents. Tiny programs get less "
        "than their share of the selection. Mean size grows. This shows a sufficient cause of bloat, not the only one."
    )

    tiny: Count = 3
    """The most nodes in a tiny program."""

    def grids(self) -> list[Grid]:
        isolating = {"problem.min_size": self.tiny + 1, "engine.selection": "proportionate"}
        return [Grid({**CROSSOVER_ALONE, **isolating, "probes": ["parents"], "repeats": 10})]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        findings = []
        for sample in samples:
            named, terms = sample.named, transmission_terms(size_terms(sample))
            shares, logs = self._tiny_shares(sample), np.log(mean_sizes(sample))
            made, selected, growth = mean(shares["made"]), mean(shares["selected"]), mean(logs.diff().mean().dropna())
            findings += [
                bias(named("relative change in size from crossover"), terms, len(samples)),
                direction(named("change in the tiny share from parents to children"), "above", made, _TOLERANCE),
                direction(named("change in the tiny share under selection"), "below", selected, _TOLERANCE),
                direction(named("growth of ln(mean size) in a generation"), "above", growth, _TOLERANCE),
            ]
        return findings

    def controls(self) -> list[Control]:
        fewer = Grid({**self.grids()[0].defaults, "repeats": 3})
        return [
            Control("one-point crossover", self.findings, [fewer.having({"engine.crossover": "one_point"})]),
            Control("no selection", self.findings, [fewer.having({"engine.selection": "uniform"})]),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        return broken(sample, NO_MUTATION) + birth_filters(sample) + migration(sample, "counts immigrants as children")

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        for sample, axes in panels(samples, figure, "generation", "mean size"):
            draw_runs(axes, mean_sizes(sample), "measured", "C1")

    def _tiny_shares(self, sample: RunSample) -> pd.DataFrame:
        """For each run, the mean change in the share of tiny programs that selection expects, and that births made."""
        parents = sample["parents"]
        is_tiny = parents["size"] <= self.tiny
        weights = parents[["probability", "drawn"]].assign(present=1)
        keys = [parents[key] for key in ISLAND_GENERATION]
        shares = weights.mul(is_tiny, axis=0).groupby(keys, observed=True).sum()
        shares /= weights.groupby(keys, observed=True).sum()
        born = shares.groupby(["run_id", "island"], observed=True)["present"].shift(-1)
        changes = pd.DataFrame({"made": born - shares["drawn"], "selected": shares["probability"] - shares["present"]})
        if changes.dropna().empty:
            raise InputError("this check needs budget.generations=2 or more, and engine.replacement=generational")
        return changes.dropna().groupby("run_id", observed=True).mean()
