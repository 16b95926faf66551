"""The probes that list a population: `individuals`, `programs` and `validity`. Only the last counts invalid genomes."""

from collections.abc import Iterable, Sequence

import numpy as np

from sgp.programs import listings
from sgp.programs.forest import Forest
from sgp.programs.formula import formula
from sgp.programs.words import MAX_ARITY, arity_of
from sgp.record.schema import countable
from sgp.search.search import Probe, Search

_LONGEST_FORMULA = 100_000  # nodes, where a short genome can stand for an enormous tree


class IndividualsProbe(Probe):
    """The size, depth and error of each individual, in every generation."""

    def end_generation(self, search: Search) -> None:
        population = search.population
        valid, depths = np.flatnonzero(population.sizes), listings.measured(population.programs)[1]
        sizes = map(countable, population.sizes[valid].tolist())
        search.rows["individuals"] = rows_of(valid, sizes, depths[valid], search.true_errors(population)[valid])


class ValidityProbe(Probe):
    """The births of each generation, and how many were invalid."""

    def end_generation(self, search: Search) -> None:
        search.rows["validity"].append((search.counts.births, search.counts.invalid))


def program_rows(search: Search) -> list[tuple]:
    """The rows of the probe `programs`: each program of the population that is short enough to write out."""
    population, sizes = search.population, search.population.sizes
    if not len(population) or not search.representation.has_programs:
        return []
    is_expanded = population.genotype_map.can_fail
    if not len(places := np.flatnonzero((sizes > 0) & (sizes <= _LONGEST_FORMULA) if is_expanded else sizes)):
        return []
    trees = population.programs.take(places)
    trees = listings.written_out(trees) if is_expanded else trees.compact()
    by_arity = [_count_in(trees, arity_of(trees.words) == arity) for arity in range(MAX_ARITY + 1)]
    errors, formulas = search.true_errors(population)[places], _formulas(trees, search.problem.input_names)
    return rows_of(places, trees.sizes, trees.depths(), errors, *by_arity, formulas)


def rows_of(*columns: Iterable) -> list[tuple]:
    """Returns the columns as rows of plain Python values."""
    return list(zip(*(each.tolist() if isinstance(each, np.ndarray) else each for each in columns), strict=True))


def _formulas(trees: Forest, input_names: Sequence[str]) -> list[str]:
    """Returns the trees' formulas. Equal trees, which are common, are written once."""
    keys = [trees[tree].tobytes() for tree in range(len(trees))]
    texts = {key: formula(np.frombuffer(key, np.int64).copy(), input_names) for key in set(keys)}
    return [texts[key] for key in keys]


def _count_in(compact: Forest, is_counted: np.ndarray) -> np.ndarray:
    return np.add.reduceat(is_counted.astype(np.int64), compact.starts)
