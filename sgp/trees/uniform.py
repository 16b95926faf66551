"""Random trees among which all of one size are equally likely, in time proportional to their nodes.

A tree is made in three steps: how many nodes have each arity, a shuffle of so many symbols, and the one rotation of
that order which is a tree (the cycle lemma). The counts of the first step have the law of independent Poisson
variables, given that they make a tree of the size. So they are drawn by rejection, and no large number ever arises.
"""

import math

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.errors import InputError
from sgp.programs.forest import Forest, depth_of
from sgp.programs.words import MAX_NODES, arity_of
from sgp.randomness import Stream, below, stream, uniform
from sgp.trees.alphabet import FIRST, Alphabet, draw
from sgp.trees.counts import choices_in
from sgp.trees.growth import feasible_sizes

_ATTEMPTS = 20_000  # at a tree that keeps the depth limit
_TRIAL_TREES, _TRIAL_ATTEMPTS = 5, 200


def uniform_trees(
    symbols: Alphabet, sizes: np.ndarray, rng: Stream, max_depth: int = MAX_NODES, attempts: int = _ATTEMPTS
) -> Forest:
    """Draws a tree of each size. One that is too deep is drawn again, so the others stay equally likely."""
    for size in np.unique(sizes).tolist():
        feasible_sizes(symbols, size, size)
    choices, listed = choices_in(symbols), symbols[FIRST:]
    by_arity = np.concatenate([symbols[:FIRST], *(listed[arity_of(listed) == a] for a in range(len(choices)))])
    firsts = np.cumsum([FIRST, *choices])
    words, made = _uniform_trees(by_arity, firsts, _critical_shares(choices), sizes, max_depth, attempts, rng)
    if made < len(sizes):
        raise InputError(
            f"too few trees of {sizes[made]:,} nodes keep engine.max_depth={max_depth} to draw them uniformly; "
            "set engine.max_depth=null, or lower engine.initial_size"
        )
    return Forest.packed(words, sizes)


def check_depth_limit(symbols: Alphabet, size: int, max_depth: int) -> None:
    """Refuses a limit that fewer than about 1 in 100 trees of the size keep, whatever the run's seed."""
    if max_depth < size - 1:
        uniform_trees(symbols, np.full(_TRIAL_TREES, size), stream("depth limit"), max_depth, _TRIAL_ATTEMPTS)


def _critical_shares(choices: list[int]) -> np.ndarray:
    """Shares ∝ choices[a]·xᵃ with a mean arity of 1. Any x gives the right law, and this one rejects least."""

    low, high = 0.0, float(choices[0])
    for _ in range(60):
        x = (low + high) / 2
        weights = [symbols * math.prod([x] * arity) for arity, symbols in enumerate(choices)]
        excess = math.fsum((arity - 1) * weight for arity, weight in enumerate(weights))
        low, high = (x, high) if excess < 0 else (low, x)
    return np.array(weights) / math.fsum(weights)


@kernel
def _uniform_trees(
    symbols: Alphabet,
    firsts: np.ndarray,
    shares: np.ndarray,
    sizes: np.ndarray,
    max_depth: int,
    attempts: int,
    rng: Stream,
) -> tuple[np.ndarray, int]:
    """The symbols of arity a start at firsts[a]. Also returns how many trees were made before one failed."""
    total, room = 0, 0
    for size in sizes:
        total, room = total + size, max(room, size)
    words, arities, stack = np.empty(total, np.int64), np.empty(room, np.int8), np.empty(room + 3, np.int64)
    nodes, start = np.empty(len(shares), np.int64), 0
    for index in range(len(sizes)):
        size = sizes[index]
        for attempt in range(attempts + 1):
            if attempt == attempts:
                return words, index
            _count_nodes(nodes, shares, size, rng)
            place = _shuffle(arities, nodes, rng)
            for node in range(start, start + size):
                arity = arities[np.uint64(place)]
                words[np.uint64(node)] = draw(symbols, firsts[arity], firsts[arity + 1], rng)
                place = place + 1 if place + 1 < size else 0
            if size - nodes[0] <= max_depth or depth_of(words, start, start + size, stack) <= max_depth:
                break
        start += size
    return words, len(sizes)


@helper
def _count_nodes(nodes: np.ndarray, shares: np.ndarray, size: int, rng: Stream) -> None:
    """The higher arities are drawn. They leave no choice for the least one and the leaves, which may reject them."""
    least = 1
    while shares[least] == 0:
        least += 1
    while True:
        edges, leaves, is_random = size - 1, size, False
        for arity in range(1, len(nodes)):
            nodes[arity] = 0
            if arity > least and shares[arity] > 0:
                nodes[arity], is_random = _poisson(shares[arity] * size, (size - 1) // arity, rng), True
                edges, leaves = edges - arity * nodes[arity], leaves - nodes[arity]
        nodes[least] = edges // least
        nodes[0] = leaves - nodes[least]
        if edges < 0 or edges % least:
            continue
        if not is_random or (
            _accepts(shares[least] * size, nodes[least], rng) and _accepts(shares[0] * size, nodes[0], rng)
        ):
            return


@helper
def _poisson(mean: float, most: int, rng: Stream) -> int:
    while True:
        count = below(rng, most + 1)
        if _accepts(mean, count, rng):
            return count


@helper
def _accepts(mean: float, count: int, rng: Stream) -> bool:
    """With the Poisson chance of that count over the chance of the likeliest one."""
    threshold, ratio, reached = uniform(rng), 1.0, int(mean)
    while reached != count and ratio > threshold:
        ratio *= mean / (reached + 1) if reached < count else reached / mean
        reached += 1 if reached < count else -1
    return ratio > threshold


@helper
def _shuffle(arities: np.ndarray, nodes: np.ndarray, rng: Stream) -> int:
    """Returns where the postfix tree starts: the last place at which the stack of operands is lowest."""
    size = 0
    for arity in range(len(nodes)):
        for _ in range(nodes[arity]):
            other = np.uint64(below(rng, size + 1))
            arities[np.uint64(size)] = arities[other]
            arities[other] = arity
            size += 1
    height = lowest = first = 0
    for place in range(size):
        first = place if height <= lowest else first
        lowest = min(lowest, height)
        height += 1 - arities[np.uint64(place)]
    return first
