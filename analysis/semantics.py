"""Shares and diversities from the rows of the probe `semantics`."""

import numpy as np
import pandas as pd

COUNTS = ["crossovers", "clones", "unchanged", "geometric", "geometric_clones", "fixed_contexts"]
COUNTS += ["mutations", "unchanged_mutants"]


def shares(rows: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    """Returns each kind of child's share in each group of rows. It is null where nothing was counted."""
    sums = rows.groupby(by, observed=True, sort=False)[COUNTS].sum(min_count=1).astype(float)
    crossovers, others = sums["crossovers"], sums["crossovers"] - sums["clones"]
    return pd.DataFrame(
        {
            "clones": sums["clones"] / crossovers,
            "unchanged": sums["unchanged"] / crossovers,
            "geometric": sums["geometric"] / crossovers,
            "geometric without clones": (sums["geometric"] - sums["geometric_clones"]) / others,
            "fixed contexts": sums["fixed_contexts"] / crossovers,
            "unchanged mutants": sums["unchanged_mutants"] / sums["mutations"],
        }
    )


def between_islands(rows: pd.DataFrame) -> pd.Series:
    """By run and generation: the root mean square distance of the islands' centres from their mean."""

    def spread(centres: pd.Series) -> float:
        if len(known := centres.dropna()) < 2:
            return np.nan
        with np.errstate(all="ignore"):
            return float(np.sqrt(np.frombuffer(b"".join(known), "<f8").reshape(len(known), -1).var(axis=0).mean()))

    return rows.groupby(["run_id", "generation"], observed=True)["centre"].apply(spread).astype(float)
