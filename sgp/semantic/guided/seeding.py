"""First populations whose members all compute different functions, as far as there are that many."""

from collections.abc import Callable, Iterator

import numpy as np

from sgp.programs.forest import Forest
from sgp.programs.value_types import REAL
from sgp.programs.words import MAX_ARITY
from sgp.randomness import permutation
from sgp.semantic.guided import hull
from sgp.semantic.guided.enumeration import applied, drawn_below, terminals
from sgp.semantic.guided.guide import Guide, guide_of
from sgp.trees.alphabet import functions_of
from sgp.trees.representation import Trees
from sgp.trees.variation import Variation


def first_trees(trees: Trees) -> Forest:
    """Returns the first population, by the semantic method that engine.initialisation names."""
    settings = guide_of(trees.variation).settings
    if settings.initialisation == "behavioural":
        return behavioural(trees.variation, lambda: trees.ramped("ramped", settings.population))
    return composed(trees.variation, settings.initialisation)


def behavioural(variation: Variation, random_trees: Callable[[], Forest]) -> Forest:
    """Jackson (2010): random trees, each kept if it is new."""
    members = _Members(guide_of(variation), "behavioural")
    while members.missing:
        trees = random_trees()
        members.consider(trees.take(permutation(variation.rng, len(trees))))
    return members.trees


def composed(variation: Variation, method: str) -> Forest:
    """Beadle and Johnson (2009): the terminals, and then functions of members, each kept if it is new and not constant.

    A `competent` one must also lie outside the members' convex hull (Pawlak and Krawiec 2016).
    """
    rng, limits, functions = variation.rng, variation.limits, functions_of(variation.symbols)
    members, leaves = _Members(guide_of(variation), method), terminals(variation.symbols, rng)
    members.consider(leaves.take(permutation(rng, len(leaves))[: members.missing]), takes_all=True)
    while members.missing:
        # A batch is small beside the members, so that it matters little that its own trees cannot be its arguments.
        trees, count = members.trees, max(1, len(members.trees) // 8, members.failures)
        arguments = drawn_below(len(trees), MAX_ARITY * count, rng).reshape(count, MAX_ARITY)
        candidates = applied(functions[drawn_below(len(functions), count, rng)], trees, arguments)
        too_large = np.flatnonzero((candidates.sizes > limits.size) | (candidates.depths() > limits.depth))
        candidates.put(too_large, trees.take(arguments[too_large, 0]))  # which fails, as a member's copy
        members.consider(candidates)
    return members.trees


class ConvexHull:
    """The hull of some outputs. For symbols it holds all that agree with the members wherever those are unanimous."""

    def __init__(self, most: int, rows: int, is_real: bool) -> None:
        self._points, self._count, self._is_real = np.empty((most if is_real else 1, rows)), 0, is_real
        self._is_unanimous = np.ones(rows, bool)

    def add(self, point: np.ndarray) -> None:
        if self._is_real or not self._count:
            self._points[self._count] = point
            self._count += 1
        self._is_unanimous &= point == self._points[0]

    def would_grow_by(self, point: np.ndarray) -> bool:
        """Whether the point lies outside. Once no row of symbols is unanimous none could, so all are said to."""
        if self._is_real:
            return not hull.holds(self._points[: self._count], point)
        return not self._is_unanimous.any() or bool((self._is_unanimous & (point != self._points[0])).any())


class _Members:
    """The first population, as it fills up."""

    def __init__(self, guide: Guide, method: str) -> None:
        self._guide, self._sample, self._method = guide, guide.sample, method
        self.trees = Forest.of([])
        self.missing, self.failures, self._seen = guide.settings.population, 0, {0}
        is_real = self._sample.domain == REAL
        self._hull = ConvexHull(self.missing, self._sample.rows, is_real) if method == "competent" else None

    def consider(self, candidates: Forest, takes_all: bool = False) -> None:
        """Adds those that are new, in turn. When a place has used up its tries, the last candidate takes it."""
        places = np.fromiter(self._accepted(candidates, takes_all), np.int64)
        self.trees = Forest.joined([self.trees, candidates.take(places)])

    def _accepted(self, candidates: Forest, takes_all: bool) -> Iterator[int]:
        guide, sample = self._guide, self._sample
        for batch in sample.batches(candidates):
            vectors = sample.semantics(candidates.take(batch))
            is_constant = sample.are_constant(vectors) & (self._method != "behavioural")
            for place, fingerprint in enumerate(sample.fingerprints(vectors).tolist()):
                if not self.missing:
                    return
                is_new = fingerprint not in self._seen and (takes_all or not is_constant[place])
                if is_new and self._hull:
                    point = sample.by_row(vectors[place])
                    if is_new := takes_all or self._hull.would_grow_by(point):
                        self._hull.add(point)
                if is_new or takes_all or self.failures + 1 == guide.tries(self._method):
                    yield batch.start + place
                    self._seen.add(fingerprint)
                    self.missing, self.failures = self.missing - 1, 0
                    guide.given_up += not (is_new or takes_all)
                else:
                    self.failures += 1
                    guide.rejected += 1
