"""What developmental genomes share: they are made of postfix trees, which the tree engine's operators vary."""

import functools

import numpy as np

from sgp.genomes.representation import Representation
from sgp.programs.forest import Forest
from sgp.programs.words import MAX_NODES
from sgp.randomness import Stream, uniforms
from sgp.trees import crossover
from sgp.trees.alphabet import Alphabet
from sgp.trees.edits import Limits, splice
from sgp.trees.operators import MUTATIONS, Mutation
from sgp.trees.variation import Variation

_FUNCTION_POINTS = 0.9


class TreeGenomes(Representation):
    """Genomes of one or several trees, with subtree crossover, and subtree and point mutation."""

    def __init__(self, symbols: Alphabet, max_length: int, rng: Stream) -> None:
        self._symbols, self._max_length, self._rng = symbols, max_length, rng
        self._variation = Variation(symbols, Limits(max_length, MAX_NODES), rng, _FUNCTION_POINTS)
        self.crossover = "subtree", self._crossover
        self.mutations = [(name, functools.partial(self._mutation, MUTATIONS[name])) for name in ("subtree", "point")]

    def _tree_in(self, genomes: Forest, shares: np.ndarray) -> Forest:
        """Returns a view of one tree in each genome. Equal `shares`, from [0, 1), pick trees with the same role."""
        return genomes

    def _crossover(self, parents: Forest, donors: Forest) -> Forest:
        count, both = len(parents), Forest.joined([parents, donors])
        trees, ours = self._tree_in(both, np.tile(uniforms(self._rng, count), 2)), np.arange(count)
        edits = crossover.subtree(trees.take(ours), ours, trees.take(ours + count), self._variation)
        return splice(both.take(ours), edits, self._variation.limits)[0]

    def _mutation(self, operator: Mutation, genomes: Forest) -> Forest:
        edits = operator(self._tree_in(genomes, uniforms(self._rng, len(genomes))), self._variation)
        return splice(genomes, edits, self._variation.limits)[0]
