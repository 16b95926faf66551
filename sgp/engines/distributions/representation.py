"""The representation of the engines that learn a distribution."""

import numpy as np

from sgp.engines.distributions.distribution import Distribution
from sgp.genomes.representation import Expressed, Representation
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.randomness import Stream


class Samples(Representation):
    """A genome is a derivation that a distribution drew. There are no operators."""

    def __init__(self, distribution: Distribution, rng: Stream) -> None:
        self.distribution, self._rng, self.has_programs = distribution, rng, not distribution.language.is_text

    def first_genomes(self, count: int) -> Forest:
        return self.distribution.sample(count, self._rng)

    def express(self, genomes: Forest) -> Expressed:
        return self.distribution.language.express(genomes)

    def lift(self, program: Graph) -> np.ndarray | str:
        return self.distribution.language.derivation(program)
