"""A check of theory: the runs that it needs, its findings on them, and a control that must fail.

sgp check check.HoistShrinks
"""

from analysis.checks.support.check import Check, Control
from analysis.experiments import Grid
from analysis.statistics.estimates import mean
from analysis.verdicts import direction

MUTATION_ALONE = {
    "problem": "size",
    "engine.selection": "uniform",
    "engine.crossover_rate": 0,
    "engine.population": 100,
    "budget.generations": 5,
    "repeats": 10,
}


class HoistShrinks(Check):
    """Without selection, hoist mutation makes programs smaller."""

    prediction = "Mean size is lower in the last generation than in the first."

    tolerance: float = 1.0
    """A change of fewer nodes than this counts as none."""

    def grids(self):
        return [Grid(MUTATION_ALONE, {"engine.mutation": ["hoist"]})]

    def controls(self):
        return [
            Control(
                "point mutation",
                self.findings,
                [Grid(MUTATION_ALONE, {"engine.mutation": ["point"], "engine.initial_programs": ["x + y * x"]})],
            )
        ]

    def findings(self, samples):
        return [self.finding(sample) for sample in samples]

    def finding(self, sample):
        sizes = sample["generations"].groupby(["generation", "run_id"], observed=True)["mean_size"].mean().unstack()
        return direction(
            sample.named("change in mean size"), "below", mean(sizes.iloc[-1] - sizes.iloc[0]), self.tolerance
        )
