"""Tarpeian control, per-node mutation, rejected crossovers and introns, and what every control must keep."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from evolving import CONTROLS, COPYING, EVERY_MUTATION, Run
from oracles import arguments, assert_distributed, depth, forest_of, random_tree, size

from sgp.programs.formula import formula
from sgp.programs.parser import parse
from sgp.programs.primitives import primitive
from sgp.record.schema import PROBES

each_control = pytest.mark.parametrize("control", CONTROLS.values(), ids=CONTROLS)


@pytest.mark.parametrize("rate", [0.3, 1])
def test_tarpeian_victims_are_above_the_mean_size_and_are_never_evaluated(rate):
    run = Run("multiplexer", tarpeian=rate, population=2000, initial_depth=(1, 3))
    run.advance()
    trees, errors = run.advance(), run.engine.population.errors
    is_victim, is_large = np.isinf(errors), run.engine.population.stored.sizes > run.engine.population.mean_size()
    assert not is_victim[~is_large].any()
    assert_distributed(is_victim[1:][is_large[1:]], {True: rate, False: 1 - rate})
    assert run.scored[2000:] == [tree for tree, lost in zip(trees, is_victim, strict=True) if not lost]
    assert errors[~is_victim].tolist() == run.errors[2000:]
    assert run.scorer.totals.evaluations == 4000 - is_victim.sum()


def test_tarpeian_control_spares_elites_and_those_of_exactly_the_mean_size():
    exact = "x*x*x*x*x*x - (x*x + x*x)*x*x + x*x"
    run = Run(**COPYING, tarpeian=1, selection="uniform", initial_programs=["x", "x", exact], elites=3)
    run.advance(2)
    assert run.engine.population.errors[:3].max() < 1e-9
    assert np.isinf(run.engine.population.errors[3:]).tolist() == (run.engine.population.stored.sizes[3:] > 1).tolist()
    level = Run(**COPYING, tarpeian=1, initial_programs=["x + x"])
    level.advance(2)
    assert np.isfinite(level.engine.population.errors).all()


def test_a_child_survives_per_node_mutation_with_the_chance_that_its_size_gives():
    program = {"initial_programs": ["x*x + x*x"], "population": 4000, "elites": 50}
    run = Run(**COPYING, **program, node_mutation_rate=0.1)
    original, children = run.advance()[0], run.advance()
    assert children[:50] == [original] * 50
    assert_distributed([child == original for child in children[50:]], {True: 0.9**7, False: 1 - 0.9**7})


@pytest.mark.parametrize("rule", ["worse", "not_better"])
def test_a_rejected_crossover_gives_way_to_its_root_parent(rule):
    run = Run("multiplexer", tables=["births"], reject_crossovers=rule, population=300, crossover_rate=0.7)
    parents, fates = run.advance(), Counter()
    children = run.advance()
    for birth, born, kept in zip(run.rows("births").itertuples(), run.scored[300:], children, strict=True):
        change = np.sign(birth.error - birth.parent_error)
        is_rejected = birth.operator == "subtree" and change >= (rule == "worse")
        assert kept == (parents[birth.parent] if is_rejected else born)
        fates[birth.operator, change] += 1
    assert all(fates[case] for case in [("subtree", -1), ("subtree", 0), ("subtree", 1), ("copy", 1)])
    assert run.engine.population.errors.tolist() == run.problem.errors(run.engine.population.stored).tolist()


def with_introns(tree, random):
    inner = (tree[0], *(with_introns(argument, random) for argument in arguments(tree))) if arguments(tree) else tree
    return ("intron", inner) if random.random() < 0.4 else inner


@pytest.mark.parametrize("name", ["sextic", "diabetes", "parity", "classifier", "ant"])
def test_introns_change_no_error_and_survive_printing(name):
    run, random = Run(name), Random(0)
    domain, names = run.problem.domain, run.problem.input_names
    functions = {function: primitive(domain, function).arity for function in run.settings.functions}
    leaves = [*range(len(names)), *[2.0] * (domain in ("real", "discrete"))]
    trees = [random_tree(random, functions, leaves, random.randrange(5)) for _ in range(300)]
    padded = forest_of([with_introns(with_introns(tree, random), random) for tree in trees], domain)
    assert run.problem.errors(padded).tolist() == run.problem.errors(forest_of(trees, domain)).tolist()
    for index in range(30):
        assert parse(formula(padded[index], names), domain, names).tolist() == padded[index].tolist()


def test_introns_are_drawn_as_so_many_more_functions():
    run = Run(introns=3, functions=["add"], initialisation="sized", initial_size=(3, 3), population=4000)
    assert_distributed([tree[0] for tree in run.advance()], {"intron": 0.75, "add": 0.25})


@each_control
@pytest.mark.parametrize(("max_size", "max_depth"), [(1, None), (25, 0), (9, None), (25, 3)])
def test_limits_hold_under_every_control(control, max_size, max_depth):
    limits = {"max_size": max_size, "max_depth": max_depth, "functions": ["neg", "add", "if"]}
    run = Run(**{"mutation": EVERY_MUTATION, **control, **limits}, mutation_rate=0.5)
    trees = run.advance(6) + run.scored
    assert max(map(size, trees)) <= max_size
    assert max_depth is None or max(map(depth, trees)) <= max_depth


@each_control
@pytest.mark.parametrize("population", [1, 2])
def test_every_control_copes_with_a_tiny_population_that_is_not_finite(control, population):
    programs = ["1e300 * 1e300", "1e300 * 1e300 + x"][:population]
    run = Run(**control, tables=["breeding", *PROBES], population=population, elites=0, initial_programs=programs)
    assert (
        len(run.advance(5)) == len(run.engine.population.errors) == len(run.engine.population.lineage_ids) == population
    )


@pytest.mark.parametrize(
    "settings",
    [{}, {"replacement": "plus"}, {"replacement": "steady_state"}, *CONTROLS.values()],
    ids=["plain", "plus", "steady", *CONTROLS],
)
def test_no_probe_changes_the_search(settings):
    plain, probed = Run(**settings), Run(**settings, tables=["breeding", *PROBES])
    assert plain.advance(5) == probed.advance(5)
    assert (plain.scored, plain.rng.tolist()) == (probed.scored, probed.rng.tolist())


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"tarpeian": 0.5, "replacement": "plus"}, "engine.replacement=generational"),
        ({"covariant_parsimony": "9", "parsimony": 1}, "together"),
        ({"covariant_parsimony": "strat"}, "start"),
        ({"equalisation": "dynamic", "tarpeian": 0.5}, "together"),
        ({"equalisation": "static"}, "engine.max_size"),
    ],
)
def test_controls_that_cannot_work_are_refused(settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        Run(**settings)
