"""Grammar-guided GP, whose genome is the derivation itself (Whigham 1995)."""

import numpy as np

from sgp.engines.grammars import subtrees
from sgp.engines.grammars.growth import GROW
from sgp.engines.grammars.language import GrammarLanguage
from sgp.engines.grammars.retry_invalid import retrying
from sgp.engines.grammars.settings import GggpSettings
from sgp.genomes.representation import Expressed, Representation
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.randomness import Stream
from sgp.trees.edits import spliced


class DerivationTrees(Representation):
    """Crossover and mutation replace a subtree with another of the same rule."""

    def __init__(self, settings: GggpSettings, problem: BaseProblem, rng: Stream) -> None:
        self.language, self._settings, self._rng = GrammarLanguage(settings, problem), settings, rng
        self.has_programs = not self.language.is_text
        self.crossover = "subtree", retrying(self._crossed, self.language.is_valid, settings.attempts)
        self.mutations = [("subtree", retrying(self._regrown, self.language.is_valid, settings.attempts))]

    def first_genomes(self, count: int) -> Forest:
        return self.language.first_derivations(count, self._settings.initial_depth, self._rng)

    def express(self, genomes: Forest) -> Expressed:
        return self.language.express(genomes)

    def lift(self, program: Graph) -> np.ndarray | str:
        return self.language.derivation(program)

    def _crossed(self, parents: Forest, donors: Forest) -> Forest:
        return subtrees.crossed(parents, donors, self.language.grammar, self._rng)

    def _regrown(self, genomes: Forest) -> Forest:
        language = self.language
        cuts, rules = subtrees.anywhere(genomes, language.grammar, self._rng)
        depths = language.grammar.least_depth[rules] + self._settings.mutation_depth
        grafts = language.translator.grown(rules, depths, np.full(len(rules), GROW), language.largest_first, self._rng)
        return spliced(genomes, cuts, grafts)
