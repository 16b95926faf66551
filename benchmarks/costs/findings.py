"""The tables of the benchmark, each with the worst first."""

from collections import defaultdict

from benchmarks.costs.capping import REFUSED
from benchmarks.costs.series import CostSeries
from benchmarks.support.tables import number, show, times

STEEP = 1.3  # no job here grows faster than its axis; sorting and leaving the caches add up to about 0.3
_LARGEST = 12


def show_distances(title: str, everything: list[CostSeries]) -> None:
    by_name: dict[str, list[CostSeries]] = defaultdict(list)
    for series in everything:
        by_name[series.name].append(series)
    axes = list(dict.fromkeys(series.axis for series in everything))
    worst = {name: max(max(each.distances().values(), default=0) for each in own) for name, own in by_name.items()}
    rows: list[dict[str, object]] = [
        {
            "Subject": name,
            "Against": next((each.reference.name for each in by_name[name] if each.reference), ""),
            **dict.fromkeys(axes, ""),
            **{each.axis: _worst_distance(each) for each in by_name[name]},
        }
        for name in sorted(worst, key=lambda name: -worst[name])
        if worst[name]
    ]
    _show_any(f"{title}: the largest multiple of the reference's time along each axis, and where.", rows)


def show_growth(everything: list[CostSeries]) -> None:
    rows: list[dict[str, object]] = []
    for series in sorted(everything, key=CostSeries.growth, reverse=True):
        exponent, phase = series.growth()
        if exponent > STEEP:
            last = dict(list(series.costs.items())[-2:])
            seconds = tuple(cost.phases[phase] for cost in last.values())
            rows.append({**_named(series), "Phase": phase, "Sizes": tuple(last), "s": seconds, "Exponent": exponent})
    _show_any(f"Growing faster than the job: exponents over {STEEP}, of {len(everything):,} series.", rows)


def show_memory(everything: list[CostSeries]) -> None:
    peaks = [(cost.peak, size, series) for series in everything for size, cost in series.costs.items()]
    rows: list[dict[str, object]] = []
    for peak, size, series in sorted(peaks, key=lambda each: -each[0])[:_LARGEST]:
        theirs = series.reference.costs.get(size) if series.reference else None
        rows.append(
            {**_named(series), "Size": size, "MB": peak / 1e6, "Reference": theirs.peak / 1e6 if theirs else ""}
        )
    _show_any("The largest peaks of memory, beyond the process as it was before the case.", rows)


def show_endings(everything: list[CostSeries]) -> None:
    """An axis whose problem does not suit a subject is left out, unless none suits it."""
    timed = {series.name for series in everything if series.costs}
    rows: list[dict[str, object]] = [
        {**_named(series), "Size": series.ending[0], "Why": series.ending[1]}
        for series in everything
        if series.ending and (series.costs or series.name not in timed or not series.ending[1].startswith(REFUSED))
    ]
    _show_any("Where a series ends early.", rows)


def show_all(everything: list[CostSeries], title: str = "Every measurement.") -> None:
    rows: list[dict[str, object]] = [
        {
            **_named(series),
            "Size": size,
            "Phases, ms": ", ".join(f"{phase} {number(1000 * seconds)}" for phase, seconds in cost.phases.items()),
            "Nodes": cost.nodes or "",
            "Multiple": series.distances().get(size, ""),
            "MB": cost.peak / 1e6,
        }
        for series in everything
        for size, cost in series.costs.items()
    ]
    _show_any(title, rows)


def _named(series: CostSeries) -> dict[str, object]:
    return {"Subject": series.name, "Axis": series.axis}


def _worst_distance(series: CostSeries) -> str:
    distances = series.distances()
    size = max(distances, key=lambda size: distances[size], default=None)
    return "" if size is None else f"{times(distances[size])} at {size:,}"


def _show_any(title: str, rows: list[dict[str, object]]) -> None:
    if rows:
        show(title, rows)
    else:
        print(f"\n{title} None.", flush=True)
