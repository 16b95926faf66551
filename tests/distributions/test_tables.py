"""The models that keep tables, against worked examples and plain versions of their rules."""

import math

import numpy as np
import pytest
from estimating import derivations, engine, learned, shares, teach
from grammar_tools import problem
from pytest import approx

from sgp.engines.distributions.tables import TABLE, USED, choices_in
from sgp.programs.forest import Forest
from sgp.randomness import stream

STEADY = {"mutation_chance": 0, "elitist_rate": 0}
THREE = "<e> ::= x | y | z"


def pipe(**settings):
    """F = {add, mul} and T = {x, a constant}."""
    return engine("pipe", problem("quartic"), functions=["add", "mul"], random_constants=(0, 1), **STEADY | settings)


def weights(search):
    tables = search.strategy.distribution.tables
    return tables.weights[1 : tables.counters[USED]]


def test_pipes_worked_example():
    teach(search := pipe(), ["x + x"], [1.0])
    root, left, right = weights(search)
    assert (root[0], root[2]) == approx((1 - 0.9 * 0.999**48, 0.4 * 0.999**48), rel=1e-12)
    assert (root[0], root[2], root[0] * left[2] * right[2]) == approx((0.142200, 0.381244, 0.026065), abs=1e-6)


def test_pipe_matches_its_passes_one_by_one():
    search, least = pipe(learning_rate=0.2), math.inf
    table = np.tile([0.1, 0.1, 0.4, 0.4], (3, 1))
    for text, choices, error in [("x * x", [1, 2, 2], 4.0), ("x + 0.5", [0, 2, 3], 1.0), ("0.5 * x", [1, 3, 2], 3.0)]:
        teach(search, [text], [error])
        least, now = min(least, error), table[range(3), choices].prod()
        while table[range(3), choices].prod() < now + (1 - now) * 0.2 * (1e-6 + least) / (1e-6 + error):
            for row, choice in zip(table, choices, strict=True):
                raised = row[choice] + 0.02 * (1 - row[choice])
                row *= (1 - raised) / (1 - row[choice])
                row[choice] = raised
        np.testing.assert_allclose(weights(search), table, rtol=1e-9)


def test_pipe_learns_a_program_whose_probability_underflows():
    teach(search := pipe(max_depth=None), [text := "x + x"], [1.0])
    for _ in range(9):
        text = f"({text}) * ({text})"
    assert 2047 * math.log(0.4) < math.log(5e-324)
    teach(search, [text], [0.0])
    assert np.sort(weights(search), axis=1)[:, -1].prod() == approx(0.01, rel=0.01)


def test_pipe_learns_from_the_smaller_of_equals_and_nothing_from_an_infinite_error():
    teach(search := pipe(), ["x * x", "x + x"], [math.inf, math.inf])
    assert not len(weights(search))
    teach(search, ["x * x", "x", "x + x"], [1.0, 1.0, 2.0])
    assert len(weights(search)) == 1 and weights(search)[0, 2] > 0.4


def test_pipe_repeats_a_constant_only_above_the_threshold():
    for threshold, share in (0.3, 0.7), (0.9, 0):
        teach(search := pipe(learning_rate=0.5, constant_threshold=threshold), ["0.25"])
        assert shares(search).get("0.25", 0) == approx(share, abs=0.04)


def test_pipe_prunes_the_arguments_that_a_certain_symbol_lacks():
    for threshold, is_forgotten in (0.9, True), (0.999999, False):
        search = pipe(learning_rate=0.95, prune_threshold=threshold)
        teach(search, ["x + x * x"])
        teach(search, ["x"])
        assert np.allclose(weights(search)[1:], [0.1, 0.1, 0.4, 0.4]) == is_forgotten


def test_pipes_mutation_has_its_rate():
    changed = 0
    for seed in range(300):
        search = pipe(mutation_chance=0.8, learning_rate=1e-9)
        search.strategy.distribution.learn(derivations(search, "x + x"), np.zeros(1), stream(seed))
        assert weights(search).sum(axis=1) == approx(1)
        changed += np.count_nonzero(abs(weights(search)[:, 1] - 0.1) > 1e-3)
    assert changed / 900 == approx(1 - (1 - 0.8 / (4 * math.sqrt(3))) ** 4, abs=0.05)


def test_only_a_node_that_knows_its_parent_keeps_two_programs_apart():
    found = {}
    for context in "position", "parent":
        search = engine("pipe", context=context, learning_rate=0.3, **STEADY)
        for text in ["x + x", "y * y"] * 30:
            teach(search, [text])
        found[context] = sum(shares(search).get(text, 0) for text in ("x + x", "y * y"))
    assert found["parent"] > 0.9 > 0.5 > found["position"]


def test_scfgs_worked_example_and_its_rates():
    samples = ["x"] * 6 + ["y"] * 3 + ["z"]
    teach(search := engine("scfg", rules=THREE, learning_rate=1, exploration=0), samples)
    assert weights(search)[0] == approx([0.6, 0.3, 0.1])
    assert shares(search) == approx({"x": 0.6, "y": 0.3, "z": 0.1}, abs=0.025)
    teach(search := engine("scfg", rules=THREE), samples)
    assert weights(search)[0] == approx([0.98 * (0.7 / 3 + 0.3 * share) + 0.02 / 3 for share in (0.6, 0.3, 0.1)])


