"""Cellular encoding, after Gruau (1992). A genome is a tree of edits, which an embryo with every input reads first.

A cell has a row of links coming in, and one going out. What it reads next is one of these:

    a function   it divides in parallel: a cell with the same links for each branch, and that gate to join them
    serial       it divides in series: the first cell's output becomes the second's first link, ahead of the others
    cut          it loses its first link, unless that is its only one
    leaf i       it becomes a wire from its ith link, counted round; a constant makes it a source
    again        it goes back to the root, if it has over one link but fewer than last time there; otherwise as leaf 0
"""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.engines.developmental.settings import CellularSettings
from sgp.engines.developmental.tree_genomes import TreeGenomes
from sgp.genomes.representation import Expressed
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest, longest
from sgp.programs.graph import Graph, reference
from sgp.programs.graph_building import expanded, expanded_size
from sgp.programs.listings import WIDTH, effective
from sgp.programs.primitives import primitive
from sgp.programs.value_types import BOOLEAN, REAL, ValueType
from sgp.programs.words import arity_of, index_of, is_constant, symbol
from sgp.randomness import Stream
from sgp.trees import growth
from sgp.trees.alphabet import alphabet
from sgp.trees.subtrees import subtree_sizes
from sgp.trees.vocabulary import missing_function

_READ, _FEED, _JOIN = range(3)  # a task reads an edit, or first takes a new link, or joins finished cells


def serial_and_cut(domain: ValueType) -> tuple[int, int]:
    """Returns the words of these two edits. Tree operators know only primitives, so they borrow another type's."""
    if domain == REAL:
        return primitive(BOOLEAN, "and").word, primitive(BOOLEAN, "not").word
    return primitive(REAL, "add").word, primitive(REAL, "neg").word


class CellularEncoding(TreeGenomes):
    """The representation of cellular encoding. A genome that needs more than engine.max_edits is invalid."""

    remedy = "raise engine.max_edits, engine.max_size, engine.max_depth or engine.population"

    def __init__(self, settings: CellularSettings, problem: BaseProblem, rng: Stream) -> None:
        constants = settings.constants, settings.random_constants
        self._settings, self._inputs, self._edits = settings, len(problem.input_names), serial_and_cut(problem.domain)
        symbols = alphabet(problem.domain, settings.functions, self._inputs + 1, *constants)  # the last leaf is again
        super().__init__(np.append(symbols, self._edits), settings.max_length, rng)

    def first_genomes(self, count: int) -> Forest:
        """The genomes keep to the circuit's limits, which only recursion and serial division can then break."""
        settings = self._settings
        deepest = settings.initial_depth[1] if settings.max_depth is None else settings.max_depth
        low, high = (min(depth, deepest) for depth in settings.initial_depth)
        room = min(self._max_length, settings.max_size or self._max_length)
        return growth.ramped(self._symbols, count, "ramped", (low, high), room, self._rng)

    def express(self, genomes: Forest) -> Expressed:
        trees = genomes.words, genomes.starts, genomes.ends
        return Expressed(effective(Forest(*_circuits(*trees, self._inputs, *self._edits, self._settings.max_edits))))

    def lift(self, program: Graph) -> np.ndarray | str:
        """A program's tree is the genome that grows it by parallel divisions alone."""
        if (size := expanded_size(program)) > min(self._max_length, self._settings.max_edits):
            return "over engine.max_length" if size > self._max_length else "over engine.max_edits"
        return missing_function(self._symbols, program.words) or expanded(program)


