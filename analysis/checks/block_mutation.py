"""Fixed Block Mutation fits n^c rows of any Boolean function in polynomial time, with a probability that tends to 1."""

import math
from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure
from pydantic import Field
from scipy import stats

from analysis.checks.support import climbs, forcing_laws
from analysis.checks.support.check import Check, Control
from analysis.checks.support.climbs import CLIMBER, SHARE_TOLERANCE, inputs_of, mutation_count, series
from analysis.checks.support.samples import RunSample
from analysis.checks.support.time_plots import draw_means, draw_shares, size_axis
from analysis.experiments import Grid
from analysis.statistics.estimates import Estimate, mean
from analysis.statistics.runtimes import fitted_exponent
from analysis.statistics.success import success_rate, wilson
from analysis.verdicts import FALSE_ALARMS, Finding, approximate, bound, exact_share, level_among, never
from sgp.errors import InputError

_EXPONENT_TOLERANCE = 0.25
_ROUNDING = 1e-9
# After 2^(v+1)·(ln rows + x) steps, a run that is not stuck is unfinished with a chance of at most exp(-x).
_PATIENCE, _POINT_PATIENCE = 20, 5
_MOST_POINT_STEPS = 2**26


class BlockMutation(Check):
    prediction = (
        "With v = ⌈(2c+ε)·log2 n⌉ fixed variables, a run succeeds unless a wrong row shares its block with the other "
        "label. It then takes 2^(v+1)·H(bad blocks) steps on average, so its time over H grows as n^(2c+ε)."
    )

    problem: str = "odd_parity"
    """The Boolean target, or several with commas between. Unlike in other checks, it keeps the sizes and the rows."""
    c: float = Field(1.0, gt=0, le=4)
    """There are n^c training rows."""
    epsilon: float = Field(1.0, gt=0, le=8)
    """The margin of fixed variables. A run is stuck with a chance of at most n^-ε / 2."""

    def grids(self) -> list[Grid]:
        budget = f"ceil(2 * (log(${{problem.rows}}) + {_PATIENCE}))"
        return [Grid({**self._settings(), "budget.generations": budget, "repeats": 200})]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        runs, groups = {sample: _climbs(sample) for sample in samples}, series(samples)
        findings, among = [], len(samples) + len(groups)
        for name, group in groups.items():
            for sample in group:
                findings += self._success(sample, runs[sample], len(samples), among)
            findings += self._times(name, pd.concat(runs[sample] for sample in group), among, len(groups))
        every = pd.concat(runs.values())
        misjudged = (~every["censored"] & (every["stuck"] != (every["bad_mixed_blocks"] > 0))).sum()
        rule = never("runs that are stuck without a block both bad and mixed, or solved with one", misjudged)
        return [*findings, rule, climbs.winners_refitted(samples)]

    def controls(self) -> list[Control]:
        def too_few(samples: list[RunSample]) -> list[Finding]:
            return [self._tends_to_one(sample, _climbs(sample), len(samples)) for sample in samples]

        def by_points(samples: list[RunSample]) -> list[Finding]:
            return [self._point_bound(sample, len(samples)) for sample in samples]

        few = replace(self.grids()[0], fixed={"engine.block_variables": _variables(self.c), "repeats": 30})
        horizon = f"ceil(2 * ${{engine.steps}} * (log(${{problem.rows}}) + {_POINT_PATIENCE}))"
        points = {"engine.block": "point", "budget.evaluations": f"min({horizon}, {_MOST_POINT_STEPS})", "repeats": 5}
        return [
            Control("too few fixed variables, ⌈c·log2 n⌉", too_few, [few]),
            Control("point mutation on the same rows", by_points, [Grid(self._settings(), points)]),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        n, lines = inputs_of(sample), []
        if sample.settings["problem.rows"] != math.ceil(n**self.c - _ROUNDING):
            lines.append(f"problem.rows is not n^c for c={self.c:g}")
        if climbs.variables_of(sample) != self._prescribed(n):
            lines.append(f"engine.block_variables is not ⌈(2c+ε)·log2 n⌉ for c={self.c:g}, epsilon={self.epsilon:g}")
        if sample.settings["problem.data_seed"] is not None:
            lines.append("problem.data_seed gives every run the same rows, where the theorem draws them afresh")
        return lines

    def notes(self, samples: list[RunSample]) -> list[str]:
        lines = []
        for name, group in series(samples).items():
            for sample in group:
                runs = _climbs(sample)
                won, rows = runs[runs["solved"]], sample.settings["problem.rows"]
                line = f"{name}, n = {inputs_of(sample)}, {rows:,} rows, v = {climbs.variables_of(sample)}: "
                line += climbs.outcomes(runs) + f"; {won['steps'].mean():,.0f} steps a success" * bool(len(won))
                if tested := won["test_rows"].sum():
                    line += f"; winners err on {won['test_error'].sum() / tested:.1%} of unseen rows"
                lines.append(line)
        return lines

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        success, times = figure.subplots(1, 2)
        for place, (name, group) in enumerate(series(samples).items()):
            sizes, runs = [inputs_of(sample) for sample in group], [_climbs(sample) for sample in group]
            shares = [success_rate(one) for one in runs]
            draw_shares(success, sizes, shares, [_chance(sample) for sample in group], name, place)
            won = [one[one["solved"] & (one["bad_blocks"] > 0)] for one in runs]
            means = [mean(one["steps"] / one["harmonic"]) if len(one) else Estimate(math.nan) for one in won]
            draw_means(times, sizes, means, [mutation_count(sample) for sample in group], name, place)
        success.set_title("Runs solved (%); lines are the chance or its bound")
        times.set_title("Mean steps over H(bad blocks); lines are 2^(v+1)")
        for axes in (success, times):
            size_axis(axes, [inputs_of(sample) for sample in samples], "inputs n", is_logarithmic=True)
        times.legend()

    def _settings(self) -> dict[str, object]:
        return {
            **CLIMBER,
            "problem": self.problem,
            "problem.bits": [16, 20, 32, 64, 128],  # each n³ is a power of 2 or just below one, so v is hardly rounded
            "problem.rows": f"ceil(${{problem.bits}}**{self.c} - {_ROUNDING})",
            "engine.block": "fixed",
            "engine.block_variables": _variables(2 * self.c + self.epsilon),
            "engine.steps": "2**${engine.block_variables}",
        }

    def _prescribed(self, n: int) -> int:
        return math.ceil((2 * self.c + self.epsilon) * math.log2(n) - _ROUNDING)

    def _floor(self, sample: RunSample) -> float:
        return 1 - inputs_of(sample) ** -self.epsilon / 2

    def _success(self, sample: RunSample, runs: pd.DataFrame, sizes: int, among: int) -> list[Finding]:
        def against_the_law(successes: int) -> Finding:
            if _is_exact(sample):
                name = sample.named("share solved, against the exact chance")
                return exact_share(name, _chance(sample), successes, len(runs), SHARE_TOLERANCE, among)
            name = sample.named("share solved, against the chance that no block is shared")
            measured = wilson(successes, len(runs), level_among(sizes))
            return bound(name, "above", _chance(sample), measured, SHARE_TOLERANCE)

        return [climbs.judged_despite_censoring(against_the_law, runs), self._tends_to_one(sample, runs, sizes)]

    def _tends_to_one(self, sample: RunSample, runs: pd.DataFrame, among: int) -> Finding:
        def against_the_floor(successes: int) -> Finding:
            name = sample.named("share solved, against 1 − n^-ε / 2")
            measured = wilson(successes, len(runs), level_among(among))
            return bound(name, "above", self._floor(sample), measured, SHARE_TOLERANCE)

        return climbs.judged_despite_censoring(against_the_floor, runs)

    def _times(self, name: str, runs: pd.DataFrame, among: int, exponents: int) -> list[Finding]:
        runs = runs[~runs["stuck"] & (runs["bad_blocks"] > 0) & (runs["steps"] > 0)]
        b, findings = Estimate(math.nan), []
        if len(runs):
            # In units of its own mean, so that every size counts alike.
            means = forcing_laws.mean_time(runs["writes"], runs["bad_blocks"])
            variances = forcing_laws.time_variance(runs["writes"], runs["bad_blocks"]) / means**2
            quantity = f"steps given success, over 2^(v+1)·H(bad blocks) ({name})"
            findings = [climbs.mean_steps(quantity, runs.assign(steps=runs["steps"] / means), 1, variances, among)]
            b = fitted_exponent(runs["n"], runs["steps"] / runs["harmonic"], runs["solved"], level_among(exponents)).b
        quantity = f"exponent of the steps over H(bad blocks) ({name})"
        return [*findings, approximate(quantity, 2 * self.c + self.epsilon, b, _EXPONENT_TOLERANCE)]

    def _point_bound(self, sample: RunSample, among: int) -> Finding:
        """Takes the theorem's bound as the interval, as hardly any run ends. Inconclusive if the runs contradict it."""
        runs, n = climbs.climbs(sample, ["point"]), inputs_of(sample)
        runs = runs[runs["wrong_rows"] > 0]
        steps = math.ceil(
            2 ** (self._prescribed(n) + 1) * (math.log(sample.settings["problem.rows"]) + _POINT_PATIENCE)
        )
        chance, solved = min(1, steps / 2 ** (n + 1)), int((runs["solved"] & (runs["steps"] <= steps)).sum())
        name = sample.named(f"chance of success within b = {steps:,} steps, at most b / 2^(n+1)")
        measured = Estimate(solved / max(len(runs), 1), 0, chance)
        finding = bound(name, "above", self._floor(sample), measured, SHARE_TOLERANCE)
        agrees = len(runs) and stats.binom.sf(solved - 1, len(runs), chance) >= FALSE_ALARMS / among
        return finding if agrees else replace(finding, verdict="inconclusive")


def _variables(factor: float) -> str:
    return f"ceil({factor} * log2(${{problem.bits}}) - {_ROUNDING})"


def _climbs(sample: RunSample) -> pd.DataFrame:
    runs = climbs.climbs(sample, ["fixed"])
    if "problem.bits" not in sample.settings or not sample.settings["problem.rows"]:
        raise InputError("this check needs a Boolean problem whose rows are sampled: see problem.rows")
    harmonic = forcing_laws.harmonic(runs["bad_blocks"])
    return runs.assign(n=inputs_of(sample), writes=mutation_count(sample), harmonic=harmonic)


def _is_exact(sample: RunSample) -> bool:
    settings = sample.settings
    return settings["problem"] in ("parity", "odd_parity") and settings["engine.founders"] == "constant"


def _chance(sample: RunSample) -> float:
    law = forcing_laws.none_mixed if _is_exact(sample) else forcing_laws.all_apart
    return law(sample.settings["problem.rows"], mutation_count(sample) / 2)
