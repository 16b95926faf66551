"""The search that all genomes share, on a representation that is simple enough to count."""

from typing import Literal

import numba
import numpy as np
import pytest
from every_engine import problem_named

from sgp.core.context import IslandContext
from sgp.engines.population import PopulationRecipe
from sgp.errors import InputError
from sgp.genomes import individuals
from sgp.genomes.representation import Expressed, Representation
from sgp.programs.forest import Forest
from sgp.programs.words import constant
from sgp.randomness import stream
from sgp.search import families
from sgp.search.evaluator import OutOfBudget

INF = np.inf


class Numbers(Representation):
    """A genome is one number, which is its program if it is even. Crossover adds 1,000 and mutation 100,001."""

    def __init__(self, first):
        self.first, self.expressed = first, 0
        self.crossover = "adding", lambda parents, donors: self.of(parents.compact().words + 1000)
        self.mutations = [("adding", lambda genomes: self.of(genomes.compact().words + 100_001))]

    @staticmethod
    def of(numbers):
        return Forest.packed(numbers, np.ones(len(numbers), int))

    def first_genomes(self, count):
        return self.of(np.resize(self.first, count))

    def express(self, genomes):
        self.expressed += len(genomes)
        return Expressed(Forest.of([[constant(n)] * (n % 2 == 0) for n in genomes.compact().words.tolist()]))

    def lift(self, program):
        return "not a number"


class NumberSettings(PopulationRecipe):
    name: Literal["numbers"] = "numbers"
    first: list[int] = [1, 2]

    def representation(self, problem, rng):
        return Numbers(self.first)


def begun(**settings):
    given = NumberSettings(**{"functions": ["add"], "population": 10, **settings})
    engine = given.build(problem_named("sextic")[1], IslandContext(0, 0, stream(0)))
    engine.next_generation()
    return engine


def numbers(engine):
    return engine.population.genomes.compact().words


def test_invalid_genomes_rank_last_and_are_counted_but_not_run():
    engine = begun()
    assert np.isinf(engine.population.errors).tolist() == [True, False] * 5
    assert (engine.evaluator.totals.evaluations, engine.evaluator.totals.nodes, engine.population.mean_size()) == (
        10,
        5,
        1,
    )
    assert engine.rows["validity"] == [(10, 5)] and engine.model().formula == "2"


def test_a_budget_ends_though_every_child_is_invalid():
    engine = begun(first=[2], crossover_rate=0, mutation_rate=1, elites=0)
    engine.evaluator.max_evaluations = 17
    with pytest.raises(OutOfBudget):
        engine.next_generation()
    assert (engine.evaluator.totals.evaluations, engine.evaluator.totals.nodes) == (17, 10)


def test_a_first_population_without_a_program_is_refused():
    with pytest.raises(InputError, match="no valid program"):
        begun(first=[1])


@pytest.mark.parametrize("replacement", ["generational", "steady_state", "plus"])
@pytest.mark.parametrize(("rate", "times"), [(0, 1), (1, 4)])
def test_a_new_genome_is_expressed_once_and_a_copy_never(replacement, rate, times):
    engine = begun(crossover_rate=rate, mutation_rate=rate, elites=0, replacement=replacement)
    for _ in range(3):
        engine.next_generation()
    assert engine.representation.expressed == 10 * times


@pytest.mark.parametrize(("one_operator", "shares"), [(False, [0.28, 0.42, 0.12, 0.18]), (True, [0.1, 0.6, 0.3, 0])])
def test_the_rates_of_operators(one_operator, shares):
    engine = begun(
        first=[0], population=5000, elites=0, crossover_rate=0.6, mutation_rate=0.3, one_operator=one_operator
    )
    engine.next_generation()
    assert [np.mean(numbers(engine) == n) for n in (0, 1000, 100_001, 101_001)] == pytest.approx(shares, abs=0.03)


@pytest.mark.parametrize(
    ("parents_then_children", "survivors"),
    [
        ([3, 4, 1, 2], [2, 3]),
        ([1, 4, 3, 2], [0, 3]),
        ([1, 4, 1, 5], [2, 1]),
        ([1, 1, 1, 1], [2, 3]),
        ([1, 1, INF, INF], [0, 1]),
        ([INF, 1, INF, INF], [1, 1]),
    ],
)
def test_a_family_passes_on_its_best_and_the_best_that_is_worse(parents_then_children, survivors):
    both = np.arange(2)
    assert families.survivors(np.array(parents_then_children, float), 0, both, both).tolist() == survivors


def test_a_mutant_stays_unless_it_is_invalid():
    assert families.survivors(np.array([1, 1, 9, INF]), 0, np.arange(2), np.empty(0, int)).tolist() == [2, 1]


@pytest.mark.parametrize("population", [2, 10, 11])
def test_parents_outlive_worse_children(population):
    engine = begun(first=[2, 4], population=population, families=True, crossover_rate=1, mutation_rate=0)
    engine.next_generation()
    assert engine.evaluator.totals.evaluations == 2 * population == 2 * len(engine.population.errors)
    assert np.count_nonzero(numbers(engine) < 1000) >= 1 + (population - 1) // 2


def test_packing_an_empty_text_last_writes_nothing_past_the_end():
    """Kernels check no bounds, so this compiles a copy that does."""
    genomes, programs, sizes = Forest.of([[5], [6, 7]]), Forest.of([[], []]), np.array([0.0, 1.0])
    parts = genomes.words, genomes.starts, genomes.ends, programs.words, programs.starts, programs.ends
    packed = Forest(*numba.njit(individuals._packed.py_func, boundscheck=True)(*parts, sizes.view(np.int64), 0))
    assert individuals.programs_of(packed).sizes.tolist() == [1, 0]  # a stand-in for the invalid one
    assert individuals.genomes_of(packed)[1].tolist() == [6, 7]
