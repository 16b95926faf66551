"""Runs the built-in selections and operators for a plug-in that calls them."""

import functools
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import ValidationError

from sgp.core.context import Arrays, IslandContext
from sgp.core.states import under
from sgp.engines.parameters import built
from sgp.engines.recipes.tree import TreeRecipe
from sgp.errors import InputError, unknown
from sgp.fitting.settings import OPERATORS as MAKING_CONSTANTS
from sgp.genomes.language import LanguageSettings
from sgp.plugins.instances import PluginInstance
from sgp.problems.capabilities import check
from sgp.problems.problem import BaseProblem
from sgp.programs.forest import Forest
from sgp.randomness import Stream, permutation
from sgp.search.search import Search
from sgp.selection.selector import Pool, Selector, selector_for
from sgp.selection.settings import SELECTIONS, SelectionSettings
from sgp.semantic.guided.settings import GuidedSettings
from sgp.trees.edits import splice
from sgp.trees.operators import CROSSOVERS, MUTATIONS, crossover_named, mutation_named
from sgp.trees.representation import variation_for
from sgp.trees.settings import TreeOperatorSettings
from sgp.trees.variation import Variation

# The run's settings that hold for these calls too
_OF_SELECTIONS = SelectionSettings.model_fields.keys() - {"selection", "protect", "case_share", "elites"}
_OF_OPERATORS = {"points", "attempts", "mutation_depth", "constant_noise", "introns", "nesting"}
_OF_OPERATORS |= GuidedSettings.model_fields.keys() - TreeOperatorSettings.model_fields.keys()
_KEPT_OPERATORS = 64


