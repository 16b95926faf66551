"""Packs a genome and its program into one run of words, so that whatever moves one moves both.

The run begins with the bits of the program's size, which is 0 if the genome is invalid, and the genome's length.
"""

import numpy as np

from sgp.core.jit import kernel
from sgp.programs.forest import Forest, copy_words
from sgp.programs.words import symbol

_HEAD = 2
_STAND_IN = symbol(0, 0)  # an invalid genome's program, so that every individual has one that can be read


def packed(genomes: Forest, programs: Forest, sizes: np.ndarray, spare: int = 0) -> Forest:
    """Returns each genome with its program and size, and with room for `spare` further words."""
    parts = genomes.words, genomes.starts, genomes.ends, programs.words, programs.starts, programs.ends
    words, starts, ends = _packed(*parts, sizes.view(np.int64), spare)
    return Forest(words, starts, ends, used=len(words) - spare)


def genomes_of(individuals: Forest) -> Forest:
    """The genomes of packed individuals, without copying their words."""
    starts = individuals.starts + _HEAD
    return Forest(individuals.words, starts, starts + individuals.words[starts - 1])


def programs_of(individuals: Forest) -> Forest:
    """The programs of packed individuals, without copying their words."""
    words, starts = individuals.words, individuals.starts
    return Forest(words, starts + _HEAD + words[starts + 1], individuals.ends.copy())


def sizes_of(individuals: Forest) -> np.ndarray:
    """The sizes of packed individuals' programs, as floats."""
    return individuals.words[individuals.starts].view(np.float64)


@kernel
def _packed(
    genomes: np.ndarray,
    genome_starts: np.ndarray,
    genome_ends: np.ndarray,
    programs: np.ndarray,
    program_starts: np.ndarray,
    program_ends: np.ndarray,
    sizes: np.ndarray,
    spare: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, ends, used = np.empty_like(sizes), np.empty_like(sizes), 0
    for at in range(len(sizes)):
        starts[at] = used
        used += _HEAD + genome_ends[at] - genome_starts[at]
        ends[at] = used = used + (program_ends[at] - program_starts[at] if sizes[at] else 1)
    words = np.empty(used + spare, np.int64)
    for at in range(len(sizes)):
        words[starts[at]], words[starts[at] + 1] = sizes[at], genome_ends[at] - genome_starts[at]
        middle = copy_words(words, starts[at] + _HEAD, genomes, genome_starts[at], genome_ends[at])
        if sizes[at]:
            copy_words(words, middle, programs, program_starts[at], program_ends[at])
        else:
            words[middle] = _STAND_IN
    return words, starts, ends
