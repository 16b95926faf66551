"""The operators that register, stack and T7 genomes share."""

import numpy as np
import pytest
from every_engine import evolved

from sgp.engines.recipes.linear import LinearRecipe
from sgp.errors import InputError
from sgp.programs.forest import Forest

LONGEST = 6


@pytest.fixture(params=[("linear", "sextic"), ("stack", "sextic"), ("linear", "t7")], ids="-".join)
def code(request):
    return evolved(*request.param, initial_length=(1, 9), max_length=LONGEST).representation


def lines(code, genomes):
    return [genomes[index].reshape(-1, code.width).tolist() for index in range(len(genomes))]


def test_first_genomes_have_every_length_allowed(code):
    assert set(map(len, lines(code, code.first_genomes(200)))) == set(range(1, LONGEST + 1))


def test_crossover_puts_any_segment_of_the_donor_in_the_place_of_any_of_the_parent(code):
    parent, donor = [0, 1, 2, 3], [4, 5, 6, 7, 8]
    parents, donors = (Forest.of([np.repeat(genome, code.width)] * 10_000) for genome in (parent, donor))
    children = {tuple(line[0] for line in child) for child in lines(code, code.crossover[1](parents, donors))}
    possible = {
        (*parent[:cut], *donor[first:stop], *parent[resume:])
        for cut in range(4)
        for resume in range(cut + 1, 5)
        for first in range(5)
        for stop in range(first + 1, 6)
    }
    assert children == {child for child in possible if len(child) <= LONGEST}


def test_mutations_touch_one_instruction_and_keep_to_the_limits(code):
    genomes = code.first_genomes(300)
    before = lines(code, genomes)
    longer, shorter, altered = (lines(code, mutation(genomes)) for _, mutation in code.mutations)
    assert lines(code, genomes) == before

    def less_one(genome):
        return [genome[:place] + genome[place + 1 :] for place in range(len(genome))]

    for old, long, short in zip(before, longer, shorter, strict=True):
        assert long == old if len(old) == LONGEST else old in less_one(long)
        assert short == old if len(old) == 1 else short in less_one(old)
    changes = [sum(a != b for a, b in zip(*pair, strict=True)) for pair in zip(before, altered, strict=True)]
    assert max(changes) == 1
    assert np.mean(changes) > 0.6


@pytest.mark.parametrize("engine", ["linear", "stack"])
def test_reuse_cannot_make_an_ant_too_large_to_hold(engine):
    assert evolved(engine, "ant").settings.max_size == 10_000
    assert evolved(engine, "sextic", max_size=None).settings.max_size is None


@pytest.mark.parametrize("given", [{"initial_length": (9, 2)}, {"population": 5_000_000}], ids=str)
def test_lengths_that_cannot_be_are_refused(given):
    with pytest.raises((InputError, ValueError), match="initial_length"):
        LinearRecipe(functions=["add"], **given)
