"""Cellular encoding, against a circuit whose graph is edited literally."""

import numpy as np
import pytest
from every_engine import evolved

from sgp.engines.developmental.cellular import serial_and_cut
from sgp.engines.recipes.developmental import CellularRecipe
from sgp.errors import InputError
from sgp.problems.built_in.boolean import OddParity
from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.primitives import primitive
from sgp.programs.words import arity_of, index_of, symbol
from sgp.randomness import stream

GATES = ["and", "or", "nand", "not", "if"]
SERIAL, CUT = serial_and_cut("boolean")
XOR = "0 1 or 0 1 nand and"


def cells(bits, **settings):
    problem = OddParity(name="odd_parity", bits=bits).build(None, 0)
    return CellularRecipe(functions=GATES, **settings).representation(problem, stream(bits)), problem


def genome(bits, postfix):
    words = {"serial": SERIAL, "cut": CUT, "again": symbol(bits, 0)}
    words |= {name: primitive("boolean", name).word for name in GATES}
    return Forest.of([[words.get(name) or symbol(int(name), 0) for name in postfix.split()]])


class Cell:
    def __init__(self, head, links, began, gate=None):
        self.head, self.links, self.began, self.gate = head, links, began, gate

    def tree(self):
        return [word for link in self.links for word in link.tree()] + [self.gate] * (self.gate is not None)


def grown(words, bits):
    """Edits a graph of cells, in an arbitrary order, until each is a gate or a wire. Then reads it as a tree."""
    stack = []
    for word in words.tolist():
        first = len(stack) - arity_of(word)
        stack[first:] = [(word, *stack[first:])]
    sources = [Cell(None, [], 0, symbol(index, 0)) for index in range(bits)]
    active = [embryo := Cell(stack[0], sources, bits)]
    while active:
        cell = active.pop(0)
        (word, *branches), links = cell.head, cell.links
        if word == CUT:
            cell.head, cell.links = branches[0], links[1:] or links
            active.append(cell)
        elif word == SERIAL:
            cell.head, cell.links = branches[1], [Cell(branches[0], links, cell.began), *links]
            active += [cell, cell.links[0]]
        elif branches:
            cell.gate, cell.links = word, [Cell(branch, links, cell.began) for branch in branches]
            active += cell.links
        elif index_of(word) == bits and 1 < len(links) < cell.began:
            cell.head, cell.began = stack[0], len(links)
            active.append(cell)
        else:
            cell.links = [links[index_of(word) % bits % len(links)]]
    return embryo.tree()


def test_a_serial_division_feeds_one_cell_to_many():
    own, problem = cells(2)
    assert problem.model(lower(own.express(genome(2, f"1 not {XOR} serial")).programs)).formula == (
        "and(or(not(d1), d0), nand(not(d1), d0))"
    )


@pytest.mark.parametrize("bits", [2, 3, 8, 13])
def test_one_recursive_genome_grows_parity_of_any_width(bits):
    own, problem = cells(bits)
    programs = own.express(genome(bits, f"again cut {XOR} serial")).programs
    assert problem.errors(programs).tolist() == [0]
    assert np.count_nonzero(arity_of(programs[0])) == 3 * (bits - 1)


def test_development_that_takes_too_many_edits_is_invalid():
    edits = genome(4, f"again cut {XOR} serial")
    assert [cells(4, max_edits=limit)[0].express(edits).programs.nodes > 0 for limit in (29, 30)] == [False, True]


def test_a_start_without_a_valid_genome_names_the_limit_on_edits():
    with pytest.raises(InputError, match="max_edits"):
        evolved("cellular", "multiplexer", max_edits=1)


def test_bred_genomes_develop_as_by_literal_edits():
    own = cells(5)[0]
    genomes = own.first_genomes(400)
    for _, mutation in own.mutations:
        genomes = mutation(own.crossover[1](genomes, genomes.take(slice(None, None, -1))))
    sizes = listings.measured(own.express(genomes).programs)[0]
    genomes = genomes.take(np.flatnonzero((sizes > 0) & (sizes < 2000)))
    trees = listings.written_out(own.express(genomes).programs)
    assert np.count_nonzero(trees.sizes > 3) > 100
    assert all(trees[index].tolist() == grown(genomes[index], 5) for index in range(len(trees)))


def test_an_immigrant_must_fit_the_genome():
    own = cells(2)[0]
    program = lower(own.express(genome(2, XOR)).programs)
    assert len(own.lift(program)) == 7
    assert cells(2, max_length=6)[0].lift(program) == "over engine.max_length"
    assert cells(2, max_edits=6)[0].lift(program) == "over engine.max_edits"
