"""Geometric operators put each child between its parents or near its parent, which bounds its error."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.checks.support.check import Check, Control
from analysis.checks.support.samples import RunSample
from analysis.experiments import Grid
from analysis.figures import label
from analysis.verdicts import Finding, never
from sgp.errors import InputError

_ROUNDING = 1e-9
_NORMS = [1.0, 2.0, math.inf]
# By the norm of the segment: the most that a child's error can be over the worse parent's, in each norm.
_ERROR_RATIOS = {1.0: [2, math.sqrt(2), 1], 2.0: [1, 1, 1]}
_DISTANCES = ["to_parent", "to_donor", "between_parents", "parent_error", "donor_error", "error"]
_BREEDING = {
    "engine.population": 100,
    "engine.crossover_rate": 0.9,
    "budget.generations": 10,
    "budget.stop_on_success": False,
    "repeats": 5,
}
_PROBE = {"probes": ["geometry"]}
_MOST_DOTS = 300


class Geometry(Check):
    prediction = (
        "Every crossover has d(a, child) + d(child, b) = d(a, b), and an error of at most the worse parent's times "
        "1 on a Euclidean segment, or times 2, √2 and 1 in L1, L2 and L∞ on a Manhattan or Hamming one. "
        "Every mutation stays within its radius, which bounds its change of error."
    )

    def grids(self) -> list[Grid]:
        gsgp = {**_BREEDING, "engine": "gsgp"}
        return [
            Grid({**gsgp, "problem": ["multiplexer", "classifier", "polynomial"]}, _PROBE),
            Grid({**gsgp, "problem": "sextic", "engine.variant": ["euclidean", "manhattan", "bounded"]}, _PROBE),
        ]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        if not (findings := [finding for one in samples for finding in (*_crossovers(one), *_mutations(one))]):
            raise InputError("this check needs children of engine=gsgp or engine=tree; see budget.generations")
        return findings

    def controls(self) -> list[Control]:
        def of_trees(samples: list[RunSample]) -> list[Finding]:
            return [finding for one in samples if one.settings["engine"] == "tree" for finding in _crossovers(one)]

        # With gsgp in the sweep, settings that only it has are not refused.
        trees = Grid({**_BREEDING, "problem": ["multiplexer", "sextic"]}, {**_PROBE, "engine": ["tree", "gsgp"]})
        return [Control("subtree crossover", of_trees, [trees])]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        return ["engine=tree has no geometric operators"] * (sample.settings["engine"] == "tree")

    def notes(self, samples: list[RunSample]) -> list[str]:
        lines = []
        for sample in samples:
            crossed, mutated = _births(sample, "crossover"), _births(sample, "mutation")
            if len(crossed):
                clones = (np.minimum(crossed["to_parent"][1.0], crossed["to_donor"][1.0]) == 0).mean()
                lines.append(f"{_name(sample)}: {clones:.0%} of crossovers have the outputs of a parent.")
            if len(mutated) and not _ball(sample):
                lines.append(f"{_name(sample)}: mutation has no set radius, so each child's own distance is taken.")
            if left_out := len(sample["geometry"]) // len(_NORMS) - len(crossed) - len(mutated):
                lines.append(f"{_name(sample)}: {left_out:,} children of parents without finite outputs are left out.")
        return lines

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        segment, errors = figure.subplots(1, 2)
        for sample in samples:
            births, norm = _births(sample, "crossover"), _segment_norm(sample)
            if len(births):
                births = births.xs(norm, axis=1, level=1).query("between_parents > 1e-6").head(_MOST_DOTS)
                apart, worse = births["between_parents"], births[["parent_error", "donor_error"]].max(axis=1)
                along = births["to_parent"] / apart
                segment.plot(along, births["to_donor"] / apart, ".", markersize=3, label=label(_name(sample)))
                errors.plot(along, births["error"] / worse, ".", markersize=3)
        segment.set(title="Crossover: the segment is x + y = 1", ylabel="distance to the second parent")
        errors.set(title="Its error over the worse parent's")
        figure.supxlabel("distance to the first parent, as a share of the distance between the parents", size="medium")
        if segment.lines:
            segment.legend()


def _variant(sample: RunSample) -> str | None:
    return None if sample.has_finite_values else sample.settings.get("engine.variant")


def _name(sample: RunSample) -> str:
    others = sample.factors_besides("problem=", "engine=", "engine.variant=")
    return " ".join(dict.fromkeys(filter(None, [sample.settings["problem"], _variant(sample), *others])))


def _segment_norm(sample: RunSample) -> float:
    """The Manhattan segment holds the Euclidean one, so it is the more lenient for other operators."""
    return 2.0 if _variant(sample) in ("euclidean", "polynomial") else 1.0


def _ball(sample: RunSample) -> tuple[float, float] | None:
    """The norm and radius of mutation, where the settings give one."""
    settings = sample.settings
    if _variant(sample) == "bounded":
        return math.inf, settings["engine.step"]
    if _variant(sample) == "polynomial" and settings["problem"] == "polynomial":  # whose inputs lie in [-1, 1]
        return math.inf, 2 * settings["engine.step"] * (settings["engine.degree"] + 1)
    if not sample.has_finite_values or settings.get("problem.rows") or settings["engine"] != "gsgp":
        return None
    if settings["engine.block"] == "point":
        return 1.0, 1.0
    if settings["engine.block"] == "multiple_size" or not (variables := settings["engine.block_variables"]):
        return None
    return 1.0, sample.runs["train_rows"].iloc[0] / settings.get("problem.values", 2) ** variables


def _births(sample: RunSample, operator: str) -> pd.DataFrame:
    """A row for each child of finite parents, and a column for each distance and norm."""
    if sample.settings["islands.engines"]:
        raise InputError("this check needs the same operators on every island, so islands.engines cannot be set")
    rows = sample["geometry"]
    rows = rows[rows["operator"] == operator]
    births = rows.pivot(index=["run_id", "island", "generation", "child"], columns="norm", values=_DISTANCES)
    return births[~np.isinf(births[["parent_error", "donor_error"]]).any(axis=1)] if len(births) else births


def _beyond(values: pd.DataFrame | pd.Series, limits: object, births: pd.DataFrame) -> int:
    """Rounding is relative to the outputs, for whose size the parents' errors stand."""
    slack = _ROUNDING * (1 + births[["parent_error", "donor_error"]].max(axis=1))
    return int((~pd.DataFrame(values - limits).le(slack, axis=0)).any(axis=1).sum())


