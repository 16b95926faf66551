"""A size limit pulls mean size down far below itself, and makes crossover sample short programs more often."""

import json

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.checks.support.assumptions import EVERY_CHILD_LIVES, NO_LIMITS, NO_MUTATION, broken, require_trees
from analysis.checks.support.check import Check, Control
from analysis.checks.support.plots import draw_runs, panels
from analysis.checks.support.programs import mean_sizes
from analysis.checks.support.samples import RunSample
from analysis.checks.support.setups import CROSSOVER_ALONE
from analysis.experiments import Grid
from analysis.statistics.estimates import mean
from analysis.verdicts import Finding, direction
from sgp.errors import InputError
from sgp.programs.words import MAX_NODES

_SIZE_TOLERANCE, _SHARE_TOLERANCE = 0.05, 0.005
_SHORT = 3  # nodes
_EARLY = 10  # generations


class SizeLimits(Check):
    prediction = (
        "Against unlimited runs with the same seeds, under flat fitness, mean size ends lower and more programs are "
        "short. Runs with selection are judged on another claim: that the limit makes them larger in generation 10."
    )

    speed_up: bool = False
    """Run with selection, to test whether a limit speeds up early bloat (Dignum and Poli 2008)."""

    def grids(self) -> list[Grid]:
        selecting = {"engine.selection": "proportionate", "budget.generations": _EARLY} if self.speed_up else {}
        limited = Grid({**CROSSOVER_ALONE, **selecting, "engine.max_size": 31, "probes": ["programs"], "repeats": 20})
        return [limited, limited.having({"engine.max_size": None})]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        return [finding for limited, free in _pairs(samples).items() for finding in _compared(limited, free)]

    def controls(self) -> list[Control]:
        limited, free = self.grids()
        unreached = limited.having({"engine.max_size": MAX_NODES})
        return [Control("a limit that is never reached", self.findings, [unreached, free])]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        return broken(sample, NO_MUTATION | EVERY_CHILD_LIVES | {"max_depth": NO_LIMITS["max_depth"]})

    def notes(self, samples: list[RunSample]) -> list[str]:
        untested = "The published claim that a limit speeds up early bloat is not in this verdict; try speed_up=true."
        return [untested] * all(map(_is_flat, samples))

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        pairs = _pairs(samples)
        for limited, axes in panels(list(pairs), figure, "generation", "mean size"):
            draw_runs(axes, mean_sizes(pairs[limited]), "no limit", "C0")
            draw_runs(axes, mean_sizes(limited), "limited", "C1")


def _pairs(samples: list[RunSample]) -> dict[RunSample, RunSample]:
    """Each limited set-up, with the one that differs only in having no limit."""

    def others(sample: RunSample) -> str:
        require_trees(sample)
        return json.dumps({**sample.settings, "engine.max_size": None, "engine.attempts": None}, sort_keys=True)

    keys = {sample: others(sample) for sample in samples}
    free = {key: sample for sample, key in keys.items() if sample.settings["engine.max_size"] is None}
    pairs = {sample: free[key] for sample, key in keys.items() if free.get(key, sample) is not sample}
    if not pairs:
        raise InputError("this check needs runs that differ only in their limit, such as engine.max_size=31,null")
    return pairs


def _is_flat(sample: RunSample) -> bool:
    return sample.settings["engine.selection"] == "uniform"


def _compared(limited: RunSample, free: RunSample) -> list[Finding]:
    ratios = np.log(mean_sizes(limited) / mean_sizes(free)).dropna(axis=1, how="all").dropna()
    if ratios.empty:
        raise InputError("this check needs the same seeds with and without engine.max_size")
    generation = ratios.index[-1] if _is_flat(limited) else min(_EARLY, ratios.index[-1])
    name, change = limited.named(f"change in ln(mean size) in generation {generation}"), mean(ratios.loc[generation])
    if not _is_flat(limited):
        return [direction(name, "above", change, _SIZE_TOLERANCE)]
    shorter = mean((_short_shares(limited) - _short_shares(free)).dropna())
    return [
        direction(name, "below", change, _SIZE_TOLERANCE),
        direction(limited.named(f"change in the share of sizes up to {_SHORT}"), "above", shorter, _SHARE_TOLERANCE),
    ]


def _short_shares(sample: RunSample) -> pd.Series:
    programs = sample["programs"]
    return (programs["size"] <= _SHORT).groupby(programs["seed"]).mean()
