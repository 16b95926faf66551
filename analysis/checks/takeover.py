"""Under selection and migration alone, the best program needs about one epoch for each step to the farthest island."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from analysis.checks.support.assumptions import Assumptions, broken, require_trees
from analysis.checks.support.check import Check, Control
from analysis.checks.support.samples import RunSample
from analysis.experiments import Grid
from analysis.verdicts import Finding, approximate_over_runs
from sgp.errors import InputError

_TOLERANCE = 0.5  # epochs
_NO_VARIATION: Assumptions = dict.fromkeys(
    ["crossover_rate", "mutation_rate", "node_mutation_rate"], ((0,), "makes new programs")
)
_COPYING = {
    "problem": "quartic",
    "engine.population": 50,
    "engine.crossover_rate": 0,
    "engine.mutation_rate": 0,
    "islands.count": 12,
    "islands.interval": 5,
    "islands.emigrants": "random",  # so that the best must take over an island before it is likely to leave
    "budget.generations": "(${islands.count} + 4) * ${islands.interval}",
    "budget.stop_on_success": False,
    "repeats": 10,
}


class Takeover(Check):
    prediction = "The epochs until every island holds the best first program equal the most edges that it must cross."

    def grids(self) -> list[Grid]:
        topologies = ["ring", "two_way_ring", "torus", "star", "complete", "random_regular"]
        return [Grid({**_COPYING, "islands.topology": topologies})]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        return [_finding(sample, _spreads(sample), len(samples)) for sample in samples]

    def controls(self) -> list[Control]:
        def at_once(samples: list[RunSample]) -> list[Finding]:
            return [_finding(sample, _spreads(sample).assign(distance=1), len(samples)) for sample in samples]

        drifting = Grid(_COPYING, {"engine.selection": "uniform", "islands.emigrants": "random"})
        return [
            Control("one epoch is enough in any topology", at_once),
            Control("no selection within islands", self.findings, [drifting]),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        lines = broken(sample, _NO_VARIATION)
        return lines + ["engine.selection=uniform selects nothing"] * (sample.settings["engine.selection"] == "uniform")

    def notes(self, samples: list[RunSample]) -> list[str]:
        cut = sum(int(_spreads(sample)["is_cut"].sum()) for sample in samples)
        return [f"{cut:,} runs ended before the takeover; each counts as needing one more epoch."] * bool(cut)


def _finding(sample: RunSample, spreads: pd.DataFrame, among: int) -> Finding:
    name = sample.named("epochs to reach every island")
    finding = approximate_over_runs(name, spreads["distance"], spreads["epochs"], _TOLERANCE, among)
    # A run that was cut short gives only a lower bound, which can show that the spread is slow and nothing else.
    is_slow = finding.measured.low > finding.predicted + _TOLERANCE
    return replace(finding, verdict="inconclusive") if spreads["is_cut"].any() and not is_slow else finding


def _spreads(sample: RunSample) -> pd.DataFrame:
    """For each run, the distance from the islands that began with the best error, and the epochs that it took."""
    require_trees(sample)
    count = sample.settings["islands.count"]
    moves, rows = dict(list(sample["migrations"].groupby("run_id", observed=True))), []
    for run_id, generations in sample["generations"].groupby("run_id", observed=True):
        if run_id not in moves:
            raise InputError("this check needs migration in every run: see islands.count and islands.interval")
        errors = generations.pivot(index="generation", columns="island", values="best_error")
        holds = errors <= errors.iloc[0].min()
        edges = moves[run_id][["source", "destination"]].drop_duplicates().to_numpy().T
        graph = coo_array((np.ones(edges.shape[1]), tuple(edges)), shape=(count, count)).tocsr()
        origins = np.flatnonzero(holds.iloc[0])
        distance = csgraph.dijkstra(graph, indices=origins, min_only=True).max()
        if np.isinf(distance):
            raise InputError("this check needs a path to every island from every other; see islands.topology")
        reached = holds.cummax().all(axis=1)
        migrations = moves[run_id]["generation"].unique()
        epochs = (migrations < reached.idxmax()).sum() if reached.any() else len(migrations) + 1
        rows.append((distance, epochs, not reached.any()))
    return pd.DataFrame(rows, columns=["distance", "epochs", "is_cut"])
