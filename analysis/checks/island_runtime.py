"""Isolated climbers fail independently, so k of them are all unfinished after b steps with probability P(T > b)^k."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.checks.support import climbs, forcing_laws
from analysis.checks.support.check import Check, Control
from analysis.checks.support.climbs import CLIMBER
from analysis.checks.support.samples import RunSample
from analysis.checks.support.time_plots import draw_means, draw_shares, size_axis
from analysis.experiments import Grid
from analysis.statistics.estimates import Estimate, mean
from analysis.statistics.success import wilson
from analysis.tables import shown
from analysis.verdicts import Finding, exact_mean
from sgp.errors import InputError

_TOLERANCE = 0.1
_QUARTILES = [0.75, 0.5, 0.25]  # the horizons are where the prediction is nearest to these
_MOST_BAD_BLOCKS, _MOST_GENERATIONS = 1024, 10_000
_CLIMBERS = {**CLIMBER, "problem": "odd_parity", "problem.bits": 5, "engine.steps": 10, "budget.generations": 200}
_ISOLATED = {"islands.topology": "none"}


class IslandRuntime(Check):
    prediction = "The share of runs with no finished island is the product of each climber's exact P(T > b)."

    def grids(self) -> list[Grid]:
        joined = {"islands.count": [2, 4, 8], "islands.topology": ["ring", "complete"], "islands.interval": [1, 4]}
        return [
            Grid({**_CLIMBERS, "islands.count": [1, 2, 4, 8], "islands.interval": 4, "repeats": 600}, _ISOLATED),
            Grid({**_CLIMBERS, **joined, "repeats": 40}),
        ]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        return [*_shares(samples), climbs.winners_refitted(samples)]

    def controls(self) -> list[Control]:
        settings = {**_CLIMBERS, "islands.count": [2, 8], "islands.interval": 4, "repeats": 100}
        shared = Grid(settings, {**_ISOLATED, "islands.shared_stream": True})
        return [Control("islands that share one random stream", _shares, [shared])]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        is_shared = sample.settings["islands.shared_stream"] and sample.settings["islands.count"] > 1
        return ["islands.shared_stream=true makes every island the same"] * is_shared

    def notes(self, samples: list[RunSample]) -> list[str]:
        lines = ["Mean steps until the first island finishes, in whole generations; total work is islands times that."]
        for name, group in _by_migration(samples).items():
            for sample in group:
                count, time, cut = sample.settings["islands.count"], _time(sample), (~sample.runs["solved"]).sum()
                line = f"{name}, {count} island{'s' * (count > 1)}: time {shown(time)}, work {count * time.value:,.0f}"
                lines.append(line + f"; at least, since {cut:,} runs did not finish" * bool(cut))
        return lines

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        survival, times, work = figure.subplots(1, 3)
        for place, sample in enumerate(filter(_is_isolated, samples)):
            predicted = _predicted(sample).mean(axis=1)
            horizons = np.flatnonzero(predicted >= min(0.005, predicted[0]))
            horizons = horizons[:: -(-len(horizons) // 25)]
            shares = [wilson(_unfinished(sample, horizon), len(sample.runs)) for horizon in horizons.tolist()]
            steps, name = horizons * sample.settings["engine.steps"], f"k = {sample.settings['islands.count']}"
            draw_shares(survival, steps.tolist(), shares, predicted[horizons], name, place)
        survival.set(title="Unfinished (%); lines are P(T > b)^k", xlabel="steps b")
        survival.legend()
        for place, (name, group) in enumerate(_by_migration(samples).items()):
            counts, means = [one.settings["islands.count"] for one in group], [_time(one) for one in group]
            totals = [time.scaled(count) for count, time in zip(counts, means, strict=True)]
            draw_means(times, counts, means, None, name, place)
            draw_means(work, counts, totals, None, name, place)
        for axes, title in ((times, "Parallel time (steps)"), (work, "Total work (steps)")):
            size_axis(axes, [one.settings["islands.count"] for one in samples], "islands k", is_logarithmic=True)
            axes.set(title=title, yscale="linear", ylim=(0, None))
        figure.legend(*times.get_legend_handles_labels(), loc="outside lower right", ncols=3)


def _is_isolated(sample: RunSample) -> bool:
    return sample.settings["islands.count"] == 1 or sample.settings["islands.topology"] == "none"


def _by_migration(samples: list[RunSample]) -> dict[str, list[RunSample]]:
    groups: dict[str, list[RunSample]] = {}
    for sample in sorted(samples, key=lambda sample: sample.settings["islands.count"]):
        topology, interval = (sample.settings[f"islands.{key}"] for key in ("topology", "interval"))
        name = "isolated" if _is_isolated(sample) else f"{topology}, interval {interval}"
        others = sample.factors_besides("islands.count=", "islands.topology=", "islands.interval=")
        groups.setdefault(" ".join([name, *others]), []).append(sample)
    return groups


def _ends(sample: RunSample) -> pd.Series:
    """The generation of each run's first success, or else its last."""
    return sample.runs["best_generation"].where(sample.runs["solved"], sample.runs["generations"])


