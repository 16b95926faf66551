"""The rows of the tree engine's probes, without their first columns: run, island and generation."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.programs.primitives import primitive_at
from sgp.programs.words import MAX_ARITY, arity_of, index_of, is_constant
from sgp.selection import probabilities
from sgp.selection.mating import Mating
from sgp.trees.alphabet import FIRST, Alphabet
from sgp.trees.brood import Brood
from sgp.trees.edits import CUT_END, CUT_START, GRAFT_END, GRAFT_START


def individuals(population: Forest, errors: np.ndarray) -> list[tuple]:
    return _rows(range(len(errors)), population.sizes, population.depths(), errors)


def programs(population: Forest, errors: np.ndarray, input_names: Sequence[str]) -> list[tuple]:
    trees = population.compact()
    by_arity = [_counts(trees, arity_of(trees.words) == arity) for arity in range(MAX_ARITY + 1)]
    texts: dict[bytes, str] = {}
    for index in range(len(trees)):
        if (key := trees[index].tobytes()) not in texts:
            texts[key] = formula(trees[index], input_names)
    formulas = [texts[trees[index].tobytes()] for index in range(len(trees))]
    return _rows(range(len(errors)), trees.sizes, trees.depths(), errors, *by_arity, formulas)


def parents(mating: Mating, errors: np.ndarray, brood: Brood) -> list[tuple]:
    weights = mating.weights()
    total = math.fsum(weights.tolist())
    chances = weights / total if total else np.full(len(errors), 1 / len(errors))
    drawn = np.bincount(brood.parents[brood.elites :], minlength=len(errors))
    return _rows(range(len(errors)), mating.sizes, errors, mating.keys, chances, drawn)


def births(
    brood: Brood, population: Forest, parent_errors: np.ndarray, errors: np.ndarray, crossover: str
) -> list[tuple]:
    count, spans, sizes = len(brood.parents), brood.edits.spans, population.sizes[brood.parents]
    operators, donors, mutations = np.full(count, "copy", object), np.full(count, None), np.full(count, None)
    operators[: brood.elites], operators[brood.crossing], donors[brood.crossing] = (
        "elite",
        crossover,
        brood.donors.tolist(),
    )
    removed, inserted = spans[:, CUT_END] - spans[:, CUT_START], spans[:, GRAFT_END] - spans[:, GRAFT_START]
    proposed = sizes + (inserted - removed if brood.edits.first_changes is None else brood.edits.first_changes)
    for mutated in brood.mutations:
        mutations[mutated.children] = mutated.operator
    origin = range(count), operators, brood.parents, donors, sizes, parent_errors[brood.parents]
    return _rows(*origin, removed, inserted, proposed, brood.crossed_sizes, mutations, brood.children.sizes, errors)


def traits(
    mating: Mating, population: Forest, brood: Brood, symbols: Alphabet, input_names: Sequence[str]
) -> list[tuple]:
    """Price's terms for the count of each symbol; all constants count as one."""
    before, after = _counter(population), _counter(brood.children.take(slice(brood.elites, None)))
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


def _counts(compact: Forest, is_counted: np.ndarray) -> np.ndarray:
    return np.add.reduceat(is_counted.astype(np.int64), compact.starts)


def _rows(*columns: Iterable) -> list[tuple]:
    return list(
        zip(*(column.tolist() if isinstance(column, np.ndarray) else column for column in columns), strict=True)
    )
