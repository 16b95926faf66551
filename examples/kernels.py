"""A mutation, a crossover and a selection as kernels. A tree is an array of words, in postfix order.

sgp run problem=sextic 'engine.mutation=[kernels.swap]' engine.crossover=kernels.graft engine.selection=kernels.pick
"""

import numpy as np

from sgp.plugins import kernel
from sgp.programs.forest import subtree_start
from sgp.programs.words import arity_of
from sgp.randomness import below


@kernel
def swap(tree, symbols, rng):
    places = [place for place in range(len(tree)) if arity_of(tree[place]) == 2]
    if not places:
        return tree
    root = places[below(rng, len(places))]
    start, middle = subtree_start(tree, root), subtree_start(tree, root - 1)
    return np.concatenate((tree[:start], tree[middle:root], tree[start:middle], tree[root:]))


@kernel
def graft(parent, donor, symbols, rng):
    cut, root = below(rng, len(parent)), below(rng, len(donor))
    taken = donor[subtree_start(donor, root) : root + 1]
    return np.concatenate((parent[: subtree_start(parent, cut)], taken, parent[cut + 1 :]))


@kernel
def pick(errors, sizes, count, rng):
    winners = np.empty(count, np.int64)
    for place in range(count):
        best = below(rng, len(errors))
        for _ in range(4):
            rival = below(rng, len(errors))
            best = rival if (errors[rival], sizes[rival]) < (errors[best], sizes[best]) else best
        winners[place] = best
    return winners
