"""The operators on lists of codons.

A genome's first word is its reach: how many of the codons after it were read, or all of them if it is unfinished.
"""

import numpy as np

from sgp.core.jit import kernel
from sgp.programs.forest import Forest
from sgp.randomness import Stream, below, uniform, uniforms
from sgp.trees.edits import spliced


def codons_of(genomes: Forest) -> Forest:
    """Returns the genomes without their first words."""
    return Forest(genomes.words, genomes.starts + 1, genomes.ends)


def genomes_of(codons: Forest) -> Forest:
    """Returns genomes for lists of codons. Until one is mapped, its reach is its length."""
    places = np.arange(len(codons))
    return spliced(codons, np.zeros((2, len(codons)), np.int64), Forest(codons.sizes, places, places + 1))


def joined(parts: list[Forest]) -> Forest:
    """The ith run of the result is the ith of each part, one after another."""
    order = np.arange(len(parts) * len(parts[0])).reshape(len(parts), -1).T.ravel()
    return Forest.packed(Forest.joined(parts).take(order).compact().words, np.sum([part.sizes for part in parts], 0))


def unrolled(codons: Forest, lengths: np.ndarray) -> Forest:
    """Returns the codons cut to those lengths, or repeated as wrapping reads them."""
    if (lengths <= codons.sizes).all():
        return Forest(codons.words, codons.starts, codons.starts + lengths)
    places = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return Forest.packed(
        codons.words[np.repeat(codons.starts, lengths) + places % np.repeat(codons.sizes, lengths)], lengths
    )


def random_codons(lengths: np.ndarray, codon_size: int, rng: Stream) -> Forest:
    """A list of uniformly random codons for each of these lengths."""
    return Forest.packed((uniforms(rng, int(lengths.sum())) * codon_size).astype(np.int64), lengths)


def one_point(parents: Forest, donors: Forest, rng: Stream, is_aligned: bool = False) -> Forest:
    """The head of each parent and the tail of its donor, each cut after a codon within its reach."""
    given = parents.words, parents.starts, parents.ends, donors.words, donors.starts
    cuts, tails = _one_point(*given, is_aligned, rng)
    return spliced(parents, cuts, Forest(donors.words, tails, donors.ends))


def redrawn(genomes: Forest, reaches: np.ndarray, rate: float | None, codon_size: int, rng: Stream) -> Forest:
    """Redraws each codon within reach with chance `rate`, by default 1 / reach. A rate of 0 redraws exactly one."""
    mutants = genomes.compact()
    _redraw(mutants.words, mutants.starts, reaches, -1.0 if rate is None else rate, codon_size, rng)
    return mutants


def duplicated(genomes: Forest, rng: Stream) -> Forest:
    """Appends to each genome a copy of a random run of its codons."""
    codons, shares = codons_of(genomes), uniforms(rng, 2 * len(genomes)).reshape(2, -1)
    places = codons.starts + (shares * codons.sizes).astype(np.int64)
    runs = Forest(codons.words, places.min(axis=0), np.minimum(places.max(axis=0) + 1, codons.ends))
    return spliced(genomes, np.stack([genomes.sizes] * 2), runs)


@kernel
def _one_point(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    donors: np.ndarray,
    donor_starts: np.ndarray,
    is_aligned: bool,
    rng: Stream,
) -> tuple[np.ndarray, np.ndarray]:
    cuts, tails = np.empty((2, len(starts)), np.int64), np.empty_like(starts)
    for at in range(len(starts)):
        ours, theirs = words[starts[at]], donors[donor_starts[at]]
        cuts[0, at], cuts[1, at] = 1 + min(ours, 1 + below(rng, ours)), ends[at] - starts[at]
        tails[at] = donor_starts[at] + (cuts[0, at] if is_aligned else 1 + min(theirs, 1 + below(rng, theirs)))
    return cuts, tails


@kernel
def _redraw(
    words: np.ndarray, starts: np.ndarray, reaches: np.ndarray, rate: float, codon_size: int, rng: Stream
) -> None:
    for at in range(len(starts)):
        first, reach = starts[at] + 1, reaches[at]
        if rate == 0 and reach:
            place = first + below(rng, reach)
            words[place] = below(rng, codon_size)
        elif reach:
            chance = rate if rate > 0 else 1 / reach
            for place in range(first, first + reach):
                if uniform(rng) < chance:
                    words[place] = below(rng, codon_size)
