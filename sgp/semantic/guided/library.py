"""A library: the smallest tree for each distinct vector, and the search for the one closest to desired semantics."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.jit import kernel
from sgp.programs.distinct_subtrees import DistinctSubtrees
from sgp.programs.forest import Forest
from sgp.programs.inverses import ANY
from sgp.programs.value_types import BOOLEAN
from sgp.randomness import Stream, permutation, uniforms
from sgp.semantic.guided import scan
from sgp.semantic.guided.constants import fitted_constants
from sgp.semantic.guided.sample import GRAPH_NODES, RowSample

_ROUNDING = 1e-9


class NearestTrees(NamedTuple):
    """The result of a search of a library."""

    desires: np.ndarray  # the places of the desired semantics for which a tree was found
    trees: Forest
    distances: np.ndarray  # weighted means


class Library:
    """Trees with distinct outputs on a sample of rows, laid out for `scan`."""

    def __init__(
        self, sample: RowSample, trees: Forest, depths: np.ndarray, vectors: np.ndarray, is_squared: bool, fits: bool
    ) -> None:
        """With `fits`, it holds no constant tree, and offers the best constant instead."""
        self._weights, self._fits = sample.weights, fits
        self._measure = scan.BITS if sample.domain == BOOLEAN else scan.SQUARED if is_squared else scan.ABSOLUTE
        if sample.domain == BOOLEAN:  # whole numbers keep ties exact
            self._weights = np.sign(sample.weights)
        self._unit = 1 / sample.rows if sample.domain == BOOLEAN else 1.0
        fingerprints, sizes = sample.fingerprints(vectors), trees.sizes
        if fits:
            fingerprints[sample.are_constant(vectors)] = 0
        kept = smallest(fingerprints, sizes, depths)
        # In this order most chunks fit a hole wholly or not at all. NumPy sorts 16 bits in linear time.
        order = np.minimum(depths[kept], 63) << 10 | np.minimum(sizes[kept], 1023)
        kept = kept[np.argsort(order.astype(np.uint16), kind="stable")]
        self.trees, whole = trees.take(kept), np.append(kept, np.repeat(kept[-1:], -len(kept) % scan.CHUNK))
        self._chunks, self._shapes = scan.chunked(vectors, whole), np.column_stack([sizes[whole], depths[whole]])
        self._shapes[len(kept) :] = 1 << 61  # the copies that fill the last chunk fit nowhere

    @classmethod
    def of_subtrees(
        cls, sample: RowSample, programs: Forest, most: int, is_squared: bool, fits: bool, rng: Stream
    ) -> "Library":
        """Returns a library of the programs' subtrees, or of a random `most` of them."""
        if programs.nodes > GRAPH_NODES:
            programs = programs.take(permutation(rng, len(programs)))
            programs = programs.take(np.flatnonzero(np.cumsum(programs.sizes) <= GRAPH_NODES))
        parts = DistinctSubtrees(programs)
        chosen = permutation(rng, len(parts))[:most] if len(parts) > most else np.arange(len(parts))
        vectors = sample.masked(parts.outputs(sample.inputs, chosen))
        return cls(sample, parts.trees.take(chosen), parts.depths[chosen], vectors, is_squared, fits)

    def nearest(
        self, desires: np.ndarray, present: np.ndarray, rooms: np.ndarray, rng: Stream, among: int = 1
    ) -> NearestTrees:
        """Returns, for each hole's desired semantics, one of the `among` nearest trees that fit its room.

        `present` holds the vectors of the subtrees to be replaced. They only make the search faster.
        """
        terms, lengths, bounds = scan.terms_of(desires, present, self._weights, self._measure)
        salts, library = (uniforms(rng, len(lengths)) * 2**53).astype(np.int64), (self._chunks, self._shapes)
        # The old subtree, or one as good, is usually in the library, so its distance is a bound to try first.
        bounds = np.where((bounds < ANY / 2) & (among == 1), np.minimum(bounds, ANY / 2) * (1 + _ROUNDING), ANY)
        found, distances = scan.nearest(*library, terms, lengths, self._measure, rooms, bounds, salts, among)
        if (again := (found[:, 0] < 0) & (bounds < ANY) & (lengths > 0)).any():
            unbounded = rooms, np.full(len(lengths), ANY), salts, among
            retried = scan.nearest(*library, terms, lengths * again, self._measure, *unbounded)
            found[again], distances[again] = (result[again] for result in retried)
        ranks = (uniforms(rng, len(found)) * (found >= 0).sum(axis=1)).astype(np.int64)
        found, distances = found[np.arange(len(found)), ranks], distances[np.arange(len(found)), ranks]
        places = np.flatnonzero(found >= 0)
        trees = self.trees.take(found[places])
        if self._fits:
            constants, nearer = fitted_constants(terms, lengths, self._measure, distances)
            fitted, places = np.flatnonzero(constants == constants), places[np.isnan(constants[places])]
            leaves = Forest.packed(constants[fitted].view(np.int64), np.ones_like(fitted))
            trees, places = Forest.joined([self.trees.take(found[places]), leaves]), np.append(places, fitted)
            distances[fitted] = nearer[fitted]
        return NearestTrees(places, trees, distances[places] * self._unit)


@kernel
def smallest(fingerprints: np.ndarray, sizes: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Returns the place of the smallest, then shallowest, tree of each fingerprint but 0, in order of appearance."""
    bits = 4
    while 1 << bits < 2 * len(sizes):
        bits += 1
    table, kept, count = np.full(1 << bits, -1, np.int32), np.empty(len(sizes), np.int64), 0
    for tree in range(len(sizes)):
        if fingerprints[tree]:
            slot = uint64(fingerprints[tree]) >> uint64(64 - bits)
            while table[slot] >= 0 and fingerprints[kept[table[slot]]] != fingerprints[tree]:
                slot = (slot + uint64(1)) & uint64(len(table) - 1)
            if table[slot] < 0:
                table[slot], kept[count] = count, tree
                count += 1
            elif (sizes[tree], depths[tree]) < (sizes[kept[table[slot]]], depths[kept[table[slot]]]):
                kept[table[slot]] = tree
    return kept[:count]
