"""The space of programs that a set-up searches."""

import functools
import itertools
from typing import Any, NamedTuple

from analysis.checks.support.assumptions import require_trees
from analysis.checks.support.samples import RunSample
from sgp.engines.recipes.tree import TreeRecipe
from sgp.errors import InputError
from sgp.problems.problem import BaseProblem
from sgp.problems.registry import PROBLEMS
from sgp.programs.words import arity_of
from sgp.trees.alphabet import FIRST, Alphabet
from sgp.trees.counts import choices_in, trees_of_size

Words = tuple[int, ...]  # a tree, in postfix order

# Runs that only draw and score a sample of the space.
UNIFORM_SAMPLE: dict[str, Any] = {
    "engine.initialisation": "uniform",
    "engine.max_size": None,
    "engine.max_depth": None,
    "budget.generations": 0,
    "budget.stop_on_success": False,
}


class ProgramSpace(NamedTuple):
    """The trees that a set-up can make, and the problem that scores them."""

    problem: BaseProblem
    settings: TreeRecipe
    symbols: Alphabet

    @classmethod
    def of(cls, config: dict[str, Any], seed: int) -> "ProgramSpace":
        """Returns the space of a recorded config, with the data of the run of that seed."""
        if (name := config["problem"]["name"]) not in PROBLEMS:
            raise InputError(
                f"problem={name} is your own, and only a built-in problem can be built again from a record"
            )
        chosen, settings = PROBLEMS[name](**config["problem"]), TreeRecipe(**config["engine"])
        problem = chosen.build(chosen.load(), chosen.data_seed_of(seed))
        return cls(problem, settings, settings.alphabet(problem))

    def programs(self, most: int) -> list[Words]:
        """Returns all trees that keep the limits, the smallest first. Over `most` within the size limit are refused."""
        limit, choices = self.settings.max_size, choices_in(self.symbols)
        counts = itertools.accumulate(trees_of_size(choices, size) for size in range(1, (limit or 0) + 1))
        if limit is None or any(count > most for count in counts):
            raise InputError(f"this check takes {most} programs at most; lower engine.max_size or use fewer symbols")
        depth = limit if self.settings.max_depth is None else min(limit, self.settings.max_depth)
        return [tree for size in range(1, limit + 1) for tree in every_tree(self.listed, size, depth)]

    @property
    def listed(self) -> Words:
        return tuple(self.symbols[FIRST:].tolist())


def finite_space(sample: RunSample) -> ProgramSpace:
    """Returns the sample's space, and refuses one whose programs cannot be listed."""
    require_trees(sample)
    if sample.settings["islands.engines"]:
        raise InputError("this check needs islands that are alike; leave out islands.engines")
    space = ProgramSpace.of(sample.config, int(sample.runs["seed"].iloc[0]))
    if space.settings.random_constants or len(set(space.listed)) < len(space.listed):
        raise InputError("this check needs engine.random_constants=null, and no function or constant listed twice")
    return space


@functools.lru_cache(maxsize=256)
def every_tree(symbols: Words, size: int, depth: int) -> list[Words]:
    """Returns all trees of exactly that size and at most that depth."""
    if size == 1 or depth == 0:
        return [(word,) for word in symbols if size == 1 and arity_of(word) == 0]
    return [
        (*itertools.chain(*arguments), word)
        for word in symbols
        if arity_of(word)
        for cuts in itertools.combinations(range(1, size - 1), arity_of(word) - 1)
        for arguments in itertools.product(
            *(every_tree(symbols, stop - start, depth - 1) for start, stop in itertools.pairwise([0, *cuts, size - 1]))
        )
    ]
