"""The genes of Cartesian GP.

A genome is a listing: a row of nodes, and then an instruction for each output. The first of those copies its gene, and
each further one links its gene to the instruction before it, as `sgp.programs.roots` describes.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.elementary import scalar_log
from sgp.core.jit import helper, kernel
from sgp.programs.graph import is_reference, reference, referent
from sgp.programs.listings import LARGEST_SIZE, WIDTH
from sgp.programs.words import arity_of
from sgp.randomness import Stream, below, uniform
from sgp.trees.alphabet import FIRST, Alphabet, draw, first_function, realised


class RowShape(NamedTuple):
    """The settings of a row of nodes, as kernels take them. A limit that is not set is infinite."""

    length: int
    levels_back: int
    gene_rate: float
    max_size: float
    max_depth: float


@kernel
def random_genomes(
    blank: np.ndarray, count: int, genes: np.ndarray, symbols: Alphabet, row: RowShape, rng: Stream
) -> np.ndarray:
    """Returns the words of `count` random genomes. `genes` has the places that vary, and `blank` all other words."""
    words = np.empty(count * len(blank), np.int64)
    for first in range(0, len(words), len(blank)):
        for place in range(len(blank)):
            words[first + place] = blank[place]
        for place in genes:
            words[first + place] = _allele(place, symbols, row, rng)
    return words


@kernel
def mutate(words: np.ndarray, width: int, genes: np.ndarray, symbols: Alphabet, row: RowShape, rng: Stream) -> None:
    """Applies point mutation in place, to genomes of `width` words that lie one after another."""
    changes = np.empty((len(genes), 2), np.int64)
    for first in range(0, len(words), width):
        for change in range(draw_changes(changes, genes, symbols, row, rng)):
            words[first + changes[change, 0]] = changes[change, 1]


@kernel
def sizes_within_limits(words: np.ndarray, starts: np.ndarray, width: int, row: RowShape) -> np.ndarray:
    """Returns `size_within_limits` for each genome."""
    nodes, sizes = width // WIDTH, np.empty(len(starts))
    marks, order, shapes = np.full(nodes, -1), np.empty(nodes, np.int64), np.empty((nodes, 2))
    for index in range(len(starts)):
        genome = words[starts[index] : starts[index] + width]
        sizes[index] = size_within_limits(genome, order, mark_active(genome, marks, index, order)[0], row, shapes)
    return sizes


@helper
def draw_changes(changes: np.ndarray, genes: np.ndarray, symbols: Alphabet, row: RowShape, rng: Stream) -> int:
    """Fills in (place, word) for each gene that is redrawn, and returns how many. The gaps are geometric."""
    scale, gene, count = 1 / scalar_log(1 - row.gene_rate), -1, 0
    while True:
        gene += 1 + int(min(scalar_log(1 - uniform(rng)) * scale, len(genes)))
        if gene >= len(genes):
            return count
        place = genes[uint64(gene)]
        changes[uint64(count), 0], changes[uint64(count), 1] = place, _allele(place, symbols, row, rng)
        count += 1


@helper
def mark_active(genome: np.ndarray, marks: np.ndarray, mark: int, order: np.ndarray) -> tuple[int, int]:
    """Marks the active instructions and lists them, last first. Returns their number, and their program's words."""
    last, count, words = len(genome) // WIDTH - 1, 0, 1
    marks[uint64(last)] = mark
    for node in range(last, -1, -1):
        if marks[uint64(node)] == mark:
            order[uint64(count)] = node
            arity = arity_of(genome[uint64(WIDTH * node)])
            count, words = count + 1, words + arity
            for place in range(WIDTH * node, WIDTH * node + arity + 1):
                word = genome[uint64(place)]
                marks[uint64(referent(word) if is_reference(word) else last)] = mark
    return count, words


@helper
def size_within_limits(genome: np.ndarray, order: np.ndarray, count: int, row: RowShape, shapes: np.ndarray) -> float:
    """The number of nodes in all the outputs' trees, or 0 if they are too large or too deep.

    `order` and `count` come from `mark_active`. `shapes` is scratch space for each instruction's size and depth.
    """
    size = depth = 0.0
    for at in range(count - 1, -1, -1):
        node = order[uint64(at)]
        arity, own = arity_of(genome[uint64(WIDTH * node)]), 1.0 * (node < row.length)
        size, depth = own, own
        for place in range(WIDTH * node + (arity > 0), WIDTH * node + arity + 1):
            word = genome[uint64(place)]
            if is_reference(word):
                size += shapes[uint64(referent(word)), 0]
                depth = max(depth, own + shapes[uint64(referent(word)), 1])
            else:
                size += 1
        size = min(size, LARGEST_SIZE)
        shapes[uint64(node), 0], shapes[uint64(node), 1] = size, depth
    return size if size <= row.max_size and depth <= row.max_depth else 0.0


@helper
def _allele(place: int, symbols: Alphabet, row: RowShape, rng: Stream) -> int:
    """Draws a value for one gene. Every terminal is within any node's reach, and every node within an output's."""
    node = min(place // WIDTH, row.length)
    if node < row.length and place % WIDTH == 0:
        return draw(symbols, first_function(symbols), len(symbols), rng)
    reach = min(node, row.levels_back) if node < row.length else node
    choice = below(rng, reach + first_function(symbols) - FIRST)
    return reference(node - 1 - choice) if choice < reach else realised(symbols, symbols[FIRST + choice - reach], rng)
