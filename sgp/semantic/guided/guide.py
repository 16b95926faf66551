"""What the semantic operators of one island share. It carries nothing from one generation to the next."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.problems.capabilities import Capability
from sgp.problems.problem import BaseProblem
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.primitives import primitive_at
from sgp.programs.value_types import BOOLEAN, REAL
from sgp.randomness import Stream, stream
from sgp.search.search import Search, Stage
from sgp.semantic.guided.desired import inverse_loops
from sgp.semantic.guided.enumeration import every_tree
from sgp.semantic.guided.library import Library
from sgp.semantic.guided.sample import RowSample
from sgp.semantic.guided.settings import BACKPROPAGATING, INITIALISATIONS, TRIES, WITH_LIBRARY, GuidedSettings
from sgp.trees.alphabet import Alphabet, functions_of
from sgp.trees.variation import Variation

_MOST_VALUES = 1 << 26  # in a library or a first population: 512 MB, which is held up to three times


class Guide(Stage):
    """Holds a generation's sample of rows and its library, and charges for the candidates that operators reject."""

    def __init__(self, settings: GuidedSettings, problem: BaseProblem, symbols: Alphabet, rng: Stream) -> None:
        """Refuses a problem or a function that some operator cannot work with."""
        methods = settings.guided_methods()
        problem = problem.require(SupervisedProblem, min(methods))
        self.settings, self.problem, self._symbols, self._rng = settings, problem, symbols, rng
        self.rejected = 0  # this generation's candidates that were evaluated and not kept
        self.given_up = 0  # and its loops that ran out of tries
        self._population = Forest.of([])
        self._fixed_sample = RowSample(problem, settings.semantic_rows, stream("semantic rows"))
        self._has_every_row = problem.inputs.shape[1] <= settings.semantic_rows
        wants_constants = (
            settings.random_constants if settings.library_constants is None else settings.library_constants
        )
        self.library_options = (
            settings.library_distance == "squared",
            bool(wants_constants) and problem.domain == REAL,
        )
        self._check_inverses(methods)
        self._check_memory(methods)

    def begin_generation(self, search: Search) -> None:
        self.look_at(search.population.stored)

    def end_generation(self, search: Search) -> None:
        """Charges for the rejected candidates, and frees the library, since a host may have many islands."""
        rejected, given_up = self.rejected, self.given_up
        self.look_at(Forest.of([]))
        if rejected or given_up:
            search.rows["retries"].append((rejected, given_up))
            search.evaluator.charge(rejected, search.population.mean_size())

    def look_at(self, population: Forest) -> None:
        """Starts afresh, with a library from that population and a new sample of rows."""
        self._population, self.rejected, self.given_up = population.take(slice(None)), 0, 0
        vars(self).pop("sample", None)
        vars(self).pop("library", None)

    @cached_property
    def sample(self) -> RowSample:
        return (
            self._fixed_sample
            if self._has_every_row
            else RowSample(self.problem, self.settings.semantic_rows, self._rng)
        )

    @cached_property
    def library(self) -> Library:
        sample, most = self.sample, self.settings.library_size
        if self.settings.library == "population":
            return Library.of_subtrees(sample, self._population, most, *self.library_options, self._rng)
        return _static_library(self, sample)

    def tries(self, method: str) -> int:
        """Returns the most candidates that this operator or initialisation may draw for one place."""
        return self.settings.semantic_tries or TRIES[method]

    def are_equivalent(self, first: Forest, second: Forest) -> np.ndarray:
        """Returns whether pairs that agree on the sample agree on all inputs. Only Boolean programs are tested."""
        is_table = Capability.ALL_CASES in self.problem.capabilities and self._has_every_row
        if self.problem.domain != BOOLEAN or is_table or not len(first):
            return np.ones(len(first), bool)
        from sgp.semantic.covers import diagrams_of

        try:
            diagrams = diagrams_of(lower(Forest.joined([first, second])), _diagram_manager(len(self.problem.inputs)))
        except InputError:  # they are too large, so the sample has the last word
            return np.ones(len(first), bool)
        return np.array([a == b for a, b in zip(diagrams[: len(first)], diagrams[len(first) :], strict=True)])

    @cached_property
    def static_trees(self) -> Forest:
        """The trees of a static library. They have a stream of their own, so a resumed run can build them again."""
        bounds = self.settings.library_depth, self.settings.library_size
        return every_tree(self._fixed_sample, self._symbols, *bounds, stream("static library"))

    def _check_inverses(self, methods: set[str]) -> None:
        if (inverting := methods & BACKPROPAGATING) and self.problem.domain == REAL:
            functions = map(primitive_at, functions_of(self._symbols).tolist())
            if lacking := sorted({function.name for function in functions if not function.inverses}):
                raise InputError(
                    f"{min(inverting)} needs an inverse of {', '.join(lacking)}; "
                    "supply one, or take the function out of engine.functions"
                )
            inverse_loops(tuple(functions_of(self._symbols).tolist()))  # compiled now, and not on the search's clock

    def _check_memory(self, methods: set[str]) -> None:
        most = _MOST_VALUES // self._fixed_sample.width
        for key, users in (("library_size", WITH_LIBRARY), ("population", {INITIALISATIONS[-1]})):
            if methods & users and getattr(self.settings, key) > most:
                raise InputError(
                    f"{min(methods & users)} keeps the outputs of {getattr(self.settings, key):,} trees in memory; "
                    f"lower engine.semantic_rows, or engine.{key} to {most:,}"
                )


@lru_cache(maxsize=1)
def _static_library(guide: Guide, sample: RowSample) -> Library:
    trees = guide.static_trees
    return Library(sample, trees, trees.depths(), sample.vectors(trees), *guide.library_options)


@lru_cache(maxsize=1)
def _diagram_manager(inputs: int) -> Any:
    from sgp.semantic.covers import new_manager

    return new_manager(inputs)


def guide_of(variation: Variation) -> Guide:
    """Returns the guide, which an island has whenever it uses a semantic operator."""
    assert variation.guide
    return variation.guide
