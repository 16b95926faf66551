"""The tables of the accuracy benchmark, from its finished runs."""

from itertools import product
from statistics import median

from analysis.statistics import estimates
from benchmarks.support.tables import show
from benchmarks.support.trials import Row, grouped

_LARGEST_LOSS = 0.01
_TABLES_TO_MATCH = 4


def show_tables(rows: list[Row]) -> None:
    groups = grouped(rows, "case", "budget", "side")
    summaries = [
        {"Table": case, "Budget, s": budget, "Side": side, **_summary(runs)}
        for (case, budget, side), runs in groups.items()
    ]
    show("Real tables. Figures are medians over seeds, and the size is of a plain formula.", summaries)
    cases, budgets = (sorted({row[key] for row in rows}) for key in ("case", "budget"))
    comparisons = []
    for case, budget in product(cases, budgets):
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
    for case in cases if len(budgets) > 1 else []:
        if pairs := _pairs(groups, (case, budgets[0], "sgp"), (case, budgets[-1], "operon")):
            own, peers = map(median, zip(*pairs, strict=True))
            races.append({"Table": case, "sgp": f"{own:.4f}", "pyoperon": f"{peers:.4f}", "Matched": own >= peers})
    if races:
        title = f"Median test R², ours at {budgets[0]} s and pyoperon's at {budgets[-1]} s."
        show(f"{title} The target is to match it on {_TABLES_TO_MATCH} tables.", races)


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
