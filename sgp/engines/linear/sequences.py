"""Genomes that are sequences of instructions of any length, and the operators that all such share."""

from abc import abstractmethod

import numpy as np

from sgp.core.jit import kernel
from sgp.engines.linear.settings import SequenceSettings
from sgp.genomes.representation import Representation
from sgp.programs.forest import Forest, copy_words
from sgp.randomness import Stream, below, uniforms


class Sequences(Representation):
    """No operator makes a genome that is empty or too long."""

    width = 1  # the words in an instruction

    def __init__(self, settings: SequenceSettings, rng: Stream, max_length: int | None = None) -> None:
        self.max_length, self._rng = min(settings.max_length, max_length or settings.max_length), rng
        self._shortest, self._longest = (min(length, self.max_length) for length in settings.initial_length)
        self.crossover = "segment", self._crossed
        self.mutations = [("insertion", self._lengthened), ("deletion", self._shortened), ("field", self._altered)]

    @abstractmethod
    def drawn(self, count: int) -> np.ndarray:
        """The words of so many random instructions."""

    def redraw(self, words: np.ndarray, places: np.ndarray) -> None:
        """One field of each of the instructions that start at those places. By default, an instruction is one field."""
        words[places] = self.drawn(len(places))

    def first_genomes(self, count: int) -> Forest:
        lengths = self._shortest + (uniforms(self._rng, count) * (self._longest - self._shortest + 1)).astype(np.int64)
        return Forest.packed(self.drawn(int(lengths.sum())), self.width * lengths)

    def _crossed(self, parents: Forest, donors: Forest) -> Forest:
        cuts = _segments(parents.sizes, donors.starts, donors.ends, self.width, self.max_length, self._rng)
        return _with(parents, donors.words, *cuts)

    def _lengthened(self, genomes: Forest) -> Forest:
        places, firsts = self._places(genomes.sizes + self.width), self.width * np.arange(len(genomes))
        stops = firsts + self.width * (genomes.sizes < self.width * self.max_length)
        return _with(genomes, self.drawn(len(genomes)), places, places, firsts, stops)

    def _shortened(self, genomes: Forest) -> Forest:
        places = self._places(genomes.sizes)
        stops = places + self.width * (genomes.sizes > self.width)
        return _with(genomes, genomes.words, places, stops, genomes.starts, genomes.starts)

    def _altered(self, genomes: Forest) -> Forest:
        mutants = genomes.compact()
        self.redraw(mutants.words, mutants.starts + self._places(mutants.sizes))
        return mutants

    def _places(self, sizes: np.ndarray) -> np.ndarray:
        return _places(sizes, self.width, self._rng)


def _with(genomes: Forest, new: np.ndarray, *cuts: np.ndarray) -> Forest:
    return Forest(*_spliced(genomes.words, genomes.starts, genomes.ends, new, *cuts))


@kernel
def _places(sizes: np.ndarray, width: int, rng: Stream) -> np.ndarray:
    places = np.empty_like(sizes)
    for index in range(len(sizes)):
        places[index] = width * below(rng, sizes[index] // width)
    return places


@kernel
def _segments(sizes: np.ndarray, starts: np.ndarray, ends: np.ndarray, width: int, most: int, rng: Stream) -> tuple:
    """Each has a uniform start and then a uniform end. The donor's ends within the room that the child has."""
    cuts, resumes, firsts, stops = (
        np.empty_like(sizes),
        np.empty_like(sizes),
        np.empty_like(sizes),
        np.empty_like(sizes),
    )
    for pair in range(len(sizes)):
        length, offered = sizes[pair] // width, (ends[pair] - starts[pair]) // width
        cut, first = below(rng, length), below(rng, offered)
        removed = 1 + below(rng, length - cut)
        inserted = 1 + below(rng, min(offered - first, most - length + removed))
        cuts[pair], resumes[pair] = width * cut, width * (cut + removed)
        firsts[pair], stops[pair] = starts[pair] + width * first, starts[pair] + width * (first + inserted)
    return cuts, resumes, firsts, stops


@kernel
def _spliced(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    new: np.ndarray,
    cuts: np.ndarray,
    resumes: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each genome with new[first:stop] in the place of its own words from cut to resume."""
    total = 0
    for at in range(len(starts)):
        total += ends[at] - starts[at] - resumes[at] + cuts[at] + stops[at] - firsts[at]
    children, child_starts, child_ends, used = np.empty(total, np.int64), np.empty_like(ends), np.empty_like(ends), 0
    for at in range(len(starts)):
        child_starts[at] = used
        used = copy_words(children, used, words, starts[at], starts[at] + cuts[at])
        used = copy_words(children, used, new, firsts[at], stops[at])
        used = child_ends[at] = copy_words(children, used, words, starts[at] + resumes[at], ends[at])
    return children, child_starts, child_ends
