"""A genome says which auxiliary trees adjoin where, so whatever subtree it loses, it still makes a whole program."""

import functools
from collections.abc import Sequence

import numpy as np

from sgp.engines.grammars.grammar import MOST_NODES
from sgp.engines.grammars.language import GrammarLanguage
from sgp.engines.tag import decoding, lifting
from sgp.engines.tag.elementary import elementary_trees
from sgp.engines.tag.operators import (
    FEWEST_NEW,
    FEWEST_TREES,
    MOST_NEW,
    MOST_TREES,
    OPERATORS,
    children_of,
    new_scratch,
)
from sgp.engines.tag.settings import TagSettings
from sgp.genomes.representation import Expressed, Representation
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.programs.words import MAX_NODES
from sgp.randomness import Stream

_FIRST_ROUNDS = 30


class Adjunctions(Representation):
    """TAG3P's derivation trees, as `tokens` describes them."""

    def __init__(
        self,
        settings: TagSettings,
        problem: BaseProblem,
        rng: Stream,
        mutations: Sequence[str],
        first_trees: tuple[int, int],
    ) -> None:
        self.language, self._first_trees, self._rng = GrammarLanguage(settings, problem), first_trees, rng
        self.trees = elementary_trees(self.language.grammar, settings.rules is None, settings.adjoin_at_foot)
        bounds = settings.min_trees, settings.max_trees or MOST_NODES, settings.max_size or MAX_NODES
        self.limits = np.array([settings.attempts, *bounds, 1, settings.mutation_trees, self.trees.largest])
        self.has_programs = not self.language.is_text
        self.crossover = "subtree", functools.partial(self.varied, "crossover")
        self.mutations = [(name, functools.partial(self.varied, name)) for name in mutations]

    def first_genomes(self, count: int) -> Forest:
        """An invalid genome is drawn again, from smaller sizes."""
        genomes, lacking = Forest.packed(np.empty(0, np.int64), np.zeros(count, np.int64)), np.arange(count)
        nothing, sizes = genomes.take(lacking), np.array(self._first_trees)
        for _ in range(_FIRST_ROUNDS):
            limits = self.limits.copy()
            limits[[FEWEST_NEW, MOST_NEW]] = sizes.clip(limits[FEWEST_TREES], limits[MOST_TREES])
            drawn = self.varied("initialisation", nothing.take(lacking), limits=limits)
            genomes.put(lacking, drawn)
            if not len(lacking := lacking[~self.language.is_valid(self.derivations(drawn))]):
                break
            sizes = sizes * 3 // 4
        return genomes

    def varied(
        self, operator: str, parents: Forest, donors: Forest | None = None, limits: np.ndarray | None = None
    ) -> Forest:
        donors, limits = parents if donors is None else donors, self.limits if limits is None else limits
        given = parents.words, parents.starts, parents.ends, donors.words, donors.starts, donors.ends
        context = limits, self.trees.tables, new_scratch(limits), self._rng
        return Forest(*children_of(OPERATORS.index(operator), *given, *context))

    def derivations(self, genomes: Forest) -> Forest:
        return Forest(*decoding.derivations(genomes.words, genomes.starts, genomes.ends, self.trees.table))

    def express(self, genomes: Forest) -> Expressed:
        return self.language.express(self.derivations(genomes))

    def lift(self, program: Graph) -> np.ndarray | str:
        if isinstance(derivation := self.language.derivation(program), str):
            return derivation
        genome = lifting.genome_of(derivation, self.trees)
        trees = 1 + (len(genome) - len(derivation)) // 3  # an adjunction adds two brackets and a foot
        if trees > self.limits[MOST_TREES]:
            return "over engine.max_trees"
        return genome if trees >= self.limits[FEWEST_TREES] else "under engine.min_trees"
