"""The probes `parents`, `traits` and `births`, which follow selection and variation in tree GP."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from sgp.probes.individuals import rows_of
from sgp.programs.forest import Forest
from sgp.programs.primitives import primitive_at
from sgp.programs.words import arity_of, index_of, is_constant
from sgp.search.search import Probe, Search
from sgp.search.variation import Matches, Offspring
from sgp.selection import probabilities
from sgp.selection.mating import Mating
from sgp.trees.alphabet import FIRST, Alphabet
from sgp.trees.edits import CUT_END, CUT_START, GRAFT_END, GRAFT_START
from sgp.trees.price import has_exact_probabilities
from sgp.trees.representation import Trees


class SelectionProbe(Probe):
    """The probes `parents` and `traits`, of a generation's first batch of children."""

    def __init__(self, symbols: Alphabet) -> None:
        self._symbols, self._is_due = symbols, False

    def begin_generation(self, search: Search) -> None:
        self._is_due = True

    def after_variation(self, search: Search, offspring: Offspring) -> None:
        mating, population = offspring.mating, search.population
        if self._is_due and mating and has_exact_probabilities(search, mating):
            if "parents" in search.tables:
                search.rows["parents"] = parents(mating, search.true_errors(population), offspring.matches)
            if "traits" in search.tables:
                children = offspring.children.stored.take(slice(offspring.matches.elites, None))
                names = search.problem.input_names
                search.rows["traits"] = traits(mating, population.stored, children, self._symbols, names)
        self._is_due = False


class BirthsProbe(Probe):
    """The probe `births`: how each child of a breeding population came about."""

    def __init__(self, trees: Trees, crossover: str) -> None:
        self._trees, self._crossover = trees, crossover

    def after_evaluation(self, search: Search, offspring: Offspring) -> None:
        if offspring.mating:
            errors = search.true_errors(search.population), search.true_errors(offspring.children)
            search.rows["births"] += births(offspring, self._trees, search.population.sizes, *errors, self._crossover)


def parents(mating: Mating, errors: np.ndarray, matches: Matches) -> list[tuple]:
    """Returns a row for each individual: its chance of being a root parent, and how often it was one."""
    weights = mating.weights()
    total = math.fsum(weights.tolist())
    chances = weights / total if total else np.full(len(errors), 1 / len(errors))
    drawn = np.bincount(matches.parents[matches.elites :], minlength=len(errors))
    return rows_of(range(len(errors)), mating.sizes, errors, mating.keys, chances, drawn)


def births(
    offspring: Offspring, trees: Trees, sizes: np.ndarray, parent_errors: np.ndarray, errors: np.ndarray, crossover: str
) -> list[tuple]:
    """Returns a row for each child. `sizes` and `parent_errors` are the population's, and `errors` the children's."""
    (elites, roots, crossing, mates), edits = offspring.matches, trees.crossover_edits
    count, spans, sizes = len(roots), edits.spans, sizes[roots]
    operators, donors, mutations = np.full(count, "copy", object), np.full(count, None), np.full(count, None)
    operators[:elites], operators[crossing], donors[crossing] = "elite", crossover, mates.tolist()
    removed, inserted = spans[:, CUT_END] - spans[:, CUT_START], spans[:, GRAFT_END] - spans[:, GRAFT_START]
    proposed = sizes + (inserted - removed if edits.first_changes is None else edits.first_changes)
    for mutated in offspring.mutations:
        mutations[mutated.places] = mutated.operator
    origin = range(count), operators, roots, donors, sizes, parent_errors[roots]
    outcome = trees.crossed_sizes, mutations, offspring.children.sizes, errors
    return rows_of(*origin, removed, inserted, proposed, *outcome)


def traits(
    mating: Mating, population: Forest, children: Forest, symbols: Alphabet, input_names: Sequence[str]
) -> list[tuple]:
    """Price's terms for the count of each symbol; all constants count as one."""
    before, after = _counter(population), _counter(children)
    weights, rows = mating.weights(), []
    names = {word: _name(word, input_names) for word in symbols[FIRST:].tolist()}
    for name, word in {name: word for word, name in names.items()}.items():
        held, born = before(word), after(word)
        expected = probabilities.moments(weights, held)[0]
        squares = math.fsum(((born - expected) * (born - expected)).tolist())
        rows.append((name, int(held.sum()) / len(held), expected, len(born), int(born.sum()), squares))
    return rows


def _counter(trees: Forest) -> Callable[[int], np.ndarray]:
    """Counts a symbol in each tree, without a pass over all nodes: a table can have hundreds of columns."""
    words = trees.compact().words
    words[is_constant(words)] = 0
    order = np.argsort(words)
    words, owners = words[order], np.repeat(np.arange(len(trees)), trees.sizes)[order]

    def counts(word: int) -> np.ndarray:
        key = 0 if is_constant(word) else word
        return np.bincount(owners[words.searchsorted(key) : words.searchsorted(key, "right")], minlength=len(trees))

    return counts


def _name(word: int, input_names: Sequence[str]) -> str:
    if is_constant(word):
        return "constant"
    return primitive_at(word).name if arity_of(word) else input_names[index_of(word)]
