"""Finds equal trees."""

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.programs.forest import Forest


def are_among(trees: Forest, others: Forest) -> np.ndarray:
    """Returns whether each tree equals one of the others."""
    return _are_among(trees.words, trees.starts, trees.ends, others.words, others.starts, others.ends)


def distinct(trees: Forest) -> Forest:
    """Returns the first of each set of equal trees."""
    return Forest.of(list({trees[at].tobytes(): trees[at] for at in range(len(trees))}.values()))


@kernel
def _are_among(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    other_words: np.ndarray,
    other_starts: np.ndarray,
    other_ends: np.ndarray,
) -> np.ndarray:
    heads, links = np.full(2 * len(other_starts) + 1, -1, np.int64), np.empty(len(other_starts), np.int64)
    for other in range(len(other_starts)):
        slot = _hash(other_words, other_starts[other], other_ends[other]) % len(heads)
        links[other], heads[slot] = heads[slot], other
    found = np.zeros(len(starts), np.bool_)
    for tree in range(len(starts)):
        other, size = heads[_hash(words, starts[tree], ends[tree]) % len(heads)], ends[tree] - starts[tree]
        while other >= 0 and not found[tree]:
            found[tree] = other_ends[other] - other_starts[other] == size
            for place in range(size if found[tree] else 0):
                found[tree] &= words[starts[tree] + place] == other_words[other_starts[other] + place]
            other = links[other]
    return found


@helper
def _hash(words: np.ndarray, start: int, end: int) -> int:
    mixed = 0
    for position in range(start, end):
        mixed = (mixed + (words[position] ^ words[position] >> 32)) * 0x2545F4914F6CDD1D
    return mixed >> 24
