"""The tables of the accuracy benchmark, from its finished runs."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

from analysis.statistics import estimates
from benchmarks.support import feynman
from benchmarks.support.exactness import is_exact
from benchmarks.support.tables import show, times
from benchmarks.support.trials import TABLES, AccuracyTrial
from sgp.record.plans import digest

Row = dict[str, Any]
_LARGEST_LOSS = 0.01
_TABLES_TO_MATCH, _EXACT_RATIO = 4, 2


def show_tables(rows: list[Row]) -> None:
    groups = _grouped(rows, "case", "budget", "side")
    summaries = [
        {"Table": case, "Budget, s": budget, "Side": side, **_summary(runs)}
        for (case, budget, side), runs in groups.items()
    ]
    show("Real tables. Figures are medians over seeds, and the size is of a plain formula.", summaries)
    budgets, comparisons = sorted({row["budget"] for row in rows}), []
    for case, budget in product(TABLES, budgets):
        if pairs := _pairs(groups, (case, budget, "sgp"), (case, budget, "operon")):
            gain = estimates.mean([own - peers for own, peers in pairs])
            interval = f"{gain.value:+.4f} [{gain.low:+.4f}, {gain.high:+.4f}]"
            typical = estimates.median([own - peers for own, peers in pairs])
            comparisons.append(
                {"Table": case, "Budget, s": budget, "Seeds": len(pairs), "Mean gain": interval}
                | {"Median gain": f"{typical.value:+.4f} [{typical.low:+.4f}, {typical.high:+.4f}]"}
                | {f"Mean rules out a loss of {_LARGEST_LOSS}": gain.low > -_LARGEST_LOSS}
                | {"Median does": typical.low > -_LARGEST_LOSS}
            )
    if comparisons:
        show("At equal time: our test R² less pyoperon's on the same split, with 95% intervals.", comparisons)
    races: list[Row] = []
    for case in TABLES if len(budgets) > 1 else []:
        if pairs := _pairs(groups, (case, budgets[0], "sgp"), (case, budgets[-1], "operon")):
            own, peers = map(median, zip(*pairs, strict=True))
            races.append({"Table": case, "sgp": f"{own:.4f}", "pyoperon": f"{peers:.4f}", "Matched": own >= peers})
    if races:
        title = f"Median test R², ours at {budgets[0]} s and pyoperon's at {budgets[-1]} s."
        show(f"{title} The target is to match it on {_TABLES_TO_MATCH} tables.", races)


def show_formulas(rows: list[Row], folder: Path) -> None:
    rows = [row | {"exact": verdict} for row, verdict in zip(rows, _verdicts(rows, folder), strict=True)]
    rows = [row | {"half": "held out" if row["case"] in feynman.HELD_OUT else "tuning"} for row in rows]
    summaries = []
    for (suite, half, budget, side), runs in _grouped(rows, "suite", "half", "budget", "side").items():
        counts = {"Exact": _found(runs), "Undecided": sum(run["exact"] is None for run in runs)}
        summaries.append({"Data": suite, "Half": half, "Budget, s": budget, "Side": side, **_summary(runs), **counts})
    show("Formulas. Undecided ones are those on which SymPy ran out of time.", summaries)
    by_law = [
        {"Formula": case + " (held out)" * (case in feynman.HELD_OUT)}
        | {
            f"{suite}, {budget} s, {side}": f"{_found(own)} of {len(own)}"
            for (suite, budget, side), own in _grouped(runs, "suite", "budget", "side").items()
        }
        for case in feynman.LAWS
        if (runs := [row for row in rows if row["case"] == case])
    ]
    show("Exact formulas found.", by_law)
    both = [
        runs
        for runs in _grouped(rows, *AccuracyTrial._fields[1:]).values()
        if {"sgp", "operon"} <= {run["side"] for run in runs}
    ]
    ratios = []
    for (half, budget), runs in _grouped((run for pair in both for run in pair), "half", "budget").items():
        own, peers = (_found(run for run in runs if run["side"] == side) for side in ("sgp", "operon"))
        ratio = {"Ratio": times(own / peers) if peers else "", "Met": own >= max(1, _EXACT_RATIO * peers)}
        ratios.append({"Half": half, "Budget, s": budget, "sgp": own, "pyoperon": peers, **ratio})
    if ratios:
        show(f"Exact formulas in the runs that both sides made. The target is {_EXACT_RATIO}x.", ratios)


def _grouped(rows: Iterable[Row], *keys: str) -> dict[tuple, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return dict(sorted(groups.items()))


def _pairs(groups: dict[tuple, list[Row]], own: tuple, peers: tuple) -> list[tuple[float, float]]:
    first, second = ({run["seed"]: run["r2"] for run in groups.get(key, [])} for key in (own, peers))
    return [(first[seed], second[seed]) for seed in first if seed in second]


def _summary(runs: list[Row]) -> Row:
    typical = {key: float(median(run[key] for run in runs)) for key in ("r2", "size", "own_size", "seconds")}
    return {
        "Runs": len(runs),
        "Test R²": f"{typical['r2']:.4f}",
        "Worst": f"{min(run['r2'] for run in runs):.4g}",
        "Size": f"{typical['size']:g}",
        "Own count": f"{typical['own_size']:g}",
        "Took, s": typical["seconds"],
        "Least share of a core": f"{min(run['cpu_seconds'] / run['seconds'] for run in runs):.0%}",
    }


def _found(runs: Iterable[Row]) -> int:
    return sum(bool(run["exact"]) for run in runs)


def _verdicts(rows: list[Row], folder: Path) -> list[bool | None]:
    """Kept beside the results, since SymPy is slow."""
    path, keys = folder / "exact.jsonl", [digest(row["case"], row["formula"]) for row in rows]
    known = dict(map(json.loads, path.read_text().splitlines())) if path.exists() else {}
    with path.open("a", buffering=1) as file:
        for key, row in zip(keys, rows, strict=True):
            if key not in known:
                known[key] = is_exact(row["formula"], feynman.LAWS[row["case"]])
                file.write(json.dumps([key, known[key]]) + "\n")
    return [known[key] for key in keys]
