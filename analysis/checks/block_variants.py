"""Fixed Alternative, Varying and Multiple Size Block Mutation keep to their exact small cases and their bounds."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.checks.support import climbs, forcing_laws, markov
from analysis.checks.support.check import Check, Control
from analysis.checks.support.climbs import CLIMBER, SHARE_TOLERANCE, TIME_TOLERANCE, inputs_of, problem_of
from analysis.checks.support.plots import draw_findings
from analysis.checks.support.samples import RunSample
from analysis.experiments import Grid
from analysis.statistics.estimates import Estimate, mean
from analysis.statistics.success import wilson
from analysis.verdicts import Finding, bound, exact_mean, level_among
from sgp.errors import InputError
from sgp.semantic.blocks import Blocks

_BLOCKS = ["alternative", "varying", "multiple_size"]
_SMALL = {**CLIMBER, "engine.accept_ties": [True, False], "engine.steps": 500, "budget.generations": 6}
_PARITY = {**CLIMBER, "problem": "odd_parity", "engine.steps": 5000, "budget.generations": 200}
_SAMPLED = {**_PARITY, "problem.test_rows": 0}
# This seed's two terms have no input in common, as in x1·x2 + x3·x4. A third of the runs draw them as their groups.
_TWO_TERMS = {"problem": "dnf", "problem.bits": 4, "problem.literals": 2, "problem.terms": 2, "problem.data_seed": 4}


class BlockVariants(Check):
    prediction = (
        "On small tables, success and time are those of the Markov chain. Where each row is alone in a share ρ of its "
        "blocks, the mean time from k wrong rows is at most 2^(v+1)·H(k)/ρ, and exactly that for ρ = 1. "
        "With multiple sizes, ρ = 1/(n+1) and v = n."
    )

    def grids(self) -> list[Grid]:
        def case(block: str, settings: dict, variables: int | None, repeats: int) -> Grid:
            return Grid({**settings, "engine.block": block, "engine.block_variables": variables, "repeats": repeats})

        return [
            case("alternative", {**_SMALL, **_TWO_TERMS}, 2, 3000),
            case("varying", {**_SMALL, "problem": "majority", "problem.bits": 3}, 2, 1000),
            case("multiple_size", {**_SMALL, "problem": "odd_parity", "problem.bits": 3}, None, 1000),
            case("alternative", {**_SAMPLED, "problem.bits": 24, "problem.rows": 8}, 12, 1000),
            case("varying", {**_SAMPLED, "problem.bits": 16, "problem.rows": 8}, 14, 1000),
            case("alternative", {**_SAMPLED, "problem.bits": 32, "problem.rows": 24}, 8, 200),
            case("varying", {**_SAMPLED, "problem.bits": 32, "problem.rows": 24}, 8, 200),
            case("multiple_size", {**_PARITY, "problem.bits": 6}, None, 200),
        ]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        return [*_laws(samples), climbs.winners_refitted(samples)]

    def controls(self) -> list[Control]:
        def solves(samples: list[RunSample]) -> list[Finding]:
            return [_always_solves(sample, len(samples)) for sample in samples]

        table = {
            "problem": "odd_parity",
            "problem.rows": None,
            "engine.block": _BLOCKS[:2],
            "engine.block_variables": 2,
        }
        grid = Grid({**_SMALL, "problem.bits": 4, "repeats": 30}, table)
        return [Control("full-table parity is solved with v < n", solves, [grid])]

    def notes(self, samples: list[RunSample]) -> list[str]:
        return [f"{_name(sample)}: {climbs.outcomes(_climbs(sample))}" for sample in samples]

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        times = [finding for finding in _laws(samples) if "steps" in finding.quantity and finding.predicted > 0]
        if times:
            draw_findings([_relative(finding) for finding in times], figure)
            figure.axes[0].set_xlabel("mean steps over the exact mean, or over the bound")


def _climbs(sample: RunSample) -> pd.DataFrame:
    runs = climbs.climbs(sample, _BLOCKS)
    if "problem.bits" not in sample.settings:
        raise InputError("this check needs a Boolean problem, not problem=classifier")
    return runs


def _name(sample: RunSample) -> str:
    settings = sample.settings
    parts = [settings["engine.block"], settings["problem"], f"n = {inputs_of(sample)}"]
    parts += [f"v = {climbs.variables_of(sample)}"] * (settings["engine.block"] != "multiple_size")
    parts += [f"{settings['problem.rows']} rows"] * bool(settings["problem.rows"])
    return ", ".join([*parts, "ties" if settings["engine.accept_ties"] else "strict"])


def _relative(finding: Finding) -> Finding:
    measured = Estimate(*np.divide(finding.measured, finding.predicted))
    return replace(finding, predicted=1, measured=measured, tolerance=TIME_TOLERANCE)


def _laws(samples: list[RunSample]) -> list[Finding]:
    findings = []
    for sample in samples:
        runs, settings = _climbs(sample), sample.settings
        is_small = inputs_of(sample) <= markov.MOST_INPUTS and not settings["problem.rows"]
        law = _by_chain if is_small and settings["engine.founders"] == "constant" else _by_isolation
        findings += law(sample, runs, 2 * len(samples))
    return findings


def variable_groups(sample: RunSample, seed: int) -> np.ndarray:
    """Returns the sets of variables among which Fixed Alternative Block Mutation chose in that run."""
    return Blocks("alternative", sample.settings["engine.block_variables"], problem_of(sample, seed), seed).sets


def _by_chain(sample: RunSample, runs: pd.DataFrame, among: int) -> list[Finding]:
    n, settings = inputs_of(sample), sample.settings
    sizes = range(n + 1) if settings["engine.block"] == "multiple_size" else [climbs.variables_of(sample)]

    def hitting_time(seed: int) -> markov.HittingTime:
        sets, target = markov.subsets(n, *sizes), tuple(problem_of(sample, seed).train.labels.tolist())
        if settings["engine.block"] == "alternative":
            sets = tuple(sorted(map(tuple, variable_groups(sample, seed).tolist())))
        return markov.hitting_time(target, sets, settings["engine.accept_ties"])

    def share(successes: int) -> Finding:
        error = float(np.sqrt(laws["success"] @ (1 - laws["success"]))) / len(runs)
        quantity, predicted = f"share solved ({_name(sample)})", laws["success"].mean()
        return exact_mean(quantity, predicted, successes / len(runs), error, SHARE_TOLERANCE, among)

    laws = pd.DataFrame([hitting_time(seed) for seed in runs["seed"].tolist()], runs.index)
    findings = [climbs.judged_despite_censoring(share, runs)]
    if (is_timed := ~runs["stuck"] & (laws["success"] > 0)).any():
        means, variances = laws.loc[is_timed, "mean"], laws.loc[is_timed, "variance"]
        quantity = f"mean steps given success ({_name(sample)})"
        findings.append(climbs.mean_steps(quantity, runs[is_timed], means, variances, among))
    return findings


def _by_isolation(sample: RunSample, runs: pd.DataFrame, among: int) -> list[Finding]:
    """Judges by the exact law if most runs have ρ = 1, and otherwise by the bound. Runs with ρ = 0 have neither."""
    shares = np.array([isolated_share(sample, seed) for seed in runs["seed"].tolist()])
    writes = climbs.mutation_count(sample)
    if np.median(shares) == 1:
        runs = runs[shares == 1]
        law = forcing_laws.mean_time(writes, runs["wrong_rows"]), forcing_laws.time_variance(writes, runs["wrong_rows"])
        return [climbs.mean_steps(f"mean steps where ρ = 1 ({_name(sample)})", runs, *law, among)]
    runs, shares = runs[shares > 0], shares[shares > 0]
    quantity = f"mean steps, against the bound ({_name(sample)})"
    if runs.empty:
        return [bound(quantity, "below", np.inf, Estimate(np.nan), 0)]
    limits = forcing_laws.mean_time(writes, runs["wrong_rows"]) / shares
    limit, gap = float(limits.mean()), mean(runs["steps"] - limits, level_among(among))
    finding = bound(quantity, "below", limit, Estimate(*np.add(limit, gap).tolist()), TIME_TOLERANCE * limit)
    return [climbs.as_lower_bound(finding, runs)]


def isolated_share(sample: RunSample, seed: int) -> float:
    """Returns ρ: the least share, over rows, of the variable sets that isolate a row. For `varying`, a lower bound."""
    n, block = inputs_of(sample), sample.settings["engine.block"]
    if block == "multiple_size":
        return 1 / (n + 1)
    cases = problem_of(sample, seed).train.cases
    if block == "alternative":
        groups = variable_groups(sample, seed)
        keys = [np.unique(cases[group], axis=1, return_inverse=True)[1].ravel() for group in groups]
        return float(np.mean([np.bincount(key)[key] == 1 for key in keys], axis=0).min())
    v = sample.settings["engine.block_variables"] or climbs.variables_of(sample)
    together = np.cumprod(np.maximum(np.arange(n + 1)[:, None] - np.arange(v), 0) / (n - np.arange(v)), axis=1)[:, -1]
    crowding = max(together[(cases == row[:, None]).sum(axis=0)].sum() - 1 for row in cases.T)
    return max(0.0, 1 - float(crowding))


def _always_solves(sample: RunSample, among: int) -> Finding:
    def share(successes: int) -> Finding:
        measured = wilson(successes, len(sample.runs), level_among(among))
        return bound(f"share solved ({_name(sample)})", "above", 1, measured, SHARE_TOLERANCE)

    return climbs.judged_despite_censoring(share, _climbs(sample))
