"""Exact selection probabilities, and the penalties that steer them."""

import itertools
import math

import numpy as np
import pytest
from evolving import Run
from oracles import assert_distributed

from sgp.engines.recipes.tree import TreeRecipe
from sgp.errors import InputError
from sgp.randomness import stream
from sgp.search import parsimony as covariant
from sgp.selection import probabilities
from sgp.selection.selector import mating_by_error

SIZES = np.array([1, 3, 3, 5])
ERRORS = 4 / np.array([1, 2, 4, 4]) - 1  # so that fitness goes as 1, 2, 4, 4


def settings(**given):
    return TreeRecipe(functions=["add"], **given)


def enumerated_odds(keys, entrants):
    """Every tournament, with ties going to the first drawn."""
    winners = [min(drawn, key=keys.__getitem__) for drawn in itertools.product(range(len(keys)), repeat=entrants)]
    return np.bincount(winners, minlength=len(keys)) / len(winners)


def steered(chosen, errors, sizes, target):
    penalty = covariant.penalty(chosen, errors, sizes, target)
    return penalty, mating_by_error(chosen, errors, sizes, penalty.coefficient, penalty.offset)


@pytest.mark.parametrize("entrants", [1, 2, 3, 4])
def test_tournament_odds_match_enumeration(entrants):
    rng = np.random.default_rng(entrants)
    for count in [1, 2, 5, 6, 6, 6]:
        keys = rng.choice([-0.0, 0.0, 1.0, 2.5, np.inf], count)
        assert probabilities.tournament_probabilities(keys, entrants) == pytest.approx(enumerated_odds(keys, entrants))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"selection": "proportionate"}, 39 / 11),
        ({"tournament_size": 2}, 29 / 8),
        ({"tournament_size": 3}, 123 / 32),
        ({"selection": "truncation", "truncation": 0.25}, 4),
        ({"selection": "truncation", "truncation": 0.75}, 11 / 3),
        ({"selection": "uniform"}, 3),
    ],
)
def test_the_reference_population_has_the_reference_means(given, expected):
    assert mating_by_error(settings(**given), ERRORS, SIZES).expected_size() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("given", "parsimony", "weights", "clipped"),
    [
        ({"tournament_size": 2}, 1.0, [4, 4, 7, 1], 0),  # keys 4, 4, 3, 5
        ({"selection": "truncation"}, 1.0, [0.5, 0.5, 1, 0], 0),
        ({"selection": "proportionate"}, 0.2, [0.05, 0, 0.4, 0], 1),
        ({"selection": "proportionate"}, 9.0, [1, 1, 1, 1], 4),
    ],
)
def test_a_fixed_penalty_changes_the_draws_as_it_should(given, parsimony, weights, clipped):
    mating = mating_by_error(settings(**given), ERRORS, SIZES, parsimony)
    chances = np.array(weights) / sum(weights)
    assert_distributed(mating.draw(20_000, stream(0)), chances)
    assert (mating.expected_size(), mating.clipped) == (pytest.approx(chances @ SIZES), clipped)


def test_moments_are_those_of_the_weighted_draw():
    assert probabilities.moments(np.array([1.0, 3, 6, 6]), SIZES) == pytest.approx((29 / 8, 232 / 16 - (29 / 8) ** 2))
    assert probabilities.moments(np.zeros(4), SIZES) == (3, 2)


@pytest.mark.parametrize(("target", "coefficient"), [(3, 0.75), (3.2, -0.75), (2.8, 1.557692)])
def test_the_covariant_coefficient_has_its_reference_values(target, coefficient):
    fitness = np.array([11.0, 12, 14, 14])
    penalty = covariant.proportionate_penalty(fitness, SIZES, target)
    assert penalty == (pytest.approx(coefficient, abs=1e-6), True, 0)
    assert np.average(SIZES, weights=fitness - penalty.coefficient * SIZES) == pytest.approx(target)


def test_a_proportionate_target_is_met_exactly_whenever_some_plain_penalty_meets_it():
    rng, chosen = np.random.default_rng(0), settings(selection="proportionate")
    for _ in range(500):
        sizes, errors = rng.permutation(40)[:4] + 1, rng.choice([0, 0.5, 3, 100], 4)
        fitness = 1 / (1 + errors)
        target = np.average(sizes, weights=fitness - rng.uniform(-0.01, (fitness / sizes).min()) * sizes)
        penalty, mating = steered(chosen, errors, sizes, target)
        assert (penalty.is_within_reach, mating.clipped, mating.expected_size()) == (True, 0, pytest.approx(target))


