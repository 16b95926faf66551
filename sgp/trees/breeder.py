"""Makes trees as the settings say: the first population, and children of chosen parents."""

from functools import cached_property

import numpy as np

from sgp.errors import InputError
from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.programs.graph import Graph
from sgp.programs.parser import parse
from sgp.programs.single import expanded, expanded_size
from sgp.programs.words import MAX_NODES
from sgp.randomness import Stream
from sgp.search.evolution import Matches
from sgp.selection.by_key import weighted
from sgp.selection.selector import Selector
from sgp.semantic.guided.settings import INITIALISATIONS
from sgp.trees import growth
from sgp.trees.alphabet import alphabet
from sgp.trees.brood import Brood, Mutated
from sgp.trees.catalogue import crossover_named, mutation_named
from sgp.trees.edits import UNIFORM_POINTS, Edits, Limits, splice
from sgp.trees.mean_sizes import mean_sizes
from sgp.trees.mutation import per_node
from sgp.trees.settings import BY_SIZE, TreeSettings
from sgp.trees.variation import Variation
from sgp.trees.vocabulary import foreign

_MOST_FIRST_NODES = 500_000_000  # 4 GB


class TreeBreeder:
    def __init__(self, settings: TreeSettings, problem: Problem, rng: Stream, selector: Selector | None = None) -> None:
        """Refuses settings that do not suit the problem."""
        self._settings, self._rng = settings, rng
        inputs, functions = len(problem.input_names), settings.functions + ["intron"] * settings.introns
        constants = settings.constants, settings.random_constants
        self._symbols = alphabet(problem.domain, functions, inputs, *constants, wide=True)
        self._limits = Limits(
            settings.max_size or MAX_NODES, MAX_NODES if settings.max_depth is None else settings.max_depth
        )
        self.guide = None
        if settings.guided_methods():
            from sgp.semantic.guided.guide import Guide

            self.guide = Guide(settings, problem, self._symbols, rng)
        self.variation = Variation(
            self._symbols,
            self._limits,
            rng,
            0.9 if settings.points == "90/10" else UNIFORM_POINTS,
            settings.attempts if settings.max_size else 1,
            settings.mutation_depth,
            settings.constant_noise,
            selector,
            self.guide,
        )
        crossover = settings.crossover if settings.crossover_rate else "subtree"  # unused, and so not prepared for
        self._crossover = crossover_named(crossover, self.variation, problem)
        self._mutations = {
            name: mutation_named(name, self.variation, problem) for name in dict.fromkeys(settings.mutation)
        }
        self._weights = np.array([settings.mutation.count(name) for name in self._mutations], float)
        self._supplied = [parse(text, problem.domain, problem.input_names) for text in settings.initial_programs]
        if self._supplied:
            for number, reason in enumerate(self.refusals(Forest.of(self._supplied)), 1):
                if reason:
                    raise InputError(f"initial program {number} is refused: {reason}")
        elif settings.initialisation in BY_SIZE:
            low, high = (min(size, self._limits.size) for size in settings.initial_size)
            self._sizes = growth.feasible_sizes(self._symbols, low, high)
        if not self._supplied:
            self._check_first_sizes()
        if not self._supplied and settings.initialisation == "uniform":
            from sgp.trees.uniform import check_depth_limit

            check_depth_limit(self._symbols, int(self._sizes[-1]), self._limits.depth)

    def mean_early_size(self) -> float:
        """The mean nodes in a first tree, and in what subtree mutation grows for a child before the limits apply."""
        settings, size = self._settings, float(self._first_sizes.mean())
        if "mutation_depth" not in settings.unused():
            depth = np.array(settings.mutation_depth)
            size += settings.mutation_rate * mean_sizes(self._symbols, "grow", depth, self._limits.size).item()
        return size

    @cached_property
    def _first_sizes(self) -> np.ndarray:
        """The mean size of each kind of first tree. The kinds are equally common."""
        settings, limits = self._settings, self._limits
        if self._supplied:
            return np.array([len(tree) for tree in self._supplied])
        if settings.initialisation in BY_SIZE:
            return self._sizes
        methods = [settings.initialisation] if settings.initialisation in ("full", "grow") else ["full", "grow"]
        low, high = (min(depth, limits.depth) for depth in settings.initial_depth)
        depths = np.arange(low, high + 1)[: -(-settings.population // len(methods))]  # a small population ends early
        return np.concatenate([mean_sizes(self._symbols, method, depths, limits.size) for method in methods])

    def _check_first_sizes(self) -> None:
        settings, largest = self._settings, self._first_sizes.max()
        if largest >= MAX_NODES and settings.max_size is None and "initial_depth" not in settings.unused():
            raise InputError(
                f"engine.initial_depth={list(settings.initial_depth)} makes trees of over {MAX_NODES:,} nodes; "
                "lower it, or set engine.max_size"
            )
        if settings.population * largest > _MOST_FIRST_NODES:
            raise InputError(
                f"the first population could have over {_MOST_FIRST_NODES:,} nodes; "
                "lower engine.population, engine.max_size, engine.initial_depth or engine.initial_size"
            )

    def first_population(self) -> Forest:
        settings, limits = self._settings, self._limits
        if self._supplied:
            return Forest.of(self._supplied).take(np.arange(settings.population) % len(self._supplied))
        if settings.initialisation in BY_SIZE:
            sizes = self._sizes[weighted(np.ones(len(self._sizes)), settings.population, self._rng)]
            if settings.initialisation == "uniform":
                from sgp.trees.uniform import uniform_trees

                return uniform_trees(self._symbols, sizes, self._rng, limits.depth)
            return growth.sized(self._symbols, sizes, limits.depth, self._rng)
        if settings.initialisation not in INITIALISATIONS:
            return self._ramped(settings.initialisation)
        from sgp.semantic.guided import seeding

        if settings.initialisation == "behavioural":
            return seeding.behavioural(self.variation, lambda: self._ramped("ramped"))
        return seeding.composed(self.variation, settings.initialisation)

    def _ramped(self, method: str) -> Forest:
        settings, limits = self._settings, self._limits
        low, high = (min(depth, limits.depth) for depth in settings.initial_depth)
        return growth.ramped(self._symbols, settings.population, method, (low, high), limits.size, self._rng)

    def brood(self, population: Forest, matches: Matches) -> Brood:
        elites, parents, crossing, donors = matches
        settings, variation, roots = self._settings, self.variation, population.take(parents)
        edits = self._crossover(roots, crossing, population.take(donors), variation)
        children = self._spliced(roots, edits)
        brood = Brood(elites, parents, crossing, donors, edits, children.sizes, children)
        if len(mutating := matches.mutants(settings, self._rng)):
            kinds = weighted(self._weights, len(mutating), self._rng)
            for kind, (name, mutation) in enumerate(self._mutations.items()):
                if len(chosen := mutating[kinds == kind]):
                    originals = children.take(chosen)
                    edits = mutation(originals, variation)
                    children.put(chosen, self._spliced(originals, edits))
                    brood.mutations.append(Mutated(name, chosen, originals, edits))
        if settings.node_mutation_rate:
            born = np.arange(elites, len(parents))
            children.put(born, per_node(children.take(born), settings.node_mutation_rate, variation))
        return brood

    def refusals(self, trees: Forest) -> list[str | None]:
        """Why each tree from elsewhere may not live here, if it may not."""
        reasons: list[str | None] = []
        for index, (size, depth) in enumerate(zip(trees.sizes.tolist(), trees.depths().tolist(), strict=True)):
            if size > self._limits.size:
                reasons.append("over engine.max_size")
            elif depth > self._limits.depth:
                reasons.append("over engine.max_depth")
            else:
                reasons.append(foreign(self._symbols, trees[index]))
        return reasons

    def lifted(self, program: Graph) -> np.ndarray | str:
        """Its tree, or why that may not live here."""
        if expanded_size(program) > self._limits.size:
            return "over engine.max_size"
        tree = expanded(program)
        return self.refusals(Forest.of([tree]))[0] or tree

    def _spliced(self, parents: Forest, edits: Edits) -> Forest:
        children, oversize = splice(parents, edits, self.variation.limits)
        if oversize and self._settings.max_size is None:
            raise InputError(f"a program grew past {MAX_NODES:,} nodes; set engine.max_size or engine.max_depth")
        return children
