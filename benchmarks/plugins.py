"""Users' plug-ins: a primitive beside a built-in one, and an operator and a selection beside the same in DEAP."""

import copy
import functools
import operator
import random
import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base, creator, gp, tools

from benchmarks.support.clocks import cpu_per_call
from benchmarks.support.options import Options
from benchmarks.support.tables import show, times
from islands.gc_tuning import infrequent_gc
from sgp.core.context import IslandContext
from sgp.engines.recipes.tree import TreeRecipe
from sgp.plugins.code import user_request
from sgp.plugins.program import Program
from sgp.plugins.trees import Language, Tree
from sgp.problems.registry import PROBLEMS
from sgp.programs import reductions
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch, padded
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.randomness import normals, stream
from sgp.search.search import Search
from sgp.selection.selector import Candidates
from sgp.trees.edits import splice
from sgp.trees.operators import crossover_named, mutation_named
from sgp.trees.representation import trees_of

_OWN = "benchmarks.support.users_functions"
_PRIMITIVES = {
    "pdiv": ("pdiv({}, y)", "pdiv({}, y)"),
    "aq": ("aq({}, y)", "aq({}, y)"),
    "max": ("max({}, y)", "greater({}, y)"),
    "sin": ("sin({})", "sin({})"),
    "logistic": ("logistic({})", "logistic({})"),
    "plog": ("plog({})", "plog({})"),
    "pdiv by try and except": ("pdiv({}, y)", "caught({}, y)"),
    "%, beside pdiv": ("pdiv({}, y)", "mod({}, y)"),
    "atan, beside tanh": ("tanh({})", "atan({})"),
    "erf, beside tanh": ("tanh({})", "erf({})"),
    "asinh (one row at a time), beside tanh": ("tanh({})", "asinh({})"),
}
_CALLS, _ROWS, _TREES = 200, 10_000, 1000
_FUNCTIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


def main(options: Options) -> None:
    compare = functools.partial(_medians, options.pick(0.1, 0.002), options.pick(5, 1))
    with user_request(), infrequent_gc():
        show("Nanoseconds for one function on one row", [_primitive(name, compare) for name in _PRIMITIVES])
        rows = [row for size in options.pick([15, 50, 200], [15]) for row in _operators(size, compare)]
        show(f"Microseconds for one child, parent or call, in a population of {_TREES:,}", rows)


def _medians(seconds: float, rounds: int, *functions: Callable[[], object]) -> list[float]:
    """The sides take turns, so that they meet the same disturbances."""
    for function in functions:
        function()
    timings = [[cpu_per_call(function, seconds) for function in functions] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*timings, strict=True)]


def _primitive(name: str, compare: Callable[..., list[float]]) -> dict[str, object]:
    """Each function gets arguments from a sum, whose time is taken off."""
    inputs, target = normals(stream("plugins"), 2 * _ROWS).reshape(2, -1), padded(np.zeros(_ROWS))
    built_in, users = _PRIMITIVES[name]
    runs = []
    for template in ("{}", built_in, f"{_OWN}.{users}"):
        text = functools.reduce(lambda inner, _: template.format(f"({inner} + x)"), range(_CALLS), "y")
        batch = Batch(lower(Forest.of([parse(text, REAL, "xy")])), inputs)
        runs.append(functools.partial(batch.totals, reductions.squares, target))
    sums, ours, theirs = (1e9 * seconds / (_CALLS * _ROWS) for seconds in compare(*runs))
    return {
        "Function": name,
        "Built-in": ours - sums,
        "Plug-in": theirs - sums,
        "Ratio": times((theirs - sums) / (ours - sums)),
    }


