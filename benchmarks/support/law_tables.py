"""The tables of the benchmark `laws`, from its finished runs."""

from pathlib import Path
from statistics import mean, median

import pandas as pd

from benchmarks.support.tables import show
from benchmarks.support.trials import Row, grouped

_VARIANT = ("laws", "side", "units", "noise", "role")


def show_laws(rows: list[Row], suites: Path | None) -> None:
    """Prints the shares of exact formulas, those published for the same laws, and the misses."""
    rows = [row | {"laws": _laws_of(row)} for row in rows]
    summaries = [_heading(runs[0]) | _summary(runs) for runs in grouped(rows, *_VARIANT).values()]
    title = f"Exact formulas, with {rows[0]['settings']}."
    show(f"{title} An unproved one equals the law at every test row, but SymPy did not show it.", summaries)
    if suites and (compared := _beside_published(rows, pd.read_csv(suites / "formulas_published.csv"))):
        show("Published shares on the same formulas, without units. Those runs took hours.", compared)
    misses = [
        _heading(runs[0]) | {"Missed": ", ".join(_miss(run) for run in runs)}
        for runs in grouped((row for row in rows if row["verdict"] != "exact"), *_VARIANT).values()
    ]
    if misses:
        show("The misses. The file of --results has their formulas.", misses)


def _laws_of(row: Row) -> str:
    return "textbook" if row["suite"] == "textbook" else "Feynman" if row["units"] == "yes" else "Feynman and Strogatz"


def _heading(row: Row) -> Row:
    side = row["side"] + " with units" * (row["units"] == "yes")
    return {"Laws": row["laws"], "Side": side, "Noise": f"{row['noise']:g}", "Part": row["role"]}


def _share(runs: list[Row]) -> float:
    return mean(run["verdict"] == "exact" for run in runs)


def _summary(runs: list[Row]) -> Row:
    verdicts = [run["verdict"] for run in runs]
    return {
        "Exact": f"{verdicts.count('exact')} of {len(runs)}",
        "Share": f"{_share(runs):.0%}",
        "Unproved": verdicts.count("unproved"),
        "Median size": f"{median(run['size'] for run in runs):g}",
        "Median s": median(run["seconds"] for run in runs),
        "Longest s": max(run["seconds"] for run in runs),
        "Mean CPU s": mean(run["cpu_seconds"] for run in runs),
    }


def _beside_published(rows: list[Row], published: pd.DataFrame) -> list[Row]:
    """A method's share is blank at a noise for which it has no runs."""
    own = (row for row in rows if (row["side"], row["units"]) == ("sgp", "no") and row["suite"] != "textbook")
    table = []
    for (noise, role), runs in grouped(own, "noise", "role").items():
        same = published[(published["noise"] == noise) & published["name"].isin([run["name"] for run in runs])]
        shares = same.groupby("algorithm")["exact"].mean()
        cells = {name: f"{shares[name]:.0%}" if name in shares else "" for name in published["algorithm"].unique()}
        table.append({"Noise": f"{noise:g}", "Part": role, "sgp": f"{_share(runs):.0%}"} | cells)
    return table


def _miss(run: Row) -> str:
    return run["name"].removeprefix(f"{run['suite']}_") + " (unproved)" * (run["verdict"] == "unproved")