@kernel
def _circuits(
    words: np.ndarray, firsts: np.ndarray, stops: np.ndarray, inputs: int, serial: int, cut: int, max_edits: int
) -> tuple:
    """Returns the listings that the genomes grow."""
    most = WIDTH * (max_edits + 1)
    listings, starts, ends = np.empty(most, np.int64), np.empty_like(firsts), np.empty_like(firsts)
    room, used = longest(firsts, stops), 0
    sizes, outputs = np.empty(room, np.int64), np.zeros(room + most, np.int64)
    links, tasks = np.empty((inputs + max_edits, 2), np.int64), np.empty((most, 5), np.int64)
    for index in range(inputs):
        links[index, 0], links[index, 1] = symbol(index, 0), index + 1
    for genome in range(len(firsts)):
        if used + most > len(listings):
            listings = np.concatenate((listings, np.empty(len(listings), np.int64)))
        subtree_sizes(words, firsts[genome], stops[genome], sizes, outputs)
        edits, starts[genome] = words[firsts[genome] : stops[genome]], used
        used += _develop(edits, sizes, inputs, serial, cut, links, tasks, outputs, listings[used : used + most])
        ends[genome] = used
    return listings[:used], starts, ends


@helper
def _develop(
    edits: np.ndarray,
    sizes: np.ndarray,
    inputs: int,
    serial: int,
    cut: int,
    links: np.ndarray,
    tasks: np.ndarray,
    outputs: np.ndarray,
    listing: np.ndarray,
) -> int:
    """Writes one genome's listing. Returns its length, or 0 if development takes too many edits.

    `outputs` is the stack of finished cells. An entry of `links` holds a signal and the next entry, so
    cells share the rows that they inherit. A cell has `count` links from `first`, and had `began` at the root.
    """
    _set_task(tasks, 0, _READ, len(edits) - 1, 0, inputs, inputs)
    waiting, finished, linked, length, allowed = 1, 0, inputs, 0, len(links) - inputs
    while waiting:
        waiting -= 1
        kind, node = tasks[waiting, 0], tasks[waiting, 1]
        first, count, began = tasks[waiting, 2], tasks[waiting, 3], tasks[waiting, 4]
        word, arity = edits[node], arity_of(edits[node])
        if kind == _JOIN:
            finished -= arity
            listing[length] = word
            for place in range(WIDTH - 1):
                listing[length + 1 + place] = outputs[finished + place]
            outputs[finished], finished, length = reference(length // WIDTH), finished + 1, length + WIDTH
            continue
        if allowed == 0:
            return 0
        allowed -= 1
        if kind == _FEED:
            finished -= 1
            links[linked, 0], links[linked, 1] = outputs[finished], first
            first, count, linked = linked, count + 1, linked + 1
        if word == cut:
            _set_task(
                tasks, waiting, _READ, node - 1, links[first, 1] if count > 1 else first, max(count - 1, 1), began
            )
            waiting += 1
        elif arity:
            _set_task(tasks, waiting, _JOIN, node, first, count, began)
            waiting, node = waiting + (word != serial), node - 1
            for branch in range(arity):
                _set_task(tasks, waiting, _FEED if word == serial and branch == 0 else _READ, node, first, count, began)
                waiting, node = waiting + 1, node - sizes[node]
        elif word == symbol(inputs, 0) and 1 < count < began:
            _set_task(tasks, waiting, _READ, len(edits) - 1, first, count, count)
            waiting += 1
        else:
            outputs[finished] = word if is_constant(word) else _signal(links, inputs, first, count, index_of(word))
            finished += 1
    for place in range(WIDTH):
        listing[length + place] = outputs[0]
    return length + WIDTH


@helper
def _signal(links: np.ndarray, inputs: int, first: int, count: int, leaf: int) -> int:
    """Returns the signal on a cell's link. Every row of links ends in the problem's inputs, which lie in order."""
    place = leaf % count if leaf < inputs else 0
    while place and first >= inputs:
        first, place = links[first, 1], place - 1
    return links[first + place, 0]


@helper
def _set_task(tasks: np.ndarray, at: int, kind: int, node: int, first: int, count: int, began: int) -> None:
    tasks[at, 0], tasks[at, 1], tasks[at, 2], tasks[at, 3], tasks[at, 4] = kind, node, first, count, began
