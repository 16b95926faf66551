"""The crossover of straight-line programs that keeps a semantic block (Alonso, Montaña and Puente 2008).

Genomes are listings. The block of an instruction is itself and every instruction that it needs.
"""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.programs.forest import Forest, longest
from sgp.programs.graph import is_reference, reference, referent
from sgp.programs.listings import WIDTH
from sgp.programs.words import arity_of
from sgp.randomness import Stream, uniforms


def block_crossover(receivers: Forest, donors: Forest, rng: Stream) -> Forest:
    """Returns copies of the receivers, in each of which a random block of its donor overwrites a random stretch."""
    return transplanted(receivers, donors, uniforms(rng, 2 * len(receivers)).reshape(-1, 2))


def transplanted(receivers: Forest, donors: Forest, shares: np.ndarray) -> Forest:
    """Block crossover with given choices: for each pair, a share in [0, 1) picks the block, and another its place."""
    children = receivers.compact()
    _transplant(children.words, children.starts, children.ends, donors.words, donors.starts, donors.ends, shares)
    return children


@kernel
def _transplant(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    donors: np.ndarray,
    donor_starts: np.ndarray,
    donor_ends: np.ndarray,
    shares: np.ndarray,
) -> None:
    marks = np.zeros(longest(donor_starts, donor_ends) // WIDTH + 1, np.int64)
    block = np.empty_like(marks)
    for pair in range(len(starts)):
        donor, child = donors[donor_starts[pair] : donor_ends[pair]], words[starts[pair] : ends[pair]]
        size = _find_block(donor, int(shares[pair, 0] * (len(donor) // WIDTH)), marks, block)
        if size > len(child) // WIDTH:
            continue
        last = size - 1 + int(shares[pair, 1] * (len(child) // WIDTH - size + 1))
        for member in range(size - 1, -1, -1):
            source, target = WIDTH * block[member], WIDTH * (last - member)
            marks[uint64(block[member])] = last - member
            for place in range(WIDTH):
                word = donor[uint64(source + place)] * (place <= arity_of(donor[uint64(source)]))
                is_moved = is_reference(word)
                moved = reference(marks[uint64(referent(word) * is_moved)])
                child[uint64(target + place)] = word + (moved - word) * is_moved


@helper
def _find_block(listing: np.ndarray, root: int, marks: np.ndarray, block: np.ndarray) -> int:
    """Lists the block's instructions from `root` down, and returns their number. `marks` is scratch space."""
    for instruction in range(root):
        marks[instruction] = 0
    marks[root], size = 1, 0
    for instruction in range(root, -1, -1):
        if marks[uint64(instruction)]:
            block[uint64(size)], size = instruction, size + 1
            arity = arity_of(listing[uint64(WIDTH * instruction)])
            for place in range(WIDTH):
                word = listing[uint64(WIDTH * instruction + place)]
                is_needed = is_reference(word) & (place <= arity)
                marks[uint64(root + (referent(word) - root) * is_needed)] = 1
    return size
