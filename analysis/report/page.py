"""The parts of a report, and how they become one HTML page beside files for a paper."""

import base64
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from analysis import figures, tables

_MOST_ROWS = 1000
_LONGEST_CELL = 1500


@dataclass
class ReportTable:
    """A table on the page, which is also written as CSV and LaTeX. A folded one opens on a click."""

    name: str  # of its files; never from users' text
    title: str
    caption: str
    rows: pd.DataFrame
    is_folded: bool = False
    code: tuple[str, ...] = ()  # the columns that hold formulas and the like


class Picture:
    """A figure on the page, which is also written as PDF. It is rendered at once, since images take far less memory."""

    def __init__(self, name: str, title: str, caption: str, figure: Figure) -> None:
        self.name, self.title, self.caption = name, title, caption
        self.svg, self.pdf = figures.render(figure, "svg", "pdf")
        self.percent_width = min(100, round(100 * figure.get_figwidth() / figures.WIDTH))


Parts = list[ReportTable | Picture]


@dataclass
class Section:
    """A heading with paragraphs, and then tables and pictures. `anchor` is its HTML id."""

    anchor: str
    title: str
    paragraphs: list[str] = field(default_factory=list)
    parts: Parts = field(default_factory=list)
    is_warning: bool = False


def write(folder: Path, title: str, facts: list[str], sections: list[Section]) -> None:
    """Writes index.html, figures/ and tables/ into an empty folder."""
    (folder / "figures").mkdir()
    for part in (part for section in sections for part in section.parts):
        if isinstance(part, Picture):
            (folder / "figures" / f"{part.name}.pdf").write_bytes(part.pdf)
        else:
            tables.write_csv(part.rows, folder / "tables" / f"{part.name}.csv")
            tables.write_latex(part.rows, folder / "tables" / f"{part.name}.tex")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda data: base64.b64encode(data).decode(), cells=_cells, numeric=tables.numeric_columns
    )
    page = environment.get_template("page.html")
    text = page.render(title=title, facts=facts, sections=sections, most_rows=_MOST_ROWS, longest_cell=_LONGEST_CELL)
    (folder / "index.html").write_text(text, encoding="utf-8", errors="replace")


def _cells(rows: pd.DataFrame) -> list[list[tuple[str, str]]]:
    return [[tables.parts(cell) for cell in row] for row in rows.head(_MOST_ROWS).itertuples(index=False)]
