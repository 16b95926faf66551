"""Puts the report together."""

from collections.abc import Sequence
from pathlib import Path

from analysis.checks.support.in_records import supported_by
from analysis.checks.support.saved_outcome import SavedOutcome
from analysis.figures import house_style
from analysis.report import (
    answer,
    check_sections,
    coevolution,
    distributions,
    grids,
    migration,
    objectives,
    overall,
    overview,
    page,
    paper_tables,
    representations,
    scaling,
    semantics,
    swept_settings,
    trajectories,
)
from analysis.report.curves import Curves
from analysis.report.design import Design
from analysis.report.model_fit import ModelFits
from analysis.report.page import Section
from analysis.report.problems import FEATURED, ProblemSection
from analysis.report.standings import MEASURES, Standings
from sgp.errors import InputError, unknown
from sgp.record.frames import Record

# A problem's section takes seconds to draw, and a large record needs that time for reading.
DETAILED_PROBLEMS, _DETAILED_IF_LARGE, _LARGE_RECORD = 12, 3, 20_000


def write_report(
    record: Record,
    folder: Path,
    rank_by: str | None = None,
    problems: int | None = None,
    size: str | None = None,
    where: Sequence[str] = (),
    names: Sequence[Sequence[str]] = (),
    baseline: str | None = None,
    checks: Sequence[SavedOutcome] = (),
) -> list[str]:
    """Writes index.html, figures/ and tables/ into an empty folder, and returns the lines for the terminal.

    `checks` are shown beside those that the record supports. The other choices are the options of `sgp report`; the
    record has been filtered by `where`.
    """
    if rank_by is not None and rank_by not in MEASURES:
        raise unknown("--rank-by", rank_by, MEASURES)
    if problems is not None and problems < 1:
        raise InputError(f"--problems {problems} is refused: it should be at least 1")
    sections, every = overview.gaps(record), []
    if not record.runs.empty:
        design = Design(record, names, baseline)
        contests = coevolution.contests(design)
        every = [
            Standings(problem, rank_by, design.baseline_of(problem), not contests.isdisjoint(problem.settings.index))
            for problem in design.problems
        ]
        if rank_by and not any(standings.has(rank_by) for standings in every):
            raise InputError(f"no run in {record.out} has a {rank_by}; leave out --rank-by")
        count = problems or (_DETAILED_IF_LARGE if len(record.runs) > _LARGE_RECORD else DETAILED_PROBLEMS)
        with house_style():
            sections += _sections(design, every, every[:count], size, checks)
    facts = overview.facts(record, len(every)) + [f"only runs with {text}" for text in where]
    page.write(folder, record.out.resolve().name, facts, sections)
    return [line for section in sections if section.anchor == "answer" for line in section.paragraphs]


def _sections(
    design: Design, every: list[Standings], detailed: list[Standings], size: str | None, checks: Sequence[SavedOutcome]
) -> list[Section]:
    record = design.record
    newest = max(standings.problem.version for standings in every)
    compared = [
        each for each in every if len(each.table) > 1 and each.can_have_winner and each.problem.version == newest
    ]
    curves, fits = _curves_and_fits(design, detailed)
    growth = [] if size is None else [scaling.section(design, size)]
    ranking, effects = overall.sections(design, compared), swept_settings.sections(design, compared)
    outcomes = [*checks, *supported_by(record, [one.name for one in checks])]
    islands, on_islands = migration.islands(design, every)
    first = [line for section in growth for line in section.paragraphs] + [each.paragraphs[0] for each in ranking]
    # With one setting, the comparison of its values has already answered whether it matters.
    last = [each.paragraphs[0] for each in effects if len(design.factors) > 1] + on_islands
    return [
        answer.section(design, every, fits, first, last),
        *growth,
        *overview.summary(design, every, len(detailed)),
        *paper_tables.sections(design, compared),
        *ranking,
        *effects,
        *(ProblemSection(design, standings, place).build(curves, fits) for place, standings in enumerate(detailed, 1)),
        *trajectories.sections(design, detailed),
        *objectives.sections(design),
        *coevolution.sections(design),
        *islands,
        *representations.sections(design),
        *distributions.sections(design),
        *grids.sections(design),
        *semantics.sections(design),
        *check_sections.sections(outcomes),
        *overview.appendix(design, every),
    ]


def _curves_and_fits(design: Design, detailed: list[Standings]) -> tuple[Curves, ModelFits]:
    """Reads the record once for all the problems' sections."""
    out, runs = design.record.out, design.record.runs
    featured = [(standings, key) for standings in detailed for key in standings.table.index[:FEATURED]]
    runs = runs[runs["setup_id"].isin([key for _, key in featured])]
    curves = Curves(out, runs, runs["setup_id"].map(design.islands).to_numpy(int))
    best_runs = [standings.best_run(key)["run_id"] for standings, key in featured]
    return curves, ModelFits(out, best_runs, [each.best_run(each.table.index[0])["run_id"] for each in detailed])