@pytest.mark.parametrize(("context", "share"), [("depth", 1), ("none", 1 / 3 * 4 / 9)])
def test_tables_by_depth_tell_the_root_from_its_arguments(context, share):
    teach(search := engine("scfg", context=context, learning_rate=1, exploration=0, max_size=30), ["x + x"])
    assert shares(search)["x + x"] == approx(share, abs=0.02)


@pytest.mark.parametrize("limit", [{"max_depth": 1}, {"max_size": 4}], ids=str)
def test_choices_that_do_not_fit_give_their_share_to_the_others(limit):
    found = shares(engine("scfg", terminal_share=0.4, **limit), 20_000)
    expected = {f"{a} {sign} {b}": 0.3 / 9 for a in "xyz" for sign in "+*" for b in "xyz"}
    assert found == approx(expected | dict.fromkeys("xyz", 0.4 / 3), abs=0.008)


@pytest.mark.parametrize(("name", "context"), [("scfg", {"context": "none"}), ("peel", {})])
@pytest.mark.parametrize("limit", [{"max_depth": 1}, {"max_size": 3}], ids=str)
def test_a_leaf_that_a_limit_forces_says_nothing_against_functions(name, context, limit):
    """Of three uses, the root's goes to add. Each leaf's leaves 0.3 to either function, and gives 0.4 to x."""
    teach(search := engine(name, terminal_share=0.4, learning_rate=1, exploration=0, **context, **limit), ["x + x"])
    assert learned(search)["any depth"] == approx({"add": 1.6 / 3, "mul": 0.6 / 3, "x": 0.8 / 3, "y": 0, "z": 0})


def test_a_model_that_learns_from_all_of_its_samples_stays_as_it_was():
    search = engine("scfg", context="none", terminal_share=0.3, max_depth=3, max_size=11, learning_rate=1)
    model = search.strategy.distribution
    model.learn(model.sample(20_000, rng := stream("unselected")), np.zeros(20_000), rng)
    assert model.tables.weights[1] == approx([0.35, 0.35, 0.1, 0.1, 0.1], abs=0.01)


def test_a_split_alone_changes_no_sample():
    teach(search := engine("peel", max_depth=3, max_tables=12), ["x + y * z", "x * x", "y"])
    model, before = search.strategy.distribution, shares(search)
    while any(model.split(table) for table in reversed(range(1, model.tables.counters[USED])) if is_live(model, table)):
        assert shares(search) == before
    assert len(weights(search)) in (11, 12)
    assert any(" in root." in context for context in learned(search))


def is_live(model, table):
    samples = model.sample(300, stream("live"))
    return table in choices_in(model.space, model.tables, samples.words, samples.starts, samples.ends)[:, TABLE]


def test_peel_splits_until_it_tells_two_arguments_apart():
    search = engine("peel", max_depth=1, split_interval=1, exploration=0)
    for _ in range(30):
        teach(search, ["x + y"])
    assert list(learned(search)) == ["before learning", "depth 0", "depth 1 in root.1", "depth 1 in root.2"]
    assert shares(search)["x + y"] > 0.99


def test_ants_worked_example():
    search = engine("ants", rules="<e> ::= x | y", deposit="each", evaporation=0.1, pheromone=(0.01, 100))
    teach(search, ["x"], [1.0])
    assert 2 * weights(search)[0] == approx([1.4, 0.9])


@pytest.mark.parametrize("deposit", ["each", "best"])
def test_pheromone_that_evaporates_when_read_equals_that_which_always_does(deposit):
    search = engine("ants", context="depth", max_depth=1, deposit=deposit, evaporation=0.2, pheromone=(0.3, 2))
    trails = {"x + x": ([0, 1], [0, 2]), "y * z": ([0, 1, 1], [1, 3, 4]), "z": ([0], [4])}
    pheromone, best, draws = np.ones((2, 5)), (math.inf, ""), np.random.default_rng(0)
    for step in range(40):
        text, error = draws.choice(list(trails), p=[0.2, 0.2, 0.6]), float(draws.integers(4) + (40 - step) // 8)
        teach(search, [text], [error])
        best = (error, text) if error <= best[0] else best
        pheromone *= 0.8
        pheromone[trails[text if deposit == "each" else best[1]]] += 1 / (1 + error) if deposit == "each" else 1
        pheromone = pheromone.clip(0.3, 2)
        if step % 5 == 0:
            found = [list(learned(search)[f"depth {depth}"].values()) for depth in range(2)]
            np.testing.assert_allclose(found, pheromone / pheromone.sum(axis=1, keepdims=True), rtol=1e-9)


def test_pheromone_holds_a_choice_among_a_thousand():
    search = engine("ants", rules="<e> ::= GE_RANGE:1000")
    for _ in range(500):
        search.strategy.distribution.learn(Forest.of([[7]]), np.zeros(1), stream(0))
    assert learned(search)["<e> root"]["7"] == approx(5 / 6, abs=0.01)


def test_a_full_model_forgets_what_it_trained_longest_ago():
    search = engine("pipe", max_tables=6, **STEADY)
    teach(search, ["x + y * (z + x)"])
    assert len(weights(search)) == 6
    teach(search, ["x * y"])
    recent = weights(search)[:3].copy()
    search.strategy.distribution.make_room()
    np.testing.assert_array_equal(weights(search), recent)
