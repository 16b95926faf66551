"""Populations follow a Markov chain, and a mutation that can reach every program bounds the chance of never solving."""

import functools
import math
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from analysis.checks.support.assumptions import EVERY_CHILD_LIVES, Assumptions, broken
from analysis.checks.support.chain_runs import ChainRuns
from analysis.checks.support.check import Check, Control
from analysis.checks.support.samples import RunSample
from analysis.experiments import Grid
from analysis.statistics.estimates import Estimate, z_score
from analysis.verdicts import (
    FALSE_ALARMS,
    Finding,
    approximate_over_runs,
    bound,
    deciding,
    exact,
    exact_mean,
    exact_share,
    never,
)

_STEP_TOLERANCE, _FIT_TOLERANCE, _RUN_TOLERANCE = 0.01, 0.01, 0.05
_LEAST_EXPECTED = 10
_UNMODELLED = "is not in the chain"
_MODELLED: Assumptions = EVERY_CHILD_LIVES | {
    "selection": (("tournament", "proportionate", "truncation", "uniform"), _UNMODELLED),
    "crossover": (("subtree",), _UNMODELLED),
    "attempts": ((1,), _UNMODELLED),
    "one_operator": ((False,), _UNMODELLED),
    "covariant_parsimony": ((None,), _UNMODELLED),
    **dict.fromkeys(["node_mutation_rate", "tarpeian", "intron_deletion"], ((0,), _UNMODELLED)),
}
# Six programs, whose errors tell them apart, and so 56 populations.
_TINY = {
    "problem": "formula",
    "problem.formula": "pow(x, y)",
    "problem.range": [1, 2],
    "problem.sampling": "grid",
    "problem.rows": 9,
    "problem.test_rows": 0,
    "problem.scaling": False,
    "engine.functions": ["pow"],
    "engine.random_constants": None,
    "engine.max_size": 3,
    "engine.population": 3,
    "engine.initial_programs": ["x"],
    "engine.tournament_size": 2,
    "engine.elites": 0,
    "engine.points": "uniform",
    "engine.mutation": ["subtree"],
    "engine.mutation_rate": 0.5,
    "engine.mutation_depth": 1,
    "probes": ["individuals"],
}
_WANDERING = Grid({**_TINY, "budget.generations": 2500, "repeats": 20}, {"budget.stop_on_success": False})
_SOLVING = Grid({**_TINY, "budget.generations": 10, "repeats": 2000}, {"budget.stop_on_success": True})


class Ergodicity(Check):
    prediction = (
        "The next population is multinomial in the exact chances of a child. Without elites, some power of that "
        "matrix has no zero. With or without them, at most (1 - ε)^births of the runs stay unsolved, where ε is the "
        "chance that a child is mutated at its root into a solution."
    )

    def grids(self) -> list[Grid]:
        return [_WANDERING, _SOLVING, _SOLVING.having({"engine.elites": 1})]

    def findings(self, samples: list[RunSample]) -> list[Finding]:
        return [finding for sample in samples for finding in _findings(_runs(sample), len(samples))]

    def controls(self) -> list[Control]:
        def without_selection(samples: list[RunSample]) -> list[Finding]:
            blind = (ChainRuns(sample, selection="uniform") for sample in samples if not _runs(sample).stops)
            return [_fit(runs, len(samples)) for runs in blind]

        def with_the_usual_bound(samples: list[RunSample]) -> list[Finding]:
            return [_bound(ChainRuns(sample, mutation_rate=_TINY["engine.mutation_rate"])) for sample in samples]

        def with_elites(samples: list[RunSample]) -> list[Finding]:
            return [never("pairs of populations that stay apart", ChainRuns(samples[0], elites=1).chain.pairs_apart())]

        crossing = Grid({**_SOLVING.defaults, "repeats": 100}, {**_SOLVING.fixed, "engine.mutation_rate": 0})
        return [
            Control("the chain needs no selection", without_selection),
            Control("crossover alone keeps the bound, though no first program has y", with_the_usual_bound, [crossing]),
            Control("the chain is ergodic with an elite", with_elites),
        ]

    def broken_assumptions(self, sample: RunSample) -> list[str]:
        others = sorted(set(sample.settings["engine.mutation"]) - {"subtree", "point"})
        lines = broken(sample, _MODELLED) + [f"the mutation {name} {_UNMODELLED}" for name in others]
        if not _runs(sample).chain.least_chance_of_a_solution():
            lines.append("subtree mutation cannot grow a solution at every root, so the bound is 1")
        return lines

    def plot(self, samples: list[RunSample], figure: Figure) -> None:
        visits, unsolved = figure.subplots(1, 2)
        visits.set(xlabel="population, from the likeliest", ylabel="share of generations")
        unsolved.set(xlabel="generation", ylabel="share of runs unsolved", ylim=(0, 1.02))
        every = list(map(_runs, samples))
        for runs in [runs for runs in every if not runs.stops][:1]:
            predicted = runs.laws().mean(axis=0)
            order = np.argsort(-predicted, kind="stable")
            visits.plot(predicted[order], label="the chain")
            visits.plot(
                np.bincount(runs.visits["state"], minlength=len(order))[order] / len(runs.visits), ".", label="runs"
            )
            visits.legend()
        for colour, runs in enumerate([runs for runs in every if runs.stops][:4]):
            style, name = {"color": f"C{colour}"}, f"elites={runs.settings.elites}"
            unsolved.plot(runs.bounds(), ":", label=f"{name}: the bound", **style)
            unsolved.plot(runs.laws(while_unsolved=True).sum(axis=1), label=f"{name}: the chain", **style)
            unsolved.plot(runs.unsolved() / runs.count, "o", **style)
            unsolved.legend()