class BuiltIns:
    """One plug-in's own copies of the parts that it has called. What they remember is part of its state."""

    def __init__(self, settings: Any, problem: BaseProblem, rng: Stream) -> None:
        self.problem, self.rng = problem, rng
        self.search: Search | None = None  # whose budget pays for evaluations; a trial and a probe have none
        self.repaired: Callable[[Forest], Forest] = lambda trees: trees  # for a search that has no stage to do it
        shared = set(LanguageSettings.model_fields) if getattr(settings, "functions", None) else set()
        shared |= _OF_SELECTIONS if isinstance(settings, SelectionSettings) else set()
        shared |= _OF_OPERATORS if isinstance(settings, TreeRecipe) else set()
        self._shared = {"functions": ["add"], "elites": 0} | {key: value for key, value in settings if key in shared}
        self._selectors: dict[str, tuple[str, Selector]] = {}  # by name, with the settings that it was made with
        self._saved: Arrays = {}  # the states of selections that have not been called since a restore
        self._begun: dict[str, int] = {}  # the generation in which each selection was last called
        self._operator = functools.lru_cache(_KEPT_OPERATORS)(self._new_operator)

    def selected(self, name: str, changes: dict[str, Any], pool: Pool, count: int, generation: int) -> np.ndarray:
        """Returns the places of `count` parents, in a random order."""
        selector = self.selector(name, changes)
        if self._begun.get(name) != generation:
            self._begun[name] = generation
            selector.begin(generation)
            if selector.scored is not selector.problem:  # it draws a generation's cases when it first scores
                selector.scored.errors(pool.programs.take(slice(1)))
        return selector.mating(pool).draw(count, self.rng)[permutation(self.rng, count)]

    def selector(self, name: str, changes: dict[str, Any]) -> Selector:
        """Returns the selection of that name. With other settings than last time, it keeps its state."""
        key, known = json.dumps(changes, default=float), self._selectors.get(name)
        if known and known[0] == key:
            return known[1]
        settings = self.settings(selection=_among(SELECTIONS, name), **changes)
        check(settings.selection_needs(), self.problem.offer())
        selector = selector_for(settings, self.problem, IslandContext(0, 0, self.rng))
        if state := known[1].state() if known else under(f"{name} ", self._saved):
            selector.restore(state)
        self._selectors[name] = key, selector
        return selector

    def varied(self, name: str, changes: dict[str, Any], parents: Forest, donors: Forest | None, view: Any) -> Forest:
        """Returns a child of each parent. Semantic operators take their library from the population in `view`."""
        operator = self._operator(name, donors is not None, json.dumps(changes, default=float) if changes else "{}")
        variation, count = operator.variation, len(parents)
        if not count:
            return parents
        if name == "archive":
            variation = replace(variation, selector=self._selectors.get("behavioural", ("", variation.selector))[1])
        if (guide := variation.guide) and operator.generation != view.generation:
            operator.generation = view.generation
            guide.look_at(view.as_trees() if len(view) else parents)
        if donors is None:
            edits = operator.function(parents, variation)
        else:
            both = Forest.joined([parents, donors])
            parents, donors = both.take(slice(count)), both.take(slice(count, None))
            edits = operator.function(parents, np.arange(count), donors, variation)
        if guide:
            rejected, guide.rejected = guide.rejected, 0
            if self.search and rejected:
                self.search.evaluator.charge(rejected, parents.nodes / count)
        return self.repaired(splice(parents, edits, variation.limits)[0])

    def errors(self, trees: Forest) -> np.ndarray:
        """Returns the trees' errors. In a search they count against the budget, and may become its champion."""
        if not self.search:
            return self.problem.errors(trees)
        population = self.search.population
        if population.genotype_map.can_fail or not self.search.representation.has_programs:
            raise InputError("only an engine whose genomes are trees, such as engine=tree, evaluates a plug-in's trees")
        return self.search.evaluator(population.newcomers(trees))

    def settings(self, **changes: Any) -> TreeRecipe:
        """Returns the run's settings as the tree engine's, with these changes."""
        if changes.get("selection") == "behavioural" or changes.get("mutation") == ["archive"]:
            changes = {"selection": "behavioural", "mutation": ["archive"]} | changes
        try:
            return built(TreeRecipe, **self._shared | changes)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{' '.join(map(str, first['loc']))} {first['msg']}".strip()) from None

    def state(self) -> Arrays:
        state = dict(self._saved)
        for name, (_, selector) in self._selectors.items():
            state |= {f"{name} {key}": value for key, value in selector.state().items()}
        return state

    def restore(self, state: Arrays) -> None:
        self._saved, self._selectors, self._begun = state, {}, {}

    def begin_anew(self) -> None:
        """Makes the next call act as the first of a generation, as it would after a restore."""
        self._begun.clear()
        self._operator.cache_clear()

    def _new_operator(self, name: str, is_crossover: bool, changes: str) -> "_Operator":
        named = {"crossover": _among(CROSSOVERS, name)} if is_crossover else {"mutation": [_among(MUTATIONS, name)]}
        settings, problem = self.settings(**named, **json.loads(changes)), self.problem
        check(settings.guided_needs() | settings.fitting_needs(), problem.offer())
        variation = variation_for(settings, problem, self.rng)
        if name == "archive":
            variation = replace(variation, selector=selector_for(settings, problem, IslandContext(0, 0, self.rng)))
        if name in MAKING_CONSTANTS:
            from sgp.fitting.rules import rules_for

            ranges = problem.input_box(), problem.input_spacings()
            rules = rules_for(problem.domain, settings.functions, settings.nested_groups, *ranges)
            variation = replace(variation, rules=rules)
        if settings.guided_methods():
            from sgp.semantic.guided.guide import Guide

            variation = replace(variation, guide=Guide(settings, problem, variation.symbols, self.rng))
        return _Operator((crossover_named if is_crossover else mutation_named)(name, variation, problem), variation)


class InstanceWithBuiltIns(PluginInstance):
    """One island's use of a plug-in that may call built-in parts, whose states are saved with its own."""

    built_ins: BuiltIns

    def state(self) -> Arrays:
        return super().state() | {f"{self.key} calls {name}": value for name, value in self.built_ins.state().items()}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.built_ins.restore(under(f"{self.key} calls ", state))


class _Operator:
    def __init__(self, function: Any, variation: Variation) -> None:
        self.function, self.variation = function, variation
        self.generation: int | None = None  # of the population that its guide last looked at


def _among(registry: Any, name: str) -> str:
    if name not in registry:
        raise unknown(registry.kind.removeprefix("engine."), str(name), registry)
    return name
