"""Point mutation needs time exponential in the inputs, whatever the target: the search is OneMax on the outputs."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import optimize

from analysis.checks.support import climbs, forcing_laws
from analysis.checks.support.check import Check, Control
from analysis.checks.support.climbs import CLIMBER, inputs_of, mutation_count, series, values_of
from analysis.checks.support.samples import RunSample
from analysis.checks.support.time_plots import draw_means, size_axis
from analysis.experiments import Grid
from analysis.statistics.estimates import Estimate, mean, z_score
from analysis.verdicts import Finding, approximate, level_among

_RATE_TOLERANCE = 0.05  # doublings for each input
_POLYNOMIAL_PARAMETERS = 3


class PointMutation(Check):
    prediction = (
        "From k wrong rows the mean time is 2^(n+1)·H(k) steps, and for a classifier classes·values^n·H(k). "
        "So the time over H(k) doubles, or grows by the number of values, with each input."
    )

    problem: str = "odd_parity,majority,classifier"
    """The targets, with commas between. Unlike in other checks, it keeps the sizes."""

    def grids(self) -> list[Grid]:
        targets = set(self.problem.split(","))
        sizes: dict[str, object] = {"problem.bits": [5, 6, 8, 10, 12]} if targets != {"classifier"} else {}
        if "classifier" in targets:
            sizes |= {"problem.variables": [3, 4, 5, 6], "problem.classes": 4}
        budget = {"engine.steps": 10_000, "budget.generations": 1000, "repeats": 300}
        return [Grid({**CLIMBER, "problem": self.problem, **sizes, **budget})]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        for sample in samples:
            climbs.require_climber(sample, ["point"])
        groups, findings = series(samples), []
        for name, group in groups.items():
            runs = [_climbs(sample) for sample in group]
            findings += [_mean(name, one, one["mean"], len(samples)) for one in runs]
            if len({inputs_of(sample) for sample in group}) > 1:
                findings.append(_rate(name, pd.concat(runs), values_of(group[0]), len(groups)))
        return [*findings, climbs.winners_refitted(samples)]

    def controls(self) -> list[Control]:
        def polynomial(samples: list[RunSample]) -> list[Finding]:
            findings = []
            for name, group in series(samples).items():
                if len({inputs_of(sample) for sample in group}) > _POLYNOMIAL_PARAMETERS:
                    runs = [_climbs(sample) for sample in group]
                    fitted = zip(runs, _best_polynomial(runs), strict=True)
                    findings += [_mean(name, one, steps, len(samples)) for one, steps in fitted]
            return findings

        return [Control("the best fit of c₀ + c·n^b", polynomial)]

    def notes(self, samples: list[RunSample]) -> list[str]:
        return [f"In all: {climbs.outcomes(pd.concat(map(_climbs, samples)))}."]

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        for axes, is_logarithmic in zip(figure.subplots(1, 2), (False, True), strict=True):
            for place, (name, group) in enumerate(series(samples).items()):
                runs = [_climbs(sample) for sample in group]
                measured, predicted = [mean(one["steps"]) for one in runs], [one["mean"].mean() for one in runs]
                draw_means(axes, [inputs_of(sample) for sample in group], measured, predicted, name, place)
            size_axis(axes, [inputs_of(sample) for sample in samples], "inputs n", is_logarithmic)
            axes.set_title("The same, log-log" if is_logarithmic else "Mean steps, semi-log; lines are the exact law")
        figure.axes[0].legend()


def _climbs(sample: RunSample) -> pd.DataFrame:
    runs, writes = climbs.climbs(sample, ["point"]), mutation_count(sample)
    return runs.assign(
        n=inputs_of(sample),
        harmonic=forcing_laws.harmonic(runs["bad_blocks"]),
        mean=forcing_laws.mean_time(writes, runs["bad_blocks"]),
        variance=forcing_laws.time_variance(writes, runs["bad_blocks"]),
    )


def _mean(name: str, runs: pd.DataFrame, predicted: pd.Series | float, among: int) -> Finding:
    quantity = f"mean steps ({name}, n = {runs['n'].iloc[0]})"
    return climbs.mean_steps(quantity, runs, predicted, runs["variance"], among)


def _rate(name: str, runs: pd.DataFrame, values: int, among: int) -> Finding:
    """The slope through the logarithms of each size's mean, with its error by the delta method."""
    runs, measured = runs[runs["bad_blocks"] > 0], Estimate(math.nan)
    sizes = (runs["steps"] / runs["harmonic"]).groupby(runs["n"]).agg(["mean", "sem"])
    if len(sizes) > 1 and not runs["censored"].any():
        centred = sizes.index.to_numpy(float) - np.mean(sizes.index)
        weights = centred / (centred @ centred) / math.log(2)
        slope = float(weights @ np.log(sizes["mean"]))
        error = float(np.linalg.norm(weights * sizes["sem"] / sizes["mean"]))
        half = z_score(level_among(among)) * error
        measured = Estimate(slope, slope - half, slope + half)
    quantity = f"doublings of the steps over H(k) for each input ({name})"
    return approximate(quantity, math.log2(values), measured, _RATE_TOLERANCE)


def _best_polynomial(runs: list[pd.DataFrame]) -> np.ndarray:
    """Each set-up's mean steps under the least-squares fit of c₀ + c·n^b, on a logarithmic scale."""
    x = np.log([one["n"].iloc[0] for one in runs])
    y = np.log([max(one["steps"].mean(), 1) for one in runs])

    def curve(p: np.ndarray) -> np.ndarray:
        return np.logaddexp(p[0], p[1] + p[2] * (x - x[-1]))

    start = [y[0] - 1, y[-1], (y[-1] - y[0]) / np.ptp(x)]
    return np.exp(curve(optimize.least_squares(lambda p: curve(p) - y, start).x))
