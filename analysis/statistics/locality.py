"""Sums up the probe `locality`, which compares each child with its parent."""

import pandas as pd

__all__ = ["shares", "totals"]

NEAR = 3  # edits, which is what it takes to change a leaf into a function of two


def totals(births: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Returns counts for each group of rows, which add up over segments. Children of invalid parents are left out."""
    births = births[births["parent_size"].notna()]
    distance, is_changed = births["distance"], births["distance"] != 0
    counts = {
        "births": 1,
        "invalid": births["size"].isna(),
        "measured": distance.notna(),
        "identical": ~is_changed,
        "near": is_changed & (distance <= NEAR),
        "edits": distance.fillna(0),
        "judged": births["neutral"].notna(),
        "neutral": births["neutral"].eq(True),
    }
    return births[by].assign(**counts).groupby(by, observed=True, sort=False).sum()


def shares(summed: pd.DataFrame) -> pd.DataFrame:
    """Returns a table for people, from what `totals` counted."""
    changed = summed["measured"] - summed["identical"]
    return pd.DataFrame(
        {
            "Births": summed["births"],
            "Invalid (%)": 100 * summed["invalid"] / summed["births"],
            "Same program (%)": 100 * summed["identical"] / summed["measured"],
            "Same outputs (%)": 100 * summed["neutral"] / summed["judged"],
            "Edits in a change": summed["edits"] / changed,
            f"Changes of 1 to {NEAR} edits (%)": 100 * summed["near"] / changed,
        }
    )
