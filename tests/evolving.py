"""The tree engine on its own, with everything that it scores kept for inspection."""

import pandas as pd
from oracles import trees_of

from sgp.core.context import IslandContext
from sgp.engines.recipes.tree import TreeRecipe
from sgp.genomes.genotype_map import GenotypeMap
from sgp.problems.registry import PROBLEMS
from sgp.randomness import stream
from sgp.record.schema import TABLES
from sgp.search.population import empty_population

EVERY_MUTATION = ["subtree", "point", "hoist", "shrink", "constant", "size_fair"]
COPYING = {"crossover_rate": 0, "mutation_rate": 0}
CONTROLS = {
    "parsimony": {"parsimony": 0.01},
    "covariant": {"covariant_parsimony": "start+t"},
    "covariant, proportionate": {"covariant_parsimony": "mean-0.5", "selection": "proportionate"},
    "tarpeian": {"tarpeian": 0.5},
    "static": {"equalisation": "static", "max_size": 25, "bin_width": 5},
    "dynamic": {"equalisation": "dynamic", "bin_width": 5},
    "size-fair": {"crossover": "size_fair", "mutation": ["size_fair"]},
    "per node": {"node_mutation_rate": 0.05},
    "reject": {"reject_crossovers": "not_better"},
    "introns": {"introns": 2},
}


def individuals(trees):
    return empty_population(GenotypeMap(Run().engine.representation)).newcomers(trees)


class Run:
    def __init__(self, name="sextic", seed=0, tables=(), **settings):
        chosen = PROBLEMS[name](name=name)
        self.problem, self.rng = chosen.build(chosen.load(), 0), stream(seed)
        self.settings = TreeRecipe(**{**chosen.engine_defaults(), "population": 30, **settings})
        self.engine = self.settings.build(self.problem, IslandContext(seed, 0, self.rng, tables))
        self.scorer, self.scored, self.errors = self.engine.evaluator, [], []
        self.evaluator_record, self.scorer.record = self.scorer.record, self._watch

    def _watch(self, individuals, programs, errors, nodes):
        self.scored += trees_of(programs)
        self.errors += errors.tolist()
        return self.evaluator_record(individuals, programs, errors, nodes)

    def advance(self, generations=1):
        for _ in range(generations):
            self.engine.next_generation()
        return trees_of(self.engine.population.stored)

    def rows(self, table):
        """The last generation's, under the names that the record gives them."""
        return pd.DataFrame(self.engine.rows[table], columns=TABLES[table].names[3:])
