"""A study's results, as a page with its files, as text and as plain data."""

import math
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.experiments import Arms
from analysis.figures import house_style
from analysis.report import overview, page
from analysis.report.folder import publish
from analysis.report.page import ReportTable
from analysis.statistics.estimates import Estimate
from analysis.studies.support.study import Study
from analysis.tables import shown
from sgp.errors import InputError
from sgp.record.frames import Record
from sgp.record.plans import Plan

_LINE = 110


class StudyResults:
    """The sections that a study makes of the record `out`, after one on any failed and missing runs."""

    def __init__(self, study: Study, out: Path, arms: Arms) -> None:
        plans = arms.plans.values()
        setups = {setup.setup_id: setup for plan in plans for setup in plan.setups}
        self._whole = Record(out, Plan(list(setups.values()), [factor for plan in plans for factor in plan.factors]))
        if self._whole.runs.empty:
            raise InputError(f"{out} holds no finished run of this study; see `sgp status`")
        self.failed = int(self._whole.missing["cause"].notna().sum())
        records = {arm: Record(out, plan) for arm, plan in arms.plans.items()}
        with house_style():
            own = study.sections({arm: record for arm, record in records.items() if len(record.runs)})
        self._sections = overview.gaps(self._whole) + own

    def write(self, folder: Path, title: str) -> None:
        """Writes index.html, figures/ and tables/, in place of the earlier ones."""
        facts = overview.facts(self._whole, self._whole.setups["problem"].nunique())
        with tempfile.TemporaryDirectory() as draft:
            page.write(Path(draft), title, facts, self._sections)
            publish(Path(draft), folder)

    def lines(self) -> Iterator[str]:
        for section in self._sections:
            tables = [part for part in section.parts if isinstance(part, ReportTable) and not part.is_folded]
            if tables or section.paragraphs:
                yield f"\n{section.title}\n{'=' * len(section.title)}"
            yield from (textwrap.fill(paragraph, _LINE) for paragraph in section.paragraphs)
            for table in tables:
                yield f"\n{table.title}\n{table.rows.astype(object).map(shown).to_string(index=False)}"
                yield from textwrap.wrap(table.caption, _LINE)

    def as_data(self) -> dict[str, Any]:
        tables = [part for section in self._sections for part in section.parts if isinstance(part, ReportTable)]
        return {
            "runs": {
                "finished": len(self._whole.runs),
                "failed": self.failed,
                "missing": len(self._whole.missing) - self.failed,
            },
            "tables": {
                table.name: [{key: _plain(cell) for key, cell in row.items()} for row in table.rows.to_dict("records")]
                for table in tables
            },
            "notes": [paragraph for section in self._sections for paragraph in section.paragraphs],
        }


def _plain(cell: Any) -> Any:
    """Returns a cell as JSON can hold it, with null for NaN and infinity."""
    if isinstance(cell, Estimate):
        return {key: _plain(float(value)) for key, value in cell._asdict().items()}
    return None if pd.isna(cell) or cell in (math.inf, -math.inf) else cell
