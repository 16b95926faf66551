"""A whole engine. Budgets, islands, checkpoints and the champion come with the base class.

sgp run problem=sextic engine=engine.Annealing engine.cooling=0.9 islands.count=2
"""

import math

from sgp.plugins import Engine


class Annealing(Engine):
    """Simulated annealing, in several chains."""

    population = 50

    temperature: float = 1.0
    """At the start."""
    cooling: float = 0.95
    """The factor by which the temperature falls in each step."""

    def step(self):
        self.temperature *= self.cooling
        rivals = self.mutated(self.trees)
        for chain, error in enumerate(self.evaluate(rivals)):
            if error <= self.errors[chain] - self.temperature * math.log(1 - self.rng.random()):
                self.trees[chain], self.errors[chain] = rivals[chain], error
