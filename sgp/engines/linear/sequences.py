"""What register, stack and T7 genomes share: they are sequences of instructions, and have the same operators."""

from abc import abstractmethod

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.engines.linear.settings import SequenceSettings
from sgp.genomes.representation import Representation
from sgp.programs.forest import Forest
from sgp.programs.graph import reference
from sgp.programs.listings import WIDTH
from sgp.randomness import Stream, below, uniforms
from sgp.trees.edits import Edits, Limits, set_span, splice

_NO_LIMITS = Limits(2**62, 2**62)  # the operators keep to max_length themselves, and a sequence has no depth


class InstructionSequences(Representation):
    """Genomes of 1 to `max_length` instructions, with two-point crossover, insertion, deletion and point mutation."""

    width = 1  # the words in an instruction

    def __init__(self, settings: SequenceSettings, rng: Stream, max_length: int | None = None) -> None:
        self.max_length, self._rng = min(settings.max_length, max_length or settings.max_length), rng
        self._shortest, self._longest = (min(length, self.max_length) for length in settings.initial_length)
        self.crossover = "segment", self._crossover
        self.mutations = [("insertion", self._insertion), ("deletion", self._deletion), ("field", self._point_mutation)]

    @abstractmethod
    def random_instructions(self, count: int) -> np.ndarray:
        """Returns the words of so many instructions."""

    def redraw(self, words: np.ndarray, places: np.ndarray) -> None:
        """Redraws one field of each instruction that starts at those places. By default an instruction is one field."""
        words[places] = self.random_instructions(len(places))

    def first_genomes(self, count: int) -> Forest:
        lengths = self._shortest + (uniforms(self._rng, count) * (self._longest - self._shortest + 1)).astype(np.int64)
        return Forest.packed(self.random_instructions(int(lengths.sum())), self.width * lengths)

    def _crossover(self, parents: Forest, donors: Forest) -> Forest:
        both = parents.starts, parents.ends, donors.starts, donors.ends
        spans = _random_segments(*both, self.width, self.max_length, self._rng)
        return splice(parents, Edits(spans, donors.words), _NO_LIMITS)[0]

    def _insertion(self, genomes: Forest) -> Forest:
        cuts = genomes.starts + _random_places(genomes.sizes + self.width, self.width, self._rng)
        grafts, has_room = self.width * np.arange(len(genomes)), genomes.sizes < self.width * self.max_length
        spans = np.column_stack([cuts, cuts, grafts, grafts + self.width * has_room])
        return splice(genomes, Edits(spans, self.random_instructions(len(genomes))), _NO_LIMITS)[0]

    def _deletion(self, genomes: Forest) -> Forest:
        cuts = genomes.starts + _random_places(genomes.sizes, self.width, self._rng)
        spans = np.column_stack([cuts, cuts + self.width * (genomes.sizes > self.width), cuts, cuts])
        return splice(genomes, Edits(spans, genomes.words), _NO_LIMITS)[0]

    def _point_mutation(self, genomes: Forest) -> Forest:
        mutants = genomes.compact()
        self.redraw(mutants.words, mutants.starts + _random_places(mutants.sizes, self.width, self._rng))
        return mutants


@helper
def write_line(listing: np.ndarray, line: int, function: int, a: int, b: int, c: int) -> int:
    """Writes one instruction of a listing, and returns the word that stands for its result."""
    at = WIDTH * line
    listing[uint64(at)], listing[uint64(at + 1)], listing[uint64(at + 2)], listing[uint64(at + 3)] = function, a, b, c
    return reference(line)


@kernel
def _random_places(sizes: np.ndarray, width: int, rng: Stream) -> np.ndarray:
    places = np.empty_like(sizes)
    for index in range(len(sizes)):
        places[index] = width * below(rng, sizes[index] // width)
    return places


@kernel
def _random_segments(
    starts: np.ndarray,
    ends: np.ndarray,
    donor_starts: np.ndarray,
    donor_ends: np.ndarray,
    width: int,
    max_length: int,
    rng: Stream,
) -> np.ndarray:
    """Returns the spans of `Edits`. A segment has a uniform start and then a uniform end, and the donor's must fit."""
    spans = np.empty((len(starts), 4), np.int64)
    for pair in range(len(starts)):
        length, offered = (ends[pair] - starts[pair]) // width, (donor_ends[pair] - donor_starts[pair]) // width
        cut, graft = below(rng, length), below(rng, offered)
        removed = 1 + below(rng, length - cut)
        inserted = 1 + below(rng, min(offered - graft, max_length - length + removed))
        cut, graft = starts[pair] + width * cut, donor_starts[pair] + width * graft
        set_span(spans, pair, cut, cut + width * removed, graft, graft + width * inserted)
    return spans
