"""Exact selection probabilities give the next generation's expected mean size."""

from matplotlib.figure import Figure

from analysis.checks.support.births import bias, birth_filters, size_terms, untested, without_selection
from analysis.checks.support.check import Check, Control
from analysis.checks.support.plots import draw_changes, panels
from analysis.checks.support.samples import RunSample
from analysis.checks.support.setups import MULTIPLEXER
from analysis.experiments import Grid
from analysis.verdicts import Finding

_QUANTITY = "relative error of the children's mean size"


class SizeEvolution(Check):
    prediction = "The children's mean size is Σ p·size over the parents, plus the mean change that mutation makes."

    def grids(self) -> list[Grid]:
        return [Grid({**MULTIPLEXER, "engine.selection": ["tournament", "proportionate", "truncation"], "repeats": 4})]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        return [bias(sample.named(_QUANTITY), size_terms(sample), len(samples)) for sample in samples]

    def controls(self) -> list[Control]:
        limited = Grid(MULTIPLEXER, {"engine.max_size": 31})
        return [
            Control("every parent is equally likely", _without_selection),
            Control("a limit of 31 nodes changes nothing", _without_limits, [limited]),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        return [f"{line}, so the sizes that were first proposed are judged" for line in birth_filters(sample)]

    def notes(self, samples: list[RunSample]) -> list[str]:
        lines = []
        for sample in samples:
            terms = size_terms(sample)
            effect = ((terms["living"] - terms["measured"]) / terms["scale"]).mean()
            filtered = sample.named(f"Limits and replacement then changed mean size by {effect:+.2%} a generation")
            lines += untested(terms) + [filtered] * bool(birth_filters(sample))
        return list(dict.fromkeys(lines))

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        for sample, axes in panels(samples, figure, "generation", "change in mean size"):
            draw_changes(axes, size_terms(sample))


def _without_selection(samples: list[RunSample]) -> list[Finding]:
    return [bias(one.named(_QUANTITY), without_selection(size_terms(one)), len(samples)) for one in samples]


def _without_limits(samples: list[RunSample]) -> list[Finding]:
    terms = [size_terms(sample).assign(measured=lambda rows: rows["living"]) for sample in samples]
    return [bias(sample.named(_QUANTITY), rows, len(samples)) for sample, rows in zip(samples, terms, strict=True)]