def _time(sample: RunSample) -> Estimate:
    return mean(_ends(sample) * sample.settings["engine.steps"])


def _unfinished(sample: RunSample, generation: int) -> int:
    return int((~sample.runs["solved"] | (_ends(sample) > generation)).sum())


def _predicted(sample: RunSample) -> np.ndarray:
    """The chance that no island has finished, by generation and run, for as long as no run is censored."""
    runs, starts = sample.runs, sample["starts"]
    if starts["bad_blocks"].max() > _MOST_BAD_BLOCKS:
        raise InputError(f"this check follows at most {_MOST_BAD_BLOCKS:,} wrong rows; lower problem.bits")
    censored = runs.loc[~runs["solved"] & (runs["stop_reason"] != "stuck")]
    whole = censored["generations"] - (censored["stop_reason"] != "generations")
    last = max(0, min(sample.settings["budget.generations"] or _MOST_GENERATIONS, _MOST_GENERATIONS, *whole))
    bad, steps = starts["bad_blocks"].to_numpy(int), sample.settings["engine.steps"]
    law = forcing_laws.unfinished(climbs.mutation_count(sample), bad.max(), steps, last)
    solvable = starts[starts["bad_mixed_blocks"] == 0]
    islands = np.zeros((len(runs), bad.max() + 1))  # by run and number of bad blocks
    np.add.at(islands, (solvable["run_id"].cat.codes, solvable["bad_blocks"].to_numpy(int)), 1)
    return np.exp(np.log(np.maximum(law, np.finfo(float).tiny)) @ islands.T)


def _shares(samples: list[RunSample]) -> list[Finding]:
    for sample in samples:
        climbs.require_climber(sample, ["point", "fixed"])
    if not (isolated := list(filter(_is_isolated, samples))):
        raise InputError("this check needs some runs with islands.topology=none")
    findings = []
    for sample in isolated:
        predicted, runs = _predicted(sample), len(sample.runs)
        for horizon in np.unique(np.abs(predicted.mean(axis=1)[:, None] - _QUARTILES).argmin(axis=0)):
            chances, steps = predicted[horizon], horizon * sample.settings["engine.steps"]
            name = sample.named(f"share of runs unfinished after {steps:,} steps")
            error, measured = np.sqrt(chances @ (1 - chances)) / runs, _unfinished(sample, horizon) / runs
            among = len(isolated) * len(_QUARTILES)
            finding = exact_mean(name, float(chances.mean()), measured, float(error), _TOLERANCE, among)
            # Where the outcome is all but certain, independence makes no difference to it.
            is_telling = _TOLERANCE < finding.predicted < 1 - _TOLERANCE or finding.verdict == "fails"
            findings.append(finding if is_telling else replace(finding, verdict="inconclusive"))
    return findings
