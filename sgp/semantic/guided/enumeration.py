"""Trees built from the leaves up, by applying functions to the trees that there are."""

import numpy as np

from sgp.programs.forest import Forest
from sgp.programs.words import MAX_ARITY, arity_of
from sgp.randomness import Stream, permutation, uniforms
from sgp.semantic.guided.library import smallest
from sgp.semantic.guided.sample import RowSample
from sgp.trees.alphabet import FIRST, RANDOM_CONSTANT, Alphabet, functions_of
from sgp.trees.growth import grown

_RANDOM_CONSTANTS = 4
_CANDIDATES_PER_PLACE = 4


def terminals(symbols: Alphabet, rng: Stream) -> Forest:
    """Returns every terminal, and a few values of the random constant."""
    words = symbols[FIRST : FIRST + symbols[0]]
    if RANDOM_CONSTANT in words:
        only_random, depths = np.array([1, *symbols[1:FIRST], RANDOM_CONSTANT]), np.zeros(_RANDOM_CONSTANTS, np.int64)
        words = np.append(words[words != RANDOM_CONSTANT], grown(only_random, depths, depths, 1, rng).words)
    return Forest.packed(words, np.ones_like(words))


def applied(functions: np.ndarray, trees: Forest, arguments: np.ndarray) -> Forest:
    """Returns function i applied to the trees arguments[i], of whose three columns it takes as many as it needs."""
    pieces = Forest.joined([trees, Forest.of([[]]), Forest.packed(functions, np.ones_like(functions))])
    arguments = np.where(np.arange(MAX_ARITY) < arity_of(functions)[:, None], arguments, len(trees))
    chosen = np.column_stack([arguments, len(trees) + 1 + np.arange(len(functions))])
    return Forest.packed(pieces.take(chosen.ravel()).compact().words, pieces.sizes[chosen].sum(axis=1))


def drawn_below(bound: int, count: int, rng: Stream) -> np.ndarray:
    """Returns so many random whole numbers from 0 to bound - 1."""
    return (uniforms(rng, count) * bound).astype(np.int64)


def every_tree(sample: RowSample, symbols: Alphabet, depth: int, most: int, rng: Stream) -> Forest:
    """Returns the smallest tree for each distinct vector, up to that depth. Past `most`, the deepest are sampled."""
    functions, trees = np.array(list(dict.fromkeys(functions_of(symbols).tolist()))), terminals(symbols, rng)
    trees = _distinct(sample, trees.take(permutation(rng, len(trees))), most)
    for level in range(depth if len(trees) else 0):
        counts = [len(trees) ** arity_of(function) for function in functions.tolist()]
        if sum(counts) <= _CANDIDATES_PER_PLACE * most:
            order, numbers = permutation(rng, sum(counts)), np.concatenate([np.arange(count) for count in counts])
            roots, numbers = np.repeat(functions, counts)[order], numbers[order]
            arguments = np.column_stack([numbers // len(trees) ** place % len(trees) for place in range(MAX_ARITY)])
        else:
            roots = functions[drawn_below(len(functions), _CANDIDATES_PER_PLACE * most, rng)]
            arguments = drawn_below(len(trees), MAX_ARITY * len(roots), rng).reshape(-1, MAX_ARITY)
        room = len(trees) + (most - len(trees)) // (depth - level)  # deeper levels get their share
        trees = _distinct(sample, Forest.joined([trees, applied(roots, trees, arguments)]), room)
    return trees


def _distinct(sample: RowSample, trees: Forest, most: int) -> Forest:
    fingerprints = [sample.fingerprints(sample.vectors(trees.take(batch))) for batch in sample.batches(trees)]
    return trees.take(smallest(np.concatenate(fingerprints), trees.sizes, trees.depths())[:most]).compact()
