"""Reading the nodes of derivations, and making forests of unknown size."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel, shared
from sgp.core.simd import to_bits
from sgp.engines.grammars.grammar import Grammar
from sgp.programs.forest import Forest, longest

LITERAL = 1 << 32  # added to a constant's bits, which then look like no alternative, ordinary codon or symbol
NO_ROOM = -1


@shared
def is_literal(node: int) -> bool:
    """Whether a node or codon holds a constant."""
    return node >> 32 != 0


@helper
def alternative_of(node: int, by_alternative: np.ndarray) -> int:
    """Returns a node's row in a table by alternative. A literal has the last."""
    return min(uint64(node), uint64(len(by_alternative) - 1))


def alternatives_in(nodes: np.ndarray, grammar: Grammar) -> np.ndarray:
    """`alternative_of`, for an array of nodes."""
    return np.minimum(nodes.view(np.uint64), np.uint64(len(grammar.arity) - 1)).view(np.int64)


@helper
def literal_between(low: float, high: float, share: float) -> int:
    """Returns the literal that lies that share of the way from low to high."""
    return to_bits(min(max(low * (1 - share) + high * share, low), high)) + LITERAL


@helper
def subtree_end(nodes: np.ndarray, root: int, arity: np.ndarray) -> int:
    """The place after the last node of the subtree that begins at `root`."""
    missing = 1
    while missing:
        missing += arity[alternative_of(nodes[uint64(root)], arity)] - 1
        root += 1
    return root


@helper
def mixed(key: int, word: int) -> int:
    """A running hash, which is never 0."""
    return (key ^ key >> 29 ^ (word ^ word >> 32) << 1) * 0x2545F4914F6CDD1D | 1


def depths(derivations: Forest, grammar: Grammar) -> np.ndarray:
    """The depth of each derivation."""
    return _depths(derivations.words, derivations.starts, derivations.ends, grammar.arity)


def only(forest: Forest, is_kept: np.ndarray) -> Forest:
    """Returns the forest with the members that are not kept made empty."""
    return Forest(forest.words, forest.starts, np.where(is_kept, forest.ends, forest.starts))


def filled(fill: Callable[..., int], count: int, room: int, *arguments: Any, kind: Any = np.int64) -> Forest:
    """Calls `fill(words, starts, ends, *arguments)` with more and more words, until it does not answer NO_ROOM."""
    starts, ends = np.empty(count, np.int64), np.empty(count, np.int64)
    while (used := fill(words := np.empty(room, kind), starts, ends, *arguments)) == NO_ROOM:
        room *= 3
    return Forest(words[:used], starts, ends)


@kernel
def _depths(nodes: np.ndarray, starts: np.ndarray, ends: np.ndarray, arity: np.ndarray) -> np.ndarray:
    heights, found = np.empty(longest(starts, ends) + 1, np.int64), np.zeros(len(starts), np.int64)
    for at in range(len(starts)):
        top = 0
        for position in range(ends[at] - 1, starts[at] - 1, -1):
            height = 0
            for _ in range(arity[alternative_of(nodes[uint64(position)], arity)]):
                top -= 1
                height = max(height, heights[uint64(top)])
            heights[uint64(top)] = found[at] = height + 1
            top += 1
    return found
