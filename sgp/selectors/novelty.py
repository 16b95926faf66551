"""Novelty search (Lehman and Stanley 2011): selects for outputs that are far from those of other programs."""

import math

import numpy as np

from sgp.engines.engine import Arrays, Site
from sgp.engines.mating import Mating
from sgp.jit import helper, kernel
from sgp.problems.problem import Problem
from sgp.programs.forest import Forest
from sgp.programs.terms import dot
from sgp.randomness import successes
from sgp.selectors.by_cases import ByCases
from sgp.selectors.cases import check_cases
from sgp.selectors.matrices import kinds_of
from sgp.selectors.selector import Pool
from sgp.selectors.settings import SelectionSettings

_ARCHIVE_SIZE = 500
_FARTHEST = 1e100  # distances stay finite
_BLOCK = 32  # programs that stay in cache while all others pass them


class Novelty(ByCases):
    """The archive holds programs, not outputs, so it serves on any sample of cases. The oldest leave it first."""

    def __init__(self, settings: SelectionSettings, problem: Problem, site: Site) -> None:
        self._room = settings.archive_size or _ARCHIVE_SIZE
        super().__init__(settings, problem, site)
        self.archive, self._takes_entries = Forest.of([]), False

    def begin(self, generation: int) -> None:
        super().begin(generation)
        self._takes_entries = True

    def keys(self, pool: Pool) -> np.ndarray:
        cases, count = self.cases, len(pool.errors)
        outputs = np.concatenate([self.outputs(pool), cases.outputs(self.archive)])
        is_finite = (np.abs(outputs) < _FARTHEST).all(axis=1)
        keys = np.full(len(outputs), np.inf)
        keys[is_finite] = -novelty(outputs[is_finite], cases.weights, cases.is_discrete, self.settings.neighbours)
        return keys[:count]

    def mating(self, pool: Pool) -> Mating:
        mating = super().mating(pool)
        if self._takes_entries:
            entries = successes(self.rng, 0, len(pool.errors), self.settings.archive_rate)
            everyone = Forest.joined([self.archive, pool.programs.take(entries[mating.keys[entries] < np.inf])])
            self.archive, self._takes_entries = everyone.take(slice(-self._room, None)), False
        return mating

    def state(self) -> Arrays:
        return {**super().state(), "novel_words": self.archive.compact().words, "novel_sizes": self.archive.sizes}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self.archive = Forest.packed(state["novel_words"].copy(), state["novel_sizes"])

    def _check_room(self) -> None:
        check_cases(self.settings, self.problem, self.settings.share_of_cases, self.settings.largest_pool + self._room)


def novelty(outputs: np.ndarray, weights: np.ndarray, is_discrete: bool, neighbours: int) -> np.ndarray:
    """Each row's mean distance from its nearest others: Hamming for labels, and otherwise Euclidean."""
    if len(outputs) < 2:
        return np.zeros(len(outputs))
    kinds, neighbours = kinds_of(outputs), min(neighbours, len(outputs) - 1)
    return _novelty(outputs[kinds.firsts], kinds.counts, np.sqrt(weights), is_discrete, neighbours)[kinds.of_row]


@kernel
def _novelty(outputs: np.ndarray, counts: np.ndarray, roots: np.ndarray, is_discrete: bool, wanted: int) -> np.ndarray:
    kinds, cap = len(outputs), 1.0 if is_discrete else np.inf
    nearest, gaps = np.full((kinds, wanted), np.inf), np.empty(len(roots))
    for first in range(0, kinds, _BLOCK):
        for other in range(first, kinds):
            for kind in range(first, min(first + _BLOCK, other)):
                ours, theirs = outputs[kind], outputs[other]
                for case in range(len(gaps)):
                    gap = abs(ours[case] - theirs[case])
                    gaps[case] = (gap if gap < cap else cap) * roots[case]
                distance = dot(gaps, gaps) if is_discrete else math.sqrt(dot(gaps, gaps))
                _insert(nearest, kind, distance, counts[other])
                _insert(nearest, other, distance, counts[kind])
    means = np.zeros(kinds)
    for kind in range(kinds):
        _insert(nearest, kind, 0.0, counts[kind] - 1)
        for place in range(wanted):
            means[kind] += nearest[kind, place]
        means[kind] /= wanted
    return means


@helper
def _insert(nearest: np.ndarray, kind: int, distance: float, copies: int) -> None:
    for _ in range(copies):
        place = nearest.shape[1] - 1
        if distance >= nearest[kind, place]:
            break
        while place and nearest[kind, place - 1] > distance:
            nearest[kind, place] = nearest[kind, place - 1]
            place -= 1
        nearest[kind, place] = distance
