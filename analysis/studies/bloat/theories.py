"""Older accounts of bloat, and the growth of depth, measured on the runs without control."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.report.page import Parts, ReportTable, Section
from analysis.statistics.estimates import Estimate, mean
from analysis.studies.bloat.growth import KEYS, slopes
from analysis.studies.support.cases import Case
from analysis.verdicts import direction
from sgp.randomness import permutation, stream
from sgp.record.reader import scan

_BIRTHS = ["donor", "mutation", "parent_size", "parent_error", "proposed_size", "crossed_size", "error"]
_BROOD = ["run_id", "island", "generation"]
_TOLERANCES = {"replication accuracy": 0.01, "removal bias": 0.1}
_THEORIES = (
    "Over the crossovers that no mutation followed; a child is neutral if it has its root parent's error. Replication "
    "accuracy is the neutral share for parents above their generation's mean size, less that for the others. Removal "
    "bias is the nodes that a neutral child gains. Means over runs; each holds if its interval is above 0. Shuffling "
    "the children's errors within a generation leaves chance, and any link between a parent's size and "
    "its own error."
)
_SHAPE = (
    "Means over runs. The exponent is the slope of ln(mean size) on ln(generation) in the second half of a run. "
    "Published: Langdon (1999), Size Fair and Homologous Tree Crossovers, for subtree crossover with other settings."
)


def section(out: Path, cases: list[Case]) -> Section:
    """The study's section on the theories of bloat."""
    run_ids = [run_id for case in cases for run_id in case.baseline["run_id"]]
    real, shuffled = _effects(out, run_ids)
    depth_slopes, theories, shapes = slopes(_mean_depths(out, run_ids)), [], []
    for case in cases:
        own = case.baseline["run_id"]
        for theory, tolerance in _TOLERANCES.items():
            found, control = (_mean(effects[theory].reindex(own)) for effects in (real, shuffled))
            verdicts = [direction(theory, "above", effect, tolerance).verdict for effect in (found, control)]
            theories.append((case.label, theory, found, verdicts[0], control, verdicts[1]))
        shapes += [
            (case.label, "levels of depth a generation", _mean(depth_slopes.reindex(own)), "about 1"),
            (case.label, "exponent of size", _mean(case.baseline["exponent"]), "below 2"),
        ]
    columns = ["Problem", "Theory", "Measured", "Verdict", "Shuffled", "Verdict if shuffled"]
    shape = pd.DataFrame(shapes, columns=["Problem", "Quantity", "Measured", "Published"])
    parts: Parts = [
        ReportTable("theories", "Neutral crossovers", _THEORIES, pd.DataFrame(theories, columns=columns)),
        ReportTable("shape", "Depth and size", _SHAPE, shape),
    ]
    return Section("theories", "Without control", parts=parts)


def neutral_sums(births: pd.DataFrame) -> pd.DataFrame:
    """By run, the sums behind both measures. Parents are compared within a generation, since sizes grow with time."""
    keys = [births[key] for key in _BROOD]
    is_neutral = (births["error"] == births["parent_error"]) & np.isfinite(births["error"])
    is_large = births["parent_size"] > births["parent_size"].groupby(keys).transform("mean")
    large, small = (is_neutral.astype(float).where(side).groupby(keys).mean() for side in (is_large, ~is_large))
    gains = (births["crossed_size"] - births["parent_size"]).where(is_neutral).groupby(births["run_id"])
    gaps = (large - small).groupby("run_id")
    return pd.DataFrame({"gap": gaps.sum(), "broods": gaps.count(), "gain": gains.sum(), "neutral": gains.count()})


def with_errors_shuffled(births: pd.DataFrame) -> pd.DataFrame:
    """Shuffles errors within each island's generation, each by its own stream, whichever file of the record has it."""
    errors = births["error"].to_numpy(copy=True)
    for brood, rows in births.groupby(_BROOD).indices.items():
        errors[rows] = errors[rows[permutation(stream("shuffle", *brood), len(rows))]]
    return births.assign(error=errors)


def _effects(out: Path, run_ids: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns both measures by run: first for the children's own errors, and then for shuffled ones."""
    real, shuffled = [], []
    for segment in scan(out, "births", [*_BROOD, *_BIRTHS], run_ids):
        births = segment.to_pandas()
        fits = births["crossed_size"] == births["proposed_size"]
        births = births[births["donor"].notna() & births["mutation"].isna() & fits]
        real.append(neutral_sums(births))
        shuffled.append(neutral_sums(with_errors_shuffled(births)))
    return _ratios(real), _ratios(shuffled)


def _ratios(parts: list[pd.DataFrame]) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=list(_TOLERANCES))
    sums = pd.concat(parts).groupby("run_id").sum()
    ratios = sums["gap"] / sums["broods"], sums["gain"] / sums["neutral"]
    return pd.DataFrame(dict(zip(_TOLERANCES, ratios, strict=True)))


def _mean_depths(out: Path, run_ids: list[str]) -> pd.Series:
    segments = scan(out, "individuals", [*KEYS, "depth"], run_ids)
    parts = [segment.to_pandas().groupby(KEYS)["depth"].agg(["sum", "size"]) for segment in segments]
    if not parts:
        return pd.Series(index=pd.MultiIndex.from_tuples([], names=KEYS), dtype=float)
    sums = pd.concat(parts).groupby(KEYS).sum()
    return sums["sum"] / sums["size"]


def _mean(values: pd.Series) -> Estimate:
    return mean(values.dropna()) if values.notna().any() else Estimate(np.nan)
