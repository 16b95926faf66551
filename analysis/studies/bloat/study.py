"""The grid of the bloat study."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from analysis.experiments import Experiment, Grid
from analysis.report.page import Section
from analysis.studies.bloat import controls, landscape, theories
from analysis.studies.bloat.growth import measured
from analysis.studies.support.cases import cases_of
from analysis.studies.support.study import Study
from sgp.core.settings import Count, Natural, Probability
from sgp.record.frames import Record

_NONE = "no control"
_DEFAULTS: dict[str, Any] = {
    "problem": ["ant", "sextic", "parity"],
    "engine.preset": "plain",
    "engine.max_size": None,
    "engine.max_depth": None,
    "engine.mutation": ["subtree"],
    "engine.mutation_rate": 0.1,
    "budget.generations": 50,
    "budget.stop_on_success": False,
    "repeats": 20,
}


class Bloat(Study):
    limit: Count = 100
    """The most nodes under the size limit, and under static equalisation."""
    parsimony: float = 0.01
    """The fixed penalty for each node."""
    target: str = "start"
    """The mean size that covariant parsimony steers for."""
    tarpeian: Probability = 0.3
    """The Tarpeian rate."""
    node_rate: Probability = 0.01
    """The rate of per-node point mutation."""
    introns: Natural = 1
    """Copies of the intron among the functions."""
    samples: int = Field(10_000, ge=0, le=1_000_000)
    """Programs in each sample of the search space; 0 leaves the samples out."""
    steps: Count = 300
    """The steps of each Metropolis-Hastings chain, whose last program alone is kept."""
    power: float = Field(10, gt=0)
    """The chains weight a program by its fitness, 1 / (1 + error), to this power."""
    depth: int = Field(7, ge=1, le=10)
    """The greatest depth sampled."""

    def experiment(self) -> Experiment:
        arms: dict[str, dict[str, Any]] = {
            _NONE: {"probes": ["births", "individuals"]},
            "size limit": {"engine.max_size": self.limit},
            "fixed parsimony": {"engine.parsimony": self.parsimony},
            "covariant parsimony": {"engine.covariant_parsimony": self.target},
            "Tarpeian": {"engine.tarpeian": self.tarpeian},
            "static equalisation": {"engine.equalisation": "static", "engine.max_size": self.limit},
            "dynamic equalisation": {"engine.equalisation": "dynamic"},
            "size-fair crossover": {"engine.crossover": "size_fair"},
            "size-fair mutation": {"engine.mutation": ["size_fair"]},
            "per-node mutation": {"engine.node_mutation_rate": self.node_rate},
            "reject worse": {"engine.reject_crossovers": "worse"},
            "reject not better": {"engine.reject_crossovers": "not_better"},
            "introns": {"engine.introns": self.introns},
        }
        return {arm: [Grid(_DEFAULTS, {"engine": "tree", **fixed})] for arm, fixed in arms.items()}

    def sections(self, records: Mapping[str, Record]) -> list[Section]:
        cases = cases_of(records, _NONE)
        out = records[_NONE].out
        cases, sizes = measured(out, cases)
        sections = [*controls.sections(cases, sizes), theories.section(out, cases)]
        if self.samples:
            sections.append(landscape.section(cases, self.samples, self.steps, self.power, self.depth))
        return sections
