"""Tables for people and for papers. A cell is text, a number, an `Estimate` or null; text always stays text."""

import csv
import math
import re
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.statistics.estimates import Estimate
from sgp.core.latex import latex_text

__all__ = ["number", "shown", "write_csv", "write_latex"]

_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_ROWS_ON_A_PAGE = 45
_LONGEST_UNWRAPPED = 50


def number(value: float, digits: int = 3) -> str:
    """Returns an integer in full, and any other number to so many significant digits or to the unit."""
    if isinstance(value, Integral):
        return f"{value:,}"
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞" if value > 0 else "-∞"
    if 10 ** (digits - 1) <= abs(value) < 1e7:
        return f"{value:,.0f}"
    text = f"{value:.{digits}g}" if value % 1 == 0 else f"{value:#.{digits}g}".rstrip(".")
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def counted(count: int, noun: str) -> str:
    """Returns text such as "1 run" or "2,000 runs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def parts(cell: Any) -> tuple[str, str]:
    """Returns the text of a cell's value, and of its interval if it has one."""
    if isinstance(cell, Estimate):
        if math.isnan(cell.low):
            return number(cell.value), ""
        # A narrow interval gets the digits that tell its ends apart.
        digits = next((n for n in (3, 4, 5) if number(cell.low, n) != number(cell.high, n)), 3)
        return number(cell.value, digits), f"[{number(cell.low, digits)}, {number(cell.high, digits)}]"
    if pd.isna(cell):
        return "–", ""
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no", ""
    return number(cell) if is_number(cell) else str(cell), ""


def shown(cell: Any) -> str:
    """Returns a cell as text, such as "0.500 [0.237, 0.763]"."""
    return " ".join(filter(None, parts(cell)))


def is_number(cell: Any) -> bool:
    """Whether a table's cell holds a number or an estimate."""
    return isinstance(cell, Estimate | Real) and not isinstance(cell, bool)


def numeric_columns(table: pd.DataFrame) -> list[bool]:
    """Returns whether each column holds only numbers and estimates."""
    return [all(map(is_number, column.dropna())) for _, column in table.items()]


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Writes a table as CSV. Numbers keep every digit, and an `Estimate` becomes three columns.

    Text that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    columns: dict[str, Any] = {}
    for name, column in table.items():
        cells = column.tolist()
        if any(isinstance(cell, Estimate) for cell in cells):
            estimates = [cell if isinstance(cell, Estimate) else Estimate(cell) for cell in cells]
            columns.update(zip([f"{name}", f"{name} low", f"{name} high"], zip(*estimates, strict=True), strict=True))
        else:
            columns[f"{name}"] = pd.Series([_inert(cell) for cell in cells], dtype=object)
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).rename(columns=_inert).to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)


def write_latex(table: pd.DataFrame, path: Path) -> None:
    """Writes a table as a `tabular` for booktabs and T1 fonts, or as a `longtable` if it would not fit on a page."""
    rows = [[_latex_cell(cell) for cell in row] for row in table.itertuples(index=False)]
    wraps = [any(len(shown(cell)) > _LONGEST_UNWRAPPED for cell in column) for _, column in table.items()]
    paragraph = f"p{{{0.45 / max(1, sum(wraps)):.2f}\\linewidth}}"
    kinds = zip(numeric_columns(table), wraps, strict=True)
    layout = "".join("r" if numeric else paragraph if wrapped else "l" for numeric, wrapped in kinds)
    is_long = len(rows) > _ROWS_ON_A_PAGE
    environment = "longtable" if is_long else "tabular"
    lines = [
        rf"\begin{{{environment}}}{{{layout}}}",
        r"\toprule",
        " & ".join(latex_text(str(name)) for name in table.columns) + r" \\",
        r"\midrule" + r"\endhead" * is_long,
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        rf"\end{{{environment}}}",
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _latex_cell(cell: Any) -> str:
    if not is_number(cell) or pd.isna(cell):
        return latex_text(shown(cell)).replace("–", "--")
    text = re.sub(r"e(-?\d+)", r"{\\cdot}10^{\1}", shown(cell)).replace("∞", r"\infty").replace("–", r"\mbox{--}")
    return "$" + re.sub(r",(?=\d)", "{,}", text).replace(" ", r"\;") + "$"


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell
