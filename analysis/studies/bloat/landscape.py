"""Error by size and by depth in samples of each problem's programs, without any evolution."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.checks.support.spaces import ProgramSpace
from analysis.figures import fit_axis, label, new_figure
from analysis.report.page import Parts, Picture, ReportTable, Section
from analysis.statistics.estimates import median
from analysis.studies.bloat.sampling import MetropolisChains, random_trees
from analysis.studies.support.cases import Case
from sgp.programs.forest import Forest
from sgp.randomness import stream
from sgp.selection.by_key import adjusted_fitness
from sgp.trees.counts import choices_in, trees_of_size
from sgp.trees.growth import feasible_sizes
from sgp.trees.uniform import uniform_trees

_BATCH_NODES = 200_000
_SIZES = [1, 3, 7, 15, 31, 63, 127]
_BY_SIZE = (
    "Uniform samples among all trees of each size. The last column estimates how many of those trees are as fit as "
    "the best lone terminal: under the drift theory of bloat, it grows with size."
)
_BY_DEPTH = (
    "In the random sample each node is any symbol alike. The Metropolis-Hastings sample (MH) weights that law by "
    "fitness to the power {power:g}: each program ends a chain of {steps:,} steps. The two shares of MH, halfway and "
    "at the end, differ if the chains have not settled."
)


class _SampledSpace:
    """A case's programs, scored on the data of its first run."""

    def __init__(self, case: Case) -> None:
        seed = int(case.baseline.index[0])
        self._problem, _, self.symbols = ProgramSpace.of(case.config, seed)
        self.label, self.rng = case.label, stream(seed, "landscape")

    def score(self, trees: Forest) -> np.ndarray:
        return np.concatenate([self._problem.errors(batch) for batch in trees.batches(_BATCH_NODES)])


def section(cases: list[Case], samples: int, steps: int, power: float, depth: int) -> Section:
    """The study's section on error by size, in sampled programs."""
    spaces: dict[str, _SampledSpace] = {}
    for case in cases:  # those that differ only in how they search share one
        space = _SampledSpace(case)
        spaces.setdefault(json.dumps([case.config["problem"], space.symbols.tolist()]), space)
    by_size = pd.DataFrame([row for space in spaces.values() for row in _by_size(space, samples)])
    by_depth = pd.concat([_by_depth(space, samples, steps, power, depth) for space in spaces.values()])
    parts: Parts = [
        ReportTable("by-size", "Error by size", _BY_SIZE, by_size),
        ReportTable("by-depth", "Error by depth", _BY_DEPTH.format(power=power, steps=steps), by_depth),
        Picture(
            "landscape", "Error by size and depth", "Solid: the median. Dotted: the best.", _plot(by_size, by_depth)
        ),
    ]
    return Section("landscape", "The search space", parts=parts)


def _by_size(space: _SampledSpace, samples: int) -> list[dict[str, Any]]:
    feasible = feasible_sizes(space.symbols, 1, _SIZES[-1])
    sizes = np.unique(feasible[np.searchsorted(feasible, _SIZES, "right") - 1]).tolist()
    errors = {size: space.score(uniform_trees(space.symbols, np.full(samples, size), space.rng)) for size in sizes}
    rows = []
    for size, sample in errors.items():
        log_count = math.log10(trees_of_size(choices_in(space.symbols), size))
        fit = float(np.mean(sample <= errors[1].min()))
        rows.append(
            {
                "Problem": space.label,
                "Size": size,
                "Median error": median(sample).value,
                "Best error": float(sample.min()),
                "Mean fitness": float(adjusted_fitness(sample).mean()),
                "log10 trees": log_count,
                "log10 fit trees": log_count + math.log10(fit) if fit else math.nan,
            }
        )
    return rows


def _by_depth(space: _SampledSpace, samples: int, steps: int, power: float, depth: int) -> pd.DataFrame:
    first = random_trees(space.symbols, samples, depth, space.rng)
    chains = MetropolisChains(space.symbols, first, depth, space.score, space.rng)

    def described(name: str) -> pd.DataFrame:
        errors = pd.Series(chains.errors).groupby(chains.trees.depths())
        medians = errors.agg(lambda sample: median(sample).value)
        return pd.DataFrame(
            {f"{name} share": errors.size() / samples, f"{name} median": medians, f"{name} best": errors.min()}
        )

    random = described("Random")
    chains.advance(steps // 2, power)
    halfway = described("Halfway")["Halfway share"]
    chains.advance(steps - steps // 2, power)
    rows = pd.concat([random, halfway, described("MH")], axis=1).sort_index().reset_index(names="Depth")
    rows.insert(0, "Problem", space.label)
    return rows.fillna({key: 0.0 for key in rows if key.endswith("share")})


def _plot(by_size: pd.DataFrame, by_depth: pd.DataFrame) -> Figure:
    problems = by_size["Problem"].unique()
    figure = new_figure(0.3 + 1.7 * len(problems))
    for problem, (left, right) in zip(problems, figure.subplots(len(problems), 2, squeeze=False), strict=True):
        for axes, table, x, samples in (
            (left, by_size, "Size", {"uniform": ["Median error", "Best error"]}),
            (right, by_depth, "Depth", {name: [f"{name} median", f"{name} best"] for name in ("Random", "MH")}),
        ):
            rows = table[table["Problem"] == problem]
            limits = fit_axis(axes, "y", rows[[column for columns in samples.values() for column in columns]], 4)
            for colour, (name, (middle, best)) in enumerate(samples.items()):
                axes.plot(rows[x], rows[middle].clip(*limits), "o-", color=f"C{colour}", label=name)
                axes.plot(rows[x], rows[best].clip(*limits), ":", color=f"C{colour}")
            axes.set(xlabel=x.lower(), ylabel="error", title=label(problem))
        right.legend()
    return figure
