"""The section on how hitting times grow with a size."""

import math

import pandas as pd

from analysis.figures import COLOURS
from analysis.report import size_plots
from analysis.report.design import Design
from analysis.report.page import Parts, Picture, ReportTable, Section
from analysis.report.series import SizeSeries, series_of
from analysis.statistics.estimates import Estimate
from analysis.statistics.scaling import TEST_LEVEL
from analysis.tables import counted, shown

_FEATURED = len(COLOURS)


def section(design: Design, key: str) -> Section:
    """Returns the section for the setting `key` as the size."""
    every = series_of(design, key)
    featured, has_tests = every[:_FEATURED], any(series.runs["test_error"].notna().any() for series in every)
    paragraphs = [_finding(series) for series in featured]
    if len(every) > _FEATURED:
        paragraphs.append(f"These are the first {_FEATURED} of {len(every):,} series; the tables have all.")
    if along := dict.fromkeys(name for series in every for name in series.along):
        paragraphs.append(f"These change along with {key}: {', '.join(along)}.")
    if left_out := len(design.record.runs) - sum(len(series.runs) for series in every):
        paragraphs.append(f"Left out for having no {key}: {counted(left_out, 'run')}.")
    times = (
        "Dots are successes (up to 100 a size), and triangles are censored runs, which would have needed more. "
        "Solid lines join the medians, and dashed lines are the fitted powers. Stuck runs are left out."
    )
    parts: Parts = [
        Picture("scaling-times", "Hitting times", times, size_plots.times(featured, key)),
        _fits(every),
        _sizes(every, key, has_tests),
        Picture(
            "scaling-outcomes", "Outcomes", "Bars are 95% intervals.", size_plots.outcomes(featured, key, has_tests)
        ),
    ]
    return Section("scaling", f"Scaling with {key}", paragraphs, parts)


def _finding(series: SizeSeries) -> str:
    sizes, b = series.by_size.index, _exponent(series)
    tried = f"sizes {sizes[0]:g} to {sizes[-1]:g}" if len(sizes) > 1 else f"size {sizes[0]:g} alone"
    finding = f"{series.label}: {series.verdict}, on {tried}{_why_not(series)}."
    if not math.isnan(b.value):
        finding += f" The fitted exponent is {shown(b)}"
        finding += ", which would rise with the sizes." if series.verdict == "exponential" else "."
    counts = series.by_size[["solved", "censored", "stuck"]].sum()
    return f"{finding} Runs: {', '.join(f'{count:,} {name}' for name, count in counts.items())}."


def _why_not(series: SizeSeries) -> str:
    if series.growth and series.growth.family:
        return ""
    if not series.growth or math.isnan(series.growth.polynomial_p):
        return ", for that takes successes at four sizes, and repeats"
    return ", for both families fit" if series.growth.polynomial_p >= TEST_LEVEL else ", for neither family fits"


def _exponent(series: SizeSeries) -> Estimate:
    return series.exponent.b if series.exponent else Estimate(math.nan)


def _fits(every: list[SizeSeries]) -> ReportTable:
    rows = [
        {
            "Series": series.label,
            "Growth": series.verdict,
            "Exponent": _exponent(series),
            "Polynomial p": series.growth.polynomial_p if series.growth else math.nan,
            "Exponential p": series.growth.exponential_p if series.growth else math.nan,
            "Noise": series.exponent.noise if series.exponent else None,
            "Caveats": "; ".join(series.exponent.caveats) if series.exponent else "no success",
        }
        for series in every
    ]
    caption = (
        "The exponent b fits time ∝ n^b by maximum likelihood, with unsolved runs censored; a factor of log n raises "
        "it. The p-values test c₀ + c·n^b and c₀ + c·exp(b·n) against the times, each with or without a factor "
        f"of its logarithm (log n or n). A family is named if it fits and the other is rejected (p < {TEST_LEVEL}), "
        "and only for the sizes tried."
    )
    return ReportTable("scaling-fits", "Fits", caption, pd.DataFrame(rows))


def _sizes(every: list[SizeSeries], key: str, has_tests: bool) -> ReportTable:
    table = pd.concat(series.by_size.assign(series=series.label) for series in every).reset_index(names="size")
    columns = {"Series": table["series"]} if len(every) > 1 else {}
    columns |= {key: table["size"], **{name.title(): table[name] for name in ("runs", "solved", "censored", "stuck")}}
    if table["stuck"].any():
        columns["Not stuck (%)"] = table["not_stuck"].map(lambda share: share.scaled(100))
    columns |= {"Median time": table["median"], "Expected running time": table["mean"]}
    if has_tests:
        columns |= {"Test error": table["test_error"], "Test rows": table["test_rows"]}
    caption = (
        "A censored run met its budget, and a stuck run could never have succeeded. Times are in evaluations, for runs "
        "that are not stuck. The median is Kaplan and Meier's, and ∞ if it lies beyond the budget. Without censoring, "
        "the expected running time is the mean."
    )
    return ReportTable("scaling-sizes", "By size", caption, pd.DataFrame(columns))
