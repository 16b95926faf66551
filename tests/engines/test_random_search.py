"""Random search draws as the tree engine first does, and learns nothing."""

import numpy as np
import pytest
from every_engine import evolved, problem_named

from sgp.core.context import IslandContext
from sgp.engines.suitability import settings_for
from sgp.randomness import stream


def test_every_generation_is_a_first_generation_of_trees():
    chosen, problem = problem_named("sextic")
    search, rng = (
        settings_for("random", chosen, population=30).build(problem, IslandContext(0, 0, stream(1))),
        stream(1),
    )
    for _ in range(3):
        trees = settings_for("tree", chosen, population=30).build(problem, IslandContext(0, 0, rng))
        trees.next_generation()
        search.next_generation()
        np.testing.assert_array_equal(search.population.stored.compact().words, trees.population.stored.compact().words)


def test_its_champion_is_the_best_of_all_generations():
    search, bests = evolved("random", "multiplexer"), []
    for _ in range(12):
        bests.append(search.best_error())
        search.next_generation()
    best = min(*bests, search.best_error())
    assert problem_named("multiplexer")[1].train_error(search.model()) == best < max(bests)


def test_its_settings_are_checked_as_those_of_trees():
    with pytest.raises(ValueError, match="must be"):
        evolved("random", "sextic", initial_depth=(4, 2))
