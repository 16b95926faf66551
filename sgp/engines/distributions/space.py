"""A grammar and its limits as kernels read them, and the walk through a derivation."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.jit import helper, lean
from sgp.engines.grammars.grammar import Grammar

FIRST, COUNT, SMALLEST = range(3)
DEPTH, EXTRA, ARITY, FIRST_CHILD = range(4)
# A walk has a frame for each level from the root down to its node. The root's place is 0, and that of argument i of
# the node at place p is p * branching + i + 1.
RULE, PLACE, ALTERNATIVE, WALKED = range(4)


class SamplingSpace(NamedTuple):
    """The choices that a sample may make."""

    rules: np.ndarray  # FIRST, COUNT and SMALLEST of each one's alternatives
    alternatives: np.ndarray  # each one's least DEPTH, EXTRA nodes beyond its rule's smallest, ARITY and FIRST_CHILD
    children: np.ndarray
    prior: np.ndarray  # by alternative: its probability before any learning
    depth: int  # the limits of a sample
    size: int
    spare: int  # that size less the smallest derivation's
    branching: int
    width: int  # the most alternatives of a rule
    literal: int  # the alternative that is any constant, or -1
    low: float
    high: float


def space_of(grammar: Grammar, weights: np.ndarray, depth: int, size: int) -> SamplingSpace:
    """The grammar, its prior weights and the limits, as the kernels that sample read them."""
    extra = grammar.sizes - grammar.least_size[grammar.rule_of]
    is_offered = np.arange(len(weights)) < (grammar.first + grammar.count)[grammar.rule_of]
    totals = np.bincount(grammar.rule_of, weights * is_offered)[grammar.rule_of]
    return SamplingSpace(
        np.column_stack([grammar.first, grammar.count, grammar.smallest_choice]),
        np.column_stack([grammar.depths, extra, grammar.arity, grammar.first_child]),
        grammar.children,
        weights * is_offered / np.where(totals > 0, totals, 1),
        depth,
        size,
        size - int(grammar.least_size[0]),
        max(2, int(grammar.arity.max())),
        int(grammar.count.max()),
        len(weights) - 1 if grammar.has_literals else -1,
        *map(float, grammar.constant_range),
    )


def path_of(place: int, branching: int) -> list[int]:
    """Returns the arguments, counted from 1, that lead from the root to a place."""
    path = []
    while place:
        place, argument = divmod(place - 1, branching)
        path.append(argument + 1)
    return path[::-1]


@helper
def new_frames(nodes: int) -> np.ndarray:
    """The stack for a walk through a derivation of so many nodes, with the start rule on it."""
    frames = np.empty((nodes + 1, 4), np.int64)
    frames[0, RULE] = frames[0, PLACE] = 0
    return frames


@lean
def walk_on(space: SamplingSpace, frames: np.ndarray, level: int, alternative: int) -> int:
    """Given the alternative at this level, finds the next node in preorder. Returns its level, or 0 at the end."""
    at, walked = uint64(level), 0
    frames[at, ALTERNATIVE] = alternative
    while walked == space.alternatives[uint64(alternative), ARITY] and level:
        level -= 1
        at = uint64(level)
        alternative, walked = frames[at, ALTERNATIVE], frames[at, WALKED]
    if walked == space.alternatives[uint64(alternative), ARITY]:
        level = -1
    else:
        frames[at, WALKED], below = walked + 1, uint64(level + 1)
        frames[below, RULE] = space.children[uint64(space.alternatives[uint64(alternative), FIRST_CHILD] + walked)]
        frames[below, PLACE] = frames[at, PLACE] * space.branching + walked + 1
    return level + 1