@pytest.mark.parametrize("errors", [ERRORS, 5 / SIZES - 1, np.full(4, np.inf), np.array([99.0, 99, 99, 0])], ids=str)
def test_the_flag_says_whether_a_proportionate_target_is_met(errors):
    """The second case has fitness in proportion to size, which the plain formula would cancel altogether."""
    for target in np.arange(0.55, 6, 0.1):
        penalty, mating = steered(settings(selection="proportionate"), errors, SIZES, target)
        assert penalty.is_within_reach == (mating.expected_size() == pytest.approx(target)), target
        assert not (penalty.is_within_reach and mating.clipped)
        assert penalty.is_within_reach or abs(target - 3) > 0.4
        plain = mating_by_error(settings(selection="proportionate"), errors, SIZES).expected_size()
        assert abs(mating.expected_size() - target) <= abs(plain - target) + 1e-9, target


@pytest.mark.parametrize(
    ("target", "nearest", "is_within_reach"),
    [(4, 4.25, True), (3.8, 3.5, True), (2.75, 2.75, True), (2, 2.75, False), (6, 5.25, False)],
)
def test_a_tournament_takes_the_nearest_attainable_mean(target, nearest, is_within_reach):
    sizes, errors = np.array([1, 3, 5, 7]), 30 - np.array([10.0, 11, 12, 30])
    penalty, mating = steered(settings(tournament_size=2), errors, sizes, target)
    assert (mating.expected_size(), penalty.is_within_reach) == (nearest, is_within_reach)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_bisection_agrees_with_trying_every_order(scale):
    rng = np.random.default_rng(0)
    for _ in range(30):
        sizes, errors = rng.permutation(30)[:5] + 1, scale * rng.random(5)
        swaps = np.sort([(errors[a] - errors[b]) / (sizes[b] - sizes[a]) for a in range(5) for b in range(a)])
        between = [swaps[0] - scale, *(swaps[1:] + swaps[:-1]) / 2, swaps[-1] + scale]
        means = np.array([enumerated_odds(errors + c * sizes, 2) @ sizes for c in between])
        target = rng.uniform(sizes.min(), sizes.max())
        penalty, mating = steered(settings(tournament_size=2), errors, sizes, target)
        assert mating.expected_size() == pytest.approx(means[np.abs(means - target).argmin()])
        assert penalty.is_within_reach == (means.min() <= target <= means.max())


@pytest.mark.parametrize("selection", ["tournament", "proportionate"])
def test_equal_sizes_get_no_penalty(selection):
    assert covariant.penalty(settings(selection=selection), ERRORS, np.full(4, 7), 9) == (0, False, 0)


def test_the_next_mean_is_expected_on_target_with_the_elites_counted():
    rules = {"covariant_parsimony": "start + sin(t)", "selection": "proportionate", "elites": 5, "population": 100}
    run = Run("multiplexer", tables=["breeding"], **rules)
    run.advance()
    start = run.engine.population.mean_size()
    for generation in range(1, 6):
        run.advance()
        logged, bred = run.rows("parsimony").iloc[0], run.rows("breeding").iloc[0]
        assert logged.target == pytest.approx(start + math.sin(generation))
        assert (logged.within_reach, logged.clipped) == (True, 0)
        assert (bred.elite_nodes + 95 * bred.expected_size) / 100 == pytest.approx(logged.target)


def test_a_target_that_is_not_finite_is_refused():
    with pytest.raises(InputError, match="t=2"):
        Run(covariant_parsimony="1/(t-2)").advance(3)


def test_the_penalty_leaves_errors_and_elites_alone():
    run = Run(parsimony=1000.0, initial_programs=["x", "x*x*x*x*x*x - (x*x + x*x)*x*x + x*x"], tournament_size=99)
    best = run.advance()[1]
    assert run.advance()[0] == best
    assert run.engine.population.errors.tolist() == run.problem.errors(run.engine.population.stored).tolist()
    assert run.engine.population.mean_size() < 10