_runs = functools.lru_cache(maxsize=16)(ChainRuns)


def _findings(runs: ChainRuns, samples: int) -> list[Finding]:
    among = samples * (len(runs.chain.states) + 2)
    findings = [_connected(runs)] * (runs.settings.elites == 0)
    if runs.stops:
        predicted = float(runs.laws(while_unsolved=True)[-1].sum())
        name = runs.named(f"share of runs unsolved in generation {runs.generations}, by the chain")
        unsolved = exact_share(name, predicted, int(runs.unsolved()[-1]), runs.count, _RUN_TOLERANCE, among)
        return [*findings, _bound(runs), unsolved]
    predicted = float(runs.laws()[:, runs.chain.is_solved].sum(axis=1).mean())
    shares = runs.visits["state"].map(dict(enumerate(runs.chain.is_solved))).groupby(runs.visits["run"]).mean()
    held = approximate_over_runs(
        runs.named("share of generations that hold a solution"), predicted, shares, _RUN_TOLERANCE
    )
    return [*findings, _fit(runs, among), _arrivals(runs, among), held]


def _connected(runs: ChainRuns) -> Finding:
    name = f"pairs of the {len(runs.chain.states)} populations that the matrix's powers leave apart"
    return never(runs.named(name), runs.chain.pairs_apart())


def _bound(runs: ChainRuns) -> Finding:
    """Judges the unsolved runs by a one-sided binomial test. A bound of 1 says nothing, so it is inconclusive."""
    test = stats.binomtest(int(runs.unsolved()[-1]), runs.count)
    measured = Estimate(float(test.statistic), *map(float, test.proportion_ci(1 - 2 * FALSE_ALARMS)))
    name = runs.named(f"share of runs unsolved in generation {runs.generations}, against the bound")
    finding = bound(name, "below", float(runs.bounds()[-1]), measured, 0)
    return finding if finding.predicted < 1 else replace(finding, verdict="inconclusive")


def _fit(runs: ChainRuns, among: int) -> Finding:
    """Pearson's test of every row of the matrix, given the visits to its state."""
    if impossible := int(runs.steps[runs.chain.moves == 0].sum()):
        return never(runs.named("steps that the matrix rules out"), impossible)
    total, pearson, freedom = int(runs.steps.sum()), 0.0, 0
    for steps, chances in zip(runs.steps, runs.chain.moves, strict=True):
        if steps.any():
            groups = _groups(chances * steps.sum())
            found, expected = np.bincount(groups, steps), np.bincount(groups, chances * steps.sum())
            pearson, freedom = pearson + float(((found - expected) ** 2 / expected).sum()), freedom + len(found) - 1
    variance = max(2 * freedom, 4 * pearson - 2 * freedom)  # of a noncentral χ²
    excess, half = (pearson - freedom) / total, z_score() * math.sqrt(variance) / total
    measured = Estimate(excess, excess - half, excess + half) if freedom else Estimate(0.0)
    name = runs.named(f"χ² of {total:,} steps against the matrix, less its mean, for each step")
    return exact(name, 0, measured, float(stats.chi2.sf(pearson, freedom)), _FIT_TOLERANCE, among)


def _groups(expected: np.ndarray) -> np.ndarray:
    """Rare outcomes form one group, which joins the likeliest outcome if it is still rare."""
    is_rare = expected < _LEAST_EXPECTED
    pool = -1 if expected[is_rare].sum() >= _LEAST_EXPECTED else expected.argmax()
    return np.unique(np.where(is_rare, pool, np.arange(len(expected))), return_inverse=True)[1]


def _arrivals(runs: ChainRuns, among: int) -> Finding:
    """The steps into a state, less their chances given the states before, form a martingale."""
    moves, departures, total = runs.chain.moves, runs.steps.sum(axis=1), runs.steps.sum()
    predicted, errors = departures @ moves / total, np.sqrt(departures @ (moves * (1 - moves)).clip(0)) / total
    errors = np.maximum(errors, np.sqrt(_LEAST_EXPECTED) / total)  # a rare state's count is not normal
    names = (runs.named(f"share of steps to {runs.text(state)}") for state in range(len(moves)))
    rows = zip(names, predicted.tolist(), (runs.steps.sum(axis=0) / total).tolist(), errors.tolist(), strict=True)
    return deciding(exact_mean(*row, _STEP_TOLERANCE, among) for row in rows)
