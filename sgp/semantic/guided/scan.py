"""The exact search of a library, for the desired semantics (`desires`, below) of many holes at once.

The library is cut into chunks of 32 trees whose outputs on one row lie together. A chunk meets every desire while it is
in cache, and is abandoned at the first row where all of its sums exceed the best so far. Rows on which the old subtree
is far off come first, since they add most to every sum.
"""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.core.simd import (
    WIDTH,
    Vector,
    absolute,
    any_lane,
    count_ones,
    fma,
    from_bits,
    lane,
    load,
    splat,
    store,
    to_bits,
    where,
)
from sgp.programs.inverses import ANY

CHUNK = 4 * WIDTH
ABSOLUTE, SQUARED, BITS = range(3)
SIZE, DEPTH = range(2)
# A term is one cache line that says what one row adds to one desire's distance: these, and then its values.
OFFSET, WEIGHT, COUNT, VALUES = range(4)
_ROW_BYTES = 8 * CHUNK
_GRADES = 16  # powers of 2 by which rows are ordered


@kernel
def chunked(vectors: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Returns the chosen vectors, which fill whole chunks, in the shape (chunks, lanes, 32)."""
    chunks = np.empty((len(chosen) // CHUNK, vectors.shape[1], CHUNK))
    for tree in range(len(chosen)):
        for row in range(vectors.shape[1]):
            value = vectors[uint64(chosen[tree]), uint64(row)]
            chunks[uint64(tree // CHUNK), uint64(row), uint64(tree % CHUNK)] = value
    return chunks


@kernel
def terms_of(
    desires: np.ndarray, present: np.ndarray, weights: np.ndarray, measure: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the terms by position and desire, how many each has, and its distance from the `present` vector."""
    count, width = present.shape
    terms, unordered = np.empty((width, count, WIDTH), np.int64), np.empty((width, WIDTH), np.int64)
    lengths, distances = np.zeros(count, np.int64), np.zeros(count)
    grades, before = np.empty(width, np.int64), np.empty(_GRADES + 1, np.int64)
    for desire in range(count):
        length = highest = 0
        for row in range(width):
            values = 0
            for value in range(desires.shape[1]):
                unordered[length, VALUES + value] = to_bits(desires[desire, value, row])
                values += abs(desires[desire, value, row]) < ANY
            if weights[row] and (unordered[length, VALUES + 1] if measure == BITS else values):
                unordered[length, OFFSET], unordered[length, COUNT] = row * _ROW_BYTES, values
                unordered[length, WEIGHT] = to_bits(weights[row])
                gap = lane(gaps(splat(present[desire, row], 2), unordered[length], measure), 0) * weights[row]
                distances[desire] += gap
                grades[length] = to_bits(gap) >> 52 & 2047
                length, highest = length + 1, max(highest, grades[length])
        for grade in range(_GRADES + 1):
            before[grade] = 0
        for term in range(length):
            grades[term] = min(highest - grades[term], _GRADES - 1)
            before[grades[term] + 1] += 1
        for grade in range(_GRADES):
            before[grade + 1] += before[grade]
        for term in range(length):
            place = terms.ctypes.data + before[grades[term]] * terms.strides[0] + desire * terms.strides[1]
            store(place, load(unordered.ctypes.data + term * unordered.strides[0], WIDTH))
            before[grades[term]] += 1
        lengths[desire] = length
    return terms, lengths, distances


@kernel
def nearest(
    chunks: np.ndarray,
    shapes: np.ndarray,
    terms: np.ndarray,
    lengths: np.ndarray,
    measure: int,
    rooms: np.ndarray,
    bounds: np.ndarray,
    salts: np.ndarray,
    most: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Returns, for each desire, the `most` nearest trees within its room and bound, or -1; and their distances.

    Ties go to the smaller tree, and then by a random order that the desire's salt gives.
    """
    count = len(lengths)
    found, distances = np.full((count, most), -1), np.empty((count, most))
    sizes, sums = np.full((count, most), 1 << 62), np.empty(CHUNK)
    for desire in range(count):
        for rank in range(most):
            distances[desire, rank] = bounds[desire]
    for chunk in range(len(chunks)):
        least_size = least_depth = 1 << 62
        for tree in range(chunk * CHUNK, (chunk + 1) * CHUNK):
            least_size, least_depth = min(least_size, shapes[tree, SIZE]), min(least_depth, shapes[tree, DEPTH])
        outputs = chunks.ctypes.data + chunk * chunks.strides[0]
        for signed_desire in range(count):
            desire, last = uint64(signed_desire), uint64(most - 1)
            limit = to_bits(distances[desire, last]) - (least_size > sizes[desire, last])  # larger trees must be nearer
            if limit < 0 or least_size > rooms[desire, SIZE] or least_depth > rooms[desire, DEPTH]:
                continue
            if lengths[desire] and summed(sums, outputs, -1, terms, desire, lengths[desire], measure, from_bits(limit)):
                for member in range(CHUNK):
                    tree = chunk * CHUNK + member
                    size, distance, rank = shapes[tree, SIZE], sums[member], most
                    if size > rooms[desire, SIZE] or shapes[tree, DEPTH] > rooms[desire, DEPTH]:
                        continue
                    while rank and distance <= distances[desire, rank - 1]:
                        rank -= 1
                        other = sizes[desire, rank], _lot(found[desire, rank], salts[desire])
                        if distance == distances[desire, rank] and (size, _lot(tree, salts[desire])) > other:
                            break
                        if rank + 1 < most:
                            found[desire, rank + 1], sizes[desire, rank + 1] = found[desire, rank], sizes[desire, rank]
                            distances[desire, rank + 1] = distances[desire, rank]
                        found[desire, rank], sizes[desire, rank], distances[desire, rank] = tree, size, distance
    return found, distances


@helper
def summed(
    sums: np.ndarray,
    outputs: int,
    row_mask: int,
    terms: np.ndarray,
    desire: int,
    length: int,
    measure: int,
    limit: float,
) -> bool:
    """Sums a chunk's distances, or returns False once all exceed the limit. A `row_mask` of 0 repeats its first row."""
    a = b = c = d = splat(0.0, WIDTH)
    for position in range(length):
        term = terms[uint64(position), desire]
        row, weight = outputs + (term[OFFSET] & row_mask), from_bits(term[WEIGHT])
        a = fma(gaps(load(row, WIDTH), term, measure), weight, a)
        b = fma(gaps(load(row + 8 * WIDTH, WIDTH), term, measure), weight, b)
        c = fma(gaps(load(row + 16 * WIDTH, WIDTH), term, measure), weight, c)
        d = fma(gaps(load(row + 24 * WIDTH, WIDTH), term, measure), weight, d)
        if not any_lane((a <= limit) | (b <= limit) | (c <= limit) | (d <= limit)):
            return False
    store(sums.ctypes.data, a)
    store(sums.ctypes.data + 8 * WIDTH, b)
    store(sums.ctypes.data + 16 * WIDTH, c)
    store(sums.ctypes.data + 24 * WIDTH, d)
    return True


@helper
def gaps(outputs: Vector, term: np.ndarray, measure: int) -> Vector:
    """How far each of these outputs is from the nearest value that is desired on its row."""
    if measure == BITS:
        wrong = count_ones((to_bits(outputs) ^ term[VALUES]) & term[VALUES + 1])
        return from_bits(wrong | to_bits(2.0**52)) - 2.0**52
    gap = absolute(outputs - from_bits(term[VALUES]))
    for value in range(1, term[COUNT]):
        other = absolute(outputs - from_bits(term[uint64(VALUES + value)]))
        gap = where(other < gap, other, gap)
    return gap * gap if measure == SQUARED else gap


@helper
def _lot(tree: int, salt: int) -> int:
    """A hash that breaks ties. It is unsigned, since the compiler may assume that signed products never overflow."""
    mixed = uint64(tree + salt) * uint64(0x2545F4914F6CDD1D)
    mixed = (mixed ^ mixed >> uint64(32)) * uint64(0x5851F42D4C957F2D)
    return (mixed ^ mixed >> uint64(32)) * uint64(0x2545F4914F6CDD1D)
