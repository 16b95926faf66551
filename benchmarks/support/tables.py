"""Markdown tables."""

import math
from collections.abc import Mapping, Sequence


def show(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    """Prints a table, with the first row's keys as its headings."""
    headings = list(rows[0])
    lines = [headings, ["---"] * len(headings), *([_cell(row.get(key, "")) for key in headings] for row in rows)]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def number(value: float) -> str:
    """Returns a value to three significant digits."""
    for size, suffix in ((1e12, " T"), (1e9, " G"), (1e6, " M")):
        if size <= abs(value) < math.inf:
            return number(value / size) + suffix
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 100 else f"{value:#.3g}"


def times(ratio: float) -> str:
    return f"{number(ratio)}x"


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "**no**"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, tuple):
        return " / ".join(map(_cell, value))
    return number(value) if isinstance(value, float) else str(value)
