"""Over 75% of Boolean subtree crossovers cannot change what the program computes."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from analysis import semantics
from analysis.checks.support.check import Check, Control
from analysis.checks.support.plots import draw_runs, panels
from analysis.checks.support.samples import RunSample
from analysis.experiments import Grid
from analysis.statistics.estimates import mean
from analysis.verdicts import Finding, bound, level_among, never
from sgp.core.settings import Probability
from sgp.errors import InputError

_EARLY = 5  # generations
_BENCHMARKS: list[dict[str, Any]] = [{"problem": "parity", "problem.bits": 4}, {"problem": "multiplexer"}]
_GATES = {
    "engine.functions": ["and", "or", "nand", "nor"],
    "engine.population": 500,
    "engine.crossover_rate": 1,
    "engine.mutation_rate": 0,
    "engine.elites": 0,
    "budget.stop_on_success": False,
    "repeats": 5,
}
_PROBE = {"probes": ["semantics"]}
_UNLIMITED = {"engine.points": "uniform", "engine.max_depth": None, "engine.tournament_size": 2}
_KOZA = {"engine.points": "90/10", "engine.max_depth": 17, "engine.tournament_size": 3}


class SemanticBuildingBlocks(Check):
    prediction = (
        "McPhee, Ohs and Hutchison (2008): in over 75% of crossovers the receiving context is fixed, so that every "
        "graft gives the outputs of the parent. It is judged on the second half of each run, since it comes with bloat."
    )

    share: Probability = 0.75
    """The share of fixed contexts to be exceeded."""

    def grids(self) -> list[Grid]:
        return [Grid({**_GATES, **_UNLIMITED, "budget.generations": 150, **one}, _PROBE) for one in _BENCHMARKS]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        changed = sum(int((rows["fixed_contexts"] > rows["unchanged"]).sum()) for rows in map(_crossovers, samples))
        return [*self._shares(samples), never("generations in which a fixed context changed an output", changed)]

    def controls(self) -> list[Control]:
        koza = [Grid({**grid.defaults, "budget.generations": 100}, {**_KOZA, **_PROBE}) for grid in self.grids()]
        return [
            Control(f"the first {_EARLY} generations", lambda samples: self._shares(samples, is_early=True)),
            Control("90/10 points, depth 17, tournaments of 3", self._shares, koza),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        limits = [key for key in ("max_depth", "max_size") if any(engine.get(key) for engine in sample.engines)]
        lines = [f"engine.{key} limits bloat, which is what makes contexts fixed" for key in limits]
        if any(engine.get("points") != "uniform" for engine in sample.engines):
            lines.append("engine.points=90/10 cuts nearer the root, where fewer contexts are fixed")
        return lines

    def notes(self, samples: list[RunSample]) -> list[str]:
        lines = []
        for sample in samples:
            rows = _crossovers(sample)
            fixed = semantics.shares(rows, "generation").sort_index()["fixed contexts"]
            whole, below = semantics.shares(rows, "run_id").mean(), fixed.index[fixed <= self.share]
            passed = "never stays above" if fixed.index[-1] in below else f"from {max(below, default=0) + 1} on above"
            lines.append(
                f"{sample.named('Fixed contexts')}: {fixed.iloc[0]:.0%} in generation 1 and {fixed.iloc[-1]:.0%} "
                f"in the last, {passed} {self.share:.0%}. Over whole runs {whole['fixed contexts']:.0%}, and "
                f"{whole['unchanged']:.0%} of children have their parent's outputs."
            )
        return lines

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        for sample, axes in panels(samples, figure, "generation", "share of crossovers"):
            shares = semantics.shares(_crossovers(sample), ["generation", "run_id"]).sort_index()
            draw_runs(axes, shares["fixed contexts"].unstack(), "fixed context", "C0")
            draw_runs(axes, shares["unchanged"].unstack(), "the parent's outputs", "C1")
            axes.axhline(self.share, color="0.3", linestyle="--", linewidth=0.8)

    def _shares(self, samples: list[RunSample], is_early: bool = False) -> list[Finding]:
        findings = []
        for sample in samples:
            rows = _crossovers(sample)
            last = rows.groupby("run_id", observed=True)["generation"].transform("max")
            rows = rows[rows["generation"] <= _EARLY if is_early else 2 * rows["generation"] > last]
            measured = mean(semantics.shares(rows, "run_id")["fixed contexts"], level_among(len(samples)))
            findings.append(bound(sample.named("share of fixed contexts"), "above", self.share, measured, 0))
        return findings


def _crossovers(sample: RunSample) -> pd.DataFrame:
    rows = sample["semantics"]
    rows = rows[(rows["crossovers"] > 0) & rows["fixed_contexts"].notna()]
    if rows.empty:
        raise InputError("this check needs crossovers of engine=tree on a Boolean problem")
    return rows
