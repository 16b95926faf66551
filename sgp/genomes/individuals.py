"""An individual is one run of words that holds a genome and its program, so that whatever moves one moves both.

It begins with the bits of the program's size, which is 0 if the genome is invalid, and the genome's length.
"""

import numpy as np

from sgp.core.jit import kernel
from sgp.programs.forest import Forest, copy_words
from sgp.programs.words import symbol

_HEAD = 2
_STAND_IN = symbol(0, 0)  # an invalid genome's program, so that every individual has one that can be read


def packed(genomes: Forest, programs: Forest, sizes: np.ndarray) -> Forest:
    parts = genomes.words, genomes.starts, genomes.ends, programs.words, programs.starts, programs.ends
    return Forest(*_packed(*parts, sizes.view(np.int64)))


def genomes_of(individuals: Forest) -> Forest:
    starts = individuals.starts + _HEAD
    return Forest(individuals.words, starts, starts + individuals.words[starts - 1])


def programs_of(individuals: Forest) -> Forest:
    return Forest(individuals.words, genomes_of(individuals).ends, individuals.ends.copy())


def valid_programs(individuals: Forest) -> Forest:
    """An invalid genome's is empty."""
    programs = programs_of(individuals)
    return Forest(programs.words, programs.starts, np.where(sizes_of(individuals) > 0, programs.ends, programs.starts))


def sizes_of(individuals: Forest) -> np.ndarray:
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
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, ends, used = np.empty_like(sizes), np.empty_like(sizes), 0
    for at in range(len(sizes)):
        starts[at] = used
        used += _HEAD + genome_ends[at] - genome_starts[at]
        ends[at] = used = used + (program_ends[at] - program_starts[at] if sizes[at] else 1)
    words = np.empty(used, np.int64)
    for at in range(len(sizes)):
        words[starts[at]], words[starts[at] + 1] = sizes[at], genome_ends[at] - genome_starts[at]
        middle = copy_words(words, starts[at] + _HEAD, genomes, genome_starts[at], genome_ends[at])
        if sizes[at]:
            copy_words(words, middle, programs, program_starts[at], program_ends[at])
        else:
            words[middle] = _STAND_IN
    return words, starts, ends
