"""Small problems, and the semantic operators on them."""

import numpy as np

from sgp.core.context import IslandContext
from sgp.engines.recipes.tree import TreeRecipe
from sgp.problems.finite_valued import all_cases
from sgp.problems.regression import Regression, Scoring
from sgp.problems.truth_table import TruthTable
from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.programs.parser import parse
from sgp.randomness import stream
from sgp.semantic.guided.holes import Holes
from sgp.tables.dataset import Dataset
from sgp.trees.edits import splice
from sgp.trees.operators import crossover_named, mutation_named

GATES = ["and", "or", "nand", "nor"]


def table(target, weights=None, scaling=False, **columns):
    inputs = np.array(list(columns.values()), float)
    parts = inputs, np.array(target, float), inputs[:, :0], np.empty(0)
    return Regression(Dataset(*parts, list(columns), "t", None, [], weights), Scoring(scaling=scaling))


def truth_table(bits, target=None):
    target = all_cases(bits).sum(axis=0) % 2 if target is None else np.array(target)
    return TruthTable([f"x{number}" for number in range(1, bits + 1)], "t", target)


class Bench:
    """The operators of an island whose population is `members`."""

    def __init__(self, problem, members=(), seed=0, **settings):
        functions = ["add", "sub", "mul", "sin", "cos"] if problem.domain == "real" else GATES
        settings = TreeRecipe(**{"functions": functions, "mutation": ["rdo"], "points": "uniform", **settings})
        self.problem, self.trees = problem, settings.build(problem, IslandContext(seed, 0, stream(seed))).representation
        self.variation, self.guide = self.trees.variation, self.trees.variation.guide
        self.guide.look_at(self.forest(members))
        self.sample = self.guide.sample

    def forest(self, texts):
        if isinstance(texts, Forest):
            return texts
        return Forest.of([parse(text, self.problem.domain, self.problem.input_names) for text in texts])

    def texts(self, trees):
        return [formula(trees[index], self.problem.input_names) for index in range(len(trees))]

    def hole(self, text, position):
        return Holes.at(self.forest([text]), np.array([position]))

    def rows(self, vectors):
        """In the problem's order."""
        if self.problem.domain == "boolean":
            lanes = np.argsort(self.sample.lanes[: self.problem.inputs.shape[1]])
            return self.problem.by_row(vectors.view(np.float64)[..., lanes])
        return vectors[..., np.argsort(self.sample.lanes[: self.sample.rows])]

    def mutants(self, name, parents):
        parents = self.forest(parents)
        return splice(
            parents, mutation_named(name, self.variation, self.problem)(parents, self.variation), self.variation.limits
        )[0]

    def children(self, name, parents, donors):
        everyone = Forest.joined([self.forest(parents), self.forest(donors)])
        parents, donors = everyone.take(slice(len(parents))), everyone.take(slice(len(parents), None))
        edits = crossover_named(name, self.variation, self.problem)(
            parents, np.arange(len(parents)), donors, self.variation
        )
        return splice(parents, edits, self.variation.limits)[0]
