"""Rewritings that only make a finished formula easier to read."""

import numpy as np

from sgp.fitting.rules import COS_WORD, DIV_WORD, MUL_WORD, SIN_WORD
from sgp.programs.words import arity_of, constant, is_constant, value_of

Words = list[int]  # a tree, in postfix order


def subtree_sizes(tree: np.ndarray) -> list[int]:
    """Returns the size of the subtree at each node."""
    sizes: list[int] = []
    for root, arity in enumerate(arity_of(tree).tolist()):
        size = 1
        for _ in range(arity):
            size += sizes[root - size]
        sizes.append(size)
    return sizes


def joined(trees: list[Words], word: int) -> Words:
    """Returns the sum or the product of several trees, given the word of add or mul."""
    return [*trees[0], *(each for tree in trees[1:] for each in (*tree, word))]


def with_positive_rates(tree: np.ndarray) -> np.ndarray:
    """Rewrites cos(-c * x) as cos(c * x), and sin(-c * x) as sin(c * x) * -1, for simplification to absorb."""
    words, sizes = tree.tolist(), subtree_sizes(tree)
    for root in reversed(range(len(tree))):
        if tree[root] in (SIN_WORD, COS_WORD) and tree[root - 1] in (MUL_WORD, DIV_WORD):
            left = root - 2 - sizes[root - 2]
            if is_constant(words[left]) and value_of(words[left]) < 0:
                words[left] = constant(-value_of(words[left]))
                words[root + 1 : root + 1] = [constant(-1.0), MUL_WORD] if tree[root] == SIN_WORD else []
    return np.array(words, np.int64)


def without_brackets(tree: np.ndarray) -> np.ndarray:
    """Rewrites c * (x * y / z) as c * x * y / z."""
    stack: list[tuple[list[int], int]] = []  # subtrees, each with the length of its first factor
    for word in tree.tolist():
        arguments = [stack.pop() for _ in range(arity_of(word))][::-1]
        words = [each for argument, _ in arguments for each in argument] + [word]
        if word == MUL_WORD and is_constant(arguments[0][0][-1]):
            first = 1 + arguments[1][1]
            words = [*words[:first], word, *words[first:-1]]
        stack.append((words, arguments[0][1] if word in (MUL_WORD, DIV_WORD) else len(words)))
    return np.array(stack[0][0], np.int64)
