"""An engine made of the same parts as the built-in ones: ageing evolution on trees.

sgp run problem=sextic engine=recipe.AgeingEvolution engine.births=10 islands.count=2
"""

import numpy as np

from sgp.plugins import OwnStrategy, Stage, Strategy, TreeRecipe


class Ageing(Stage):
    """Keeps each individual's age in a column, which travels with migrants and is saved in checkpoints."""

    def set_up(self, search):
        search.population.add_column("age", int)

    def prepare(self, search, offspring):
        offspring.children.columns["age"][:] = 0

    def end_generation(self, search):
        search.population.columns["age"] += 1


class ReplaceOldest(Strategy):
    """Children replace the oldest individuals, however good those are."""

    def __init__(self, births):
        self.births = births

    def step(self, search):
        children = search.evaluate(search.breed(search.select(), self.births))
        oldest_first = np.argsort(-search.population.columns["age"], kind="stable")
        search.population.put(oldest_first[: self.births], children)


class AgeingEvolution(OwnStrategy, TreeRecipe):
    """Tree GP in which the oldest individuals die."""

    births: int = 20
    """Children in a generation."""

    def strategy(self, problem, island, genotype_map):
        return ReplaceOldest(self.evaluations_in(1))

    def stages(self, genotype_map):
        return [*super().stages(genotype_map), Ageing()]

    def evaluations_in(self, generation):
        return min(self.births, self.population) if generation else self.population