def _crossovers(sample: RunSample) -> list[Finding]:
    births, norm = _births(sample, "crossover"), _segment_norm(sample)
    if births.empty:
        return []
    way = births["to_parent"][norm] + births["to_donor"][norm]
    limits = np.maximum(births["parent_error"], births["donor_error"]) * pd.Series(_ERROR_RATIOS[norm], _NORMS)
    among, name = f"crossovers, of {len(births):,},", _name(sample)
    return [
        never(f"{among} off the L{norm:g} segment ({name})", _beyond(way, births["between_parents"][norm], births)),
        never(f"{among} beyond a bound on the error ({name})", _beyond(births["error"], limits, births)),
    ]


def _mutations(sample: RunSample) -> list[Finding]:
    births, ball = _births(sample, "mutation"), _ball(sample)
    if births.empty:
        return []
    among, name, findings = f"mutations, of {len(births):,},", _name(sample), []
    if ball:
        norm, radius = ball
        quantity = f"{among} outside the L{norm:g} ball of radius {radius:.3g} ({name})".replace("Linf", "L∞")
        findings.append(never(quantity, _beyond(births["to_parent"][norm], radius, births)))
    else:
        norm, radius = 1.0, births["to_parent"][1.0]
    rows = sample.runs["train_rows"].iloc[0]
    limits = {other: radius * rows ** max(0, 1 / other - 1 / norm) for other in _NORMS}
    beyond = _beyond((births["error"] - births["parent_error"]).abs(), pd.DataFrame(limits, births.index), births)
    return [*findings, never(f"{among} beyond a bound on the change of error ({name})", beyond)]
