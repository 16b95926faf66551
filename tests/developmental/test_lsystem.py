"""L-systems, against rewriting that is done literally."""

import numpy as np
import pytest
from every_engine import problem_named

from sgp.engines.recipes.developmental import LSystemRecipe
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.parser import parse
from sgp.programs.words import arity_of, symbol
from sgp.randomness import stream


def systems(problem="quartic", **settings):
    chosen, built = problem_named(problem)
    return LSystemRecipe(**{**chosen.engine_defaults(), **settings}).representation(built, stream(problem))


def genome(rewrites, fallbacks, *trees):
    parts = [parse(text, "real", ["x", "A", "B", "C"]) for text in [*fallbacks, *trees]]
    return Forest.of([np.concatenate([[rewrites], *parts])])


def parts_of(words):
    """The rewrites, three fallbacks, three rules and the axiom."""
    stack = []
    for word in words.tolist():
        first = len(stack) - arity_of(word)
        stack[first:] = [[*(each for tree in stack[first:] for each in tree), word]]
    assert len(stack) == 8
    return stack


def rewritten(words, inputs):
    (rewrites,), *trees, program = parts_of(words)
    names = [symbol(inputs + index, 0) for index in range(3)]
    for replacements in [trees[3:]] * rewrites + [trees[:3]]:
        table = dict(zip(names, replacements, strict=True))
        program = [each for word in program for each in table.get(word, [word])]
    return program


def test_three_rewrites_give_the_quartic():
    programs = systems().express(genome(3, "xxx", "x * (1 + A)", "B", "C", "A")).programs
    model = problem_named("quartic")[1].model(lower(programs))
    assert model.formula == "x * (1 + x * (1 + x * (1 + x)))"
    assert model.predict([[2.0]]).tolist() == [30]


def test_symbols_are_rewritten_together():
    programs = systems().express(genome(1, "123", "B", "A", "C", "A - B")).programs
    assert problem_named("quartic")[1].model(lower(programs)).formula == "2 - 1"


def test_work_is_linear_in_the_rewrites():
    programs = systems().express(genome(100, "xxx", "A + A", "B", "C", "A")).programs
    assert (programs.nodes, listings.measured(programs)[0][0]) == (201, 2.0**101)


@pytest.mark.parametrize("problem", ["sextic", "multiplexer", "ant"])
def test_bred_genomes_develop_as_by_literal_rewriting(problem):
    own, inputs = systems(problem), len(problem_named(problem)[1].input_names)
    genomes = own.first_genomes(150)
    for _, mutation in own.mutations:
        genomes = mutation(own.crossover[1](genomes, genomes.take(slice(None, None, -1))))
    genomes = genomes.take(np.flatnonzero(listings.measured(own.express(genomes).programs)[0] < 2000))
    trees = listings.written_out(own.express(genomes).programs)
    assert len(trees) > 100
    assert all(trees[index].tolist() == rewritten(genomes[index], inputs) for index in range(len(trees)))


def test_an_operator_changes_one_part_and_reaches_each_of_its_own():
    own = systems("multiplexer")
    parents = own.first_genomes(200)
    children = {name: mutation(parents) for name, mutation in own.mutations}
    children["crossover"] = own.crossover[1](parents, own.first_genomes(200))
    for name, varied in children.items():
        pairs = (zip(parts_of(parents[index]), parts_of(varied[index]), strict=True) for index in range(200))
        changed = [[part for part, (old, new) in enumerate(pair) if old != new] for pair in pairs]
        assert max(map(len, changed)) == 1
        assert set().union(*changed) == {"rewrites": {0}, "fallback": {1, 2, 3}}.get(name, {4, 5, 6, 7})


def test_first_genomes_keep_every_limit():
    own = systems(max_size=20, max_depth=4, max_length=24)
    genomes = own.first_genomes(300)
    sizes, depths = listings.measured(own.express(genomes).programs)
    assert 15 < sizes.max() <= 20
    assert depths.max() == 4
    assert genomes.sizes.max() <= 24
    assert set(genomes.words[genomes.starts]) == set(range(7))


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"max_length": 7}, "max_length=8"), ({"max_length": 10_000, "max_rewrites": 100}, "at most")],
)
def test_a_genome_has_room_for_its_rules_and_a_program_for_its_rewrites(settings, words):
    with pytest.raises(ValueError, match=words):
        systems(**settings)
