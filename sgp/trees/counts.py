"""How many trees there are, exactly. `choices[a]` is the number of symbols of arity a."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from sgp.programs.words import arity_of
from sgp.trees.alphabet import FIRST, Alphabet


def choices_in(symbols: Alphabet) -> list[int]:
    """Returns `choices`. A random constant is one symbol, and a function counts as often as it is listed."""
    return np.bincount(arity_of(symbols[FIRST:])).tolist()


def trees_within_depth(choices: Sequence[int], depth: int) -> int:
    """Counts the trees of at most that depth."""
    trees = choices[0]
    for _ in range(depth):
        trees = sum(symbols * trees**arity for arity, symbols in enumerate(choices))
    return trees


def trees_of_size(choices: Sequence[int], size: int) -> int:
    """Counts the trees of that many nodes.

    By the cycle lemma, of the rotations of `size` symbols whose arities sum to size - 1, exactly one is a tree.
    """
    return _strings(choices, size, size - 1) // size


def share_of_arity(choices: Sequence[int], size: int, arity: int) -> Fraction:
    """Returns the share of nodes that have this arity, over all trees of that size."""
    return Fraction(choices[arity] * _strings(choices, size - 1, size - 1 - arity), _strings(choices, size, size - 1))


def _strings(choices: Sequence[int], length: int, total: int) -> int:
    """Counts the strings of symbols whose arities have that total, by J. C. P. Miller's recurrence for powers."""
    latest = [choices[0] ** length]  # for totals from the last one down
    for reached in range(1, total + 1):
        terms = zip(range(1, len(choices)), latest, strict=False)
        scaled = sum((arity * (length + 1) - reached) * choices[arity] * strings for arity, strings in terms)
        latest = [scaled // (reached * choices[0]), *latest[: len(choices)]]
    return latest[0] if total >= 0 else 0