def _operators(size: int, compare: Callable[..., list[float]]) -> list[dict[str, object]]:
    problem = (chosen := PROBLEMS["sextic"](name="sextic")).build(chosen.load(), 0)
    given: dict[str, Any] = {"functions": list(_FUNCTIONS), "population": _TREES, "random_constants": (-1, 1)}
    given |= {"initialisation": "sized", "initial_size": (size, size + 1), "max_depth": None}
    engines = [
        TreeRecipe(**given, selection=f"examples.{module}.pick").build(problem, IslandContext(0, 0, stream(0)))
        for module in ("selection", "kernels")
    ]
    engines[0].next_generation()
    population = engines[0].population
    trees, variation = population.programs, trees_of(population.genotype_map).variation
    pool = Candidates(trees, population.errors, trees.sizes)
    everyone, donors = np.arange(_TREES), trees.take(slice(None, None, -1))

    def mutation(module: str) -> Callable[[], object]:
        swap = mutation_named(f"examples.{module}.swap", variation, problem)
        return lambda: splice(trees, swap(trees, variation), variation.limits)

    def crossover(module: str) -> Callable[[], object]:
        graft = crossover_named(f"examples.{module}.graft", variation, problem)
        return lambda: splice(trees, graft(trees, everyone, donors, variation), variation.limits)

    def selection(engine: Search) -> Callable[[], object]:
        return lambda: engine.selector.mating(pool).draw(_TREES, variation.rng)

    peer = _Deap(Language(problem, variation.symbols, variation.limits).trees(trees), pool.errors)
    programs = [Program(lower(trees.take(slice(index, index + 1))), ["x"]) for index in range(10)] * (_TREES // 10)
    cloned, sliced = copy.deepcopy, gp.PrimitiveTree
    sides: dict[str, dict[str, Callable[[], object]]] = {
        "swap mutation": {
            "DEAP": lambda: peer.swaps(cloned),
            "DEAP, no clone": lambda: peer.swaps(sliced),
            "Python": mutation("operators"),
            "Kernel": mutation("kernels"),
        },
        "crossover": {
            "DEAP": lambda: peer.grafts(cloned),
            "DEAP, no clone": lambda: peer.grafts(sliced),
            "Python": crossover("operators"),
            "Kernel": crossover("kernels"),
        },
        "tournament of 5": {"DEAP": peer.picks, "Python": selection(engines[0]), "Kernel": selection(engines[1])},
        "program on one point": {"DEAP": peer.calls, "Python": lambda: [program(0.5) for program in programs]},
    }
    rows: list[dict[str, object]] = []
    for task, functions in sides.items():
        costs = {side: 1e6 * each / _TREES for side, each in zip(functions, compare(*functions.values()), strict=True)}
        rows.append({"Task": task, "Nodes": round(trees.nodes / _TREES), **costs})
    return rows


class _Deap:
    """The same trees and operators. A child starts as DEAP's own clone, or as a bare list of nodes."""

    def __init__(self, trees: list[Tree], errors: np.ndarray) -> None:
        self._set = gp.PrimitiveSet("main", 1)
        self._set.renameArguments(ARG0="x")
        for function in _FUNCTIONS.values():
            self._set.addPrimitive(function, 2)
        if not hasattr(creator, "Ranked"):
            creator.create("ErrorAndSize", base.Fitness, weights=(-1.0, -1.0))
            creator.create("Ranked", gp.PrimitiveTree, fitness=creator.ErrorAndSize)
        self._population = [creator.Ranked(self._prefix(tree)) for tree in trees]
        for individual, error in zip(self._population, errors.tolist(), strict=True):
            individual.fitness.values = error, len(individual)
        self._compiled = [gp.compile(individual, self._set) for individual in self._population[:10]] * (_TREES // 10)

    def swaps(self, copied: Callable[[Any], Any]) -> list[Any]:
        return [self._swap(copied(parent)) for parent in self._population]

    def grafts(self, copied: Callable[[Any], Any]) -> list[Any]:
        return [
            self._graft(copied(parent), donor)
            for parent, donor in zip(self._population, self._population[::-1], strict=True)
        ]

    def picks(self) -> list[Any]:
        return tools.selTournament(self._population, _TREES, 5)

    def calls(self) -> list[float]:
        return [function(0.5) for function in self._compiled]

    def _prefix(self, tree: Tree) -> list[Any]:
        stack: list[list[Any]] = []
        for place, node in enumerate(tree):
            arguments = [stack.pop() for _ in range(node.arity)][::-1]
            root = gp.Terminal(tree.value(place), False, object) if node.is_constant else self._set.mapping[node.name]
            stack.append([root, *(part for argument in arguments for part in argument)])
        return stack[0]

    @staticmethod
    def _swap(tree: Any) -> Any:
        place = random.choice([place for place, node in enumerate(tree) if node.arity == 2])
        left = tree.searchSubtree(place + 1)
        right = tree.searchSubtree(left.stop)
        tree[place : right.stop] = [tree[place], *tree[right], *tree[left]]
        return tree

    @staticmethod
    def _graft(tree: Any, donor: Any) -> Any:
        tree[tree.searchSubtree(random.randrange(len(tree)))] = donor[donor.searchSubtree(random.randrange(len(donor)))]
        return tree
