"""A migrant keeps its outputs in every pair of engines, and is refused only for a limit that it breaks."""

import itertools
import random

import numpy as np
import pytest
from every_engine import EXPRESSIONS, evolved, migration_of, problem_named, problems_for
from oracles import depth, forest_of, random_tree, size, trees_of

from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.graph_building import expanded
from sgp.programs.primitives import primitive
from sgp.search.recipe import ENGINES

LIMITS = {"max_size": 25, "max_depth": 5}
HOME = np.array([0])


def outputs(problem, graph):
    """On rows that no engine has seen; for an ant, its whole program."""
    if not problem.domain.can_predict:
        return expanded(graph)
    rows = np.random.default_rng(1).uniform(-3, 3, (256, len(problem.input_names)))
    return problem.model(graph).predict(rows if problem.domain.is_continuous else rows > 0)


def refusal(receiver, problem, graph):
    """If there is none, the program has been admitted with its outputs."""
    way_in = migration_of(receiver)
    if isinstance(lifted := way_in.lift(graph), str):
        return lifted
    way_in.admit_lifted(Forest.of([lifted]), np.array([1.0]), HOME)
    np.testing.assert_array_equal(outputs(problem, way_in.graph_of(0)), outputs(problem, graph))
    return None


@pytest.mark.parametrize(("source", "destination"), list(itertools.product(EXPRESSIONS, repeat=2)))
def test_lifting_keeps_outputs(source, destination):
    for name in sorted(set(problems_for(source)) & set(problems_for(destination))):
        chosen, problem = problem_named(name)
        extra = ["logistic"] * problem.domain.is_continuous  # which geometric operators bring in
        receiver = evolved(destination, name, functions=chosen.engine_defaults()["functions"] + extra, length=60)
        sender, reasons = evolved(source, name, pace=8, initial_depth=(1, 3)), []
        for _ in range(3):
            graphs = map(migration_of(sender).graph_of, range(len(sender.population)))
            reasons += [refusal(receiver, problem, graph) for graph in graphs if not isinstance(graph, str)]
            sender.next_generation()
        assert None in reasons
        assert all(reason.startswith("over engine.") for reason in filter(None, reasons)), reasons


@pytest.mark.parametrize("block", ["fixed", "varying", "multiple_size"])
def test_a_block_climber_builds_on_an_immigrant_with_shared_parts(block):
    problem, sender = problem_named("multiplexer")[1], evolved("slp", "multiplexer", 3, length=40)
    errors = sender.population.errors
    best = int(errors.argmin())
    climber = evolved("sshc", "multiplexer", block=block, block_variables=4)
    way_in = migration_of(climber)
    way_in.admit_lifted(Forest.of([way_in.lift(migration_of(sender).graph_of(best))]), errors[[best]], HOME)
    climber.next_generation()
    assert problem.train_error(climber.model()) == climber.population.errors[0] < errors[best]


@pytest.mark.parametrize("engine", EXPRESSIONS)
def test_every_program_within_the_limits_is_accepted_and_no_other(engine):
    limits = {key: LIMITS[key] if key in ENGINES[engine].model_fields else np.inf for key in LIMITS}
    for name in problems_for(engine):
        (chosen, problem), draws = problem_named(name), random.Random(engine)
        functions = {each: primitive(problem.domain, each).arity for each in chosen.engine_defaults()["functions"]}
        leaves = [*range(len(problem.input_names)), *[0.1, -7.25e9] * problem.domain.is_continuous]
        trees = [random_tree(draws, functions, leaves, draws.randrange(8)) for _ in range(60)]
        forest, receiver = forest_of(trees, problem.domain), evolved(engine, name, **LIMITS, length=25)
        for index, tree in enumerate(trees_of(forest)):
            broken = {"over engine.max_size"} if size(tree) > limits["max_size"] else set()
            broken |= {"over engine.max_depth"} if depth(tree) > limits["max_depth"] else set()
            assert refusal(receiver, problem, lower(forest.take(np.array([index])))) in (broken or {None}), tree
        receiver.next_generation()
