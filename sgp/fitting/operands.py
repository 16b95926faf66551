"""Flattens a sum into a list of weighted terms, or a product into factors with exponents, and writes it back."""

from typing import NamedTuple

import numpy as np

from sgp.core.borrowing import all_borrowed, borrowed
from sgp.core.jit import helper, kernel, shared
from sgp.core.simd import from_bits, to_bits
from sgp.fitting.rules import ADD_WORD, DIV_WORD, MUL_WORD, NEG_WORD, POW_WORD, SQRT_WORD, SQUARE_WORD, SUB_WORD
from sgp.programs.forest import copy_words, subtree_start
from sgp.programs.words import arity_of, index_of, is_constant

START, END, DIVIDES = range(3)  # a term that divides is weight / words[start:end]
_LARGEST_EXPONENT = 8


class Operands(NamedTuple):
    """The terms of one sum or the factors of one product, as spans of a tree's words."""

    spans: np.ndarray  # int64[operands, 3]
    weights: np.ndarray  # of terms, or the exponents of factors
    pending: np.ndarray  # scratch


@shared
def new_operands(nodes: int) -> Operands:
    """Returns room for the operands of a tree of that size."""
    return Operands(np.empty((nodes + 1, 3), np.int64), np.empty(nodes + 1), np.empty(nodes + 2))


@kernel
def read_sum(words: np.ndarray, root: int, operands: Operands) -> tuple[int, float]:
    """Lists the terms of the sum at `root`. Returns their number, and the constant that is added to them."""
    words, operands = borrowed(words), all_borrowed(operands)
    pending, waiting, count, offset = operands.pending, 1, 0, 0.0
    pending[0] = 1.0
    while waiting:
        waiting -= 1
        word, weight = words[root], pending[waiting]
        is_product = word in (MUL_WORD, DIV_WORD)
        right = subtree_start(words, root - 1) if is_product else root
        if is_constant(word):
            offset += weight * from_bits(word)
        elif word in (ADD_WORD, SUB_WORD):
            pending[waiting + 1] = weight if word == ADD_WORD else -weight
            waiting += 2
        elif word == NEG_WORD:
            pending[waiting] = -weight
            waiting += 1
        elif is_product and is_constant(words[root - 1]):
            root -= 1
            pending[waiting] = weight * from_bits(words[root]) if word == MUL_WORD else weight / from_bits(words[root])
            waiting += 1
        elif word == MUL_WORD and is_constant(words[right - 1]):
            pending[waiting], pending[waiting + 1] = 0.0, weight * from_bits(words[right - 1])
            waiting += 2
        else:
            divides = word == DIV_WORD and is_constant(words[right - 1])
            first = subtree_start(words, right - 1) if is_product else subtree_start(words, root)
            weight *= from_bits(words[first]) if divides else 1.0
            count = _inserted(words, operands, count, first + divides, root + 1 - divides, divides, weight)
            root = first
        root -= 1
    return _without_zeros(operands, count), offset


@kernel
def read_product(words: np.ndarray, root: int, operands: Operands) -> tuple[int, float]:
    """Lists the factors of the product at `root`. Returns their number, and the constant that multiplies them."""
    words, operands, count, scale = borrowed(words), all_borrowed(operands), 0, 1.0
    pending, waiting = operands.pending, 1
    pending[0] = 1.0
    while waiting:
        waiting -= 1
        word, exponent = words[root], pending[waiting]
        if is_constant(word):
            for _ in range(int(abs(exponent))):
                scale = scale * from_bits(word) if exponent > 0 else scale / from_bits(word)
        elif word in (MUL_WORD, DIV_WORD):
            pending[waiting + 1] = exponent if word == MUL_WORD else -exponent
            waiting += 2
        elif word == SQUARE_WORD and abs(exponent) < _LARGEST_EXPONENT:
            pending[waiting] = 2 * exponent
            waiting += 1
        elif word == SQRT_WORD and exponent % 2 == 0:
            pending[waiting] = exponent / 2
            waiting += 1
        else:
            first, end = subtree_start(words, root), root + 1
            if word == POW_WORD and is_constant(words[root - 1]):
                end, exponent = root - 1, exponent * from_bits(words[root - 1])
            count = _inserted(words, operands, count, first, end, False, exponent)
            root = first
        root -= 1
    return _without_zeros(operands, count), scale


@kernel
def write_sum(
    out: np.ndarray, at: int, words: np.ndarray, operands: Operands, count: int, offset: float, subtracts: bool
) -> int:
    """Writes the sum from out[at] on, and returns its end. A positive part comes first, which saves a sign."""
    out, words, operands = borrowed(out), borrowed(words), all_borrowed(operands)
    spans, weights, lead = operands.spans, operands.weights, leading_term(operands, count)
    if count == 0 or (offset != 0 and weights[lead] < 0):
        out[at], at, offset, lead = to_bits(offset + 0.0), at + 1, 0.0, -1
    for step in range(-1 if lead >= 0 else 0, count):
        if step != lead:
            term = lead if step < 0 else step
            is_subtracted = subtracts and step >= 0 and weights[term] < 0
            weight = -weights[term] if is_subtracted else weights[term]
            is_weighted = weight != 1 or spans[term, DIVIDES] != 0
            out[at] = to_bits(weight)
            at = copy_words(out, at + is_weighted, words, spans[term, START], spans[term, END])
            at = appended(out, at, DIV_WORD if spans[term, DIVIDES] else MUL_WORD, is_weighted)
            at = appended(out, at, SUB_WORD if is_subtracted else ADD_WORD, step >= 0)
    is_subtracted = subtracts and offset < 0
    at = appended(out, at, to_bits(-offset if is_subtracted else offset), offset != 0)
    return appended(out, at, SUB_WORD if is_subtracted else ADD_WORD, offset != 0)


@kernel
def write_product(
    out: np.ndarray,
    at: int,
    words: np.ndarray,
    operands: Operands,
    count: int,
    scale: float,
    squares: bool,
    powers: bool,
) -> int:
    """Writes scale * (above / below), or scale / below, from out[at] on, and returns its end.

    `squares` and `powers` say whether it may use square and pow. Without pow, the exponents must be whole.
    """
    out, words, operands = borrowed(out), borrowed(words), all_borrowed(operands)
    has_above = has_below = False
    for factor in range(count if scale != 0 else 0):
        has_above |= operands.weights[factor] > 0
        has_below |= operands.weights[factor] < 0
    is_scaled = scale != 1 or not has_above
    at = appended(out, at, to_bits(scale), is_scaled)
    for side in range(2 if scale != 0 else 0):
        begin = at
        for factor in range(count):
            left = operands.weights[factor] * (1 - 2 * side)
            while left > 0:
                is_later, is_power = at > begin, powers and left != 1 and not (squares and left == 2)
                is_squared = squares and left > 1 and not is_power
                at = copy_words(out, at, words, operands.spans[factor, START], operands.spans[factor, END])
                at = appended(out, appended(out, at, to_bits(left), is_power), POW_WORD, is_power)
                at = appended(out, appended(out, at, SQUARE_WORD, is_squared), MUL_WORD, is_later)
                left -= left if is_power else 1 + is_squared
    return appended(out, appended(out, at, DIV_WORD, has_below), MUL_WORD, is_scaled and has_above)


@helper
def leading_term(operands: Operands, count: int) -> int:
    """Returns the first term with a positive weight, or else the first."""
    for term in range(count):
        if operands.weights[term] > 0:
            return term
    return 0


@helper
def appended(out: np.ndarray, at: int, word: int, is_wanted: bool) -> int:
    """Appends the word if it is wanted, and returns the new end. `out` needs room for it either way."""
    out[at] = word
    return at + is_wanted


@helper
def _inserted(
    words: np.ndarray, operands: Operands, count: int, start: int, end: int, divides: bool, weight: float
) -> int:
    """Adds an operand, or its weight to an equal one. They are kept sorted, so that equal sums are written alike."""
    spans, place, key = operands.spans, 0, _key(words, start, end)
    for operand in range(count):
        theirs = _key(words, spans[operand, START], spans[operand, END])
        place += theirs < key
        if theirs == key and spans[operand, DIVIDES] == divides:
            position, shift = start, spans[operand, START] - start
            while position < end and words[position] == words[position + shift]:
                position += 1
            if position == end:
                operands.weights[operand] += weight
                return count
    for operand in range(count, place, -1):
        _move(operands, operand, operand - 1)
    spans[place, START], spans[place, END], spans[place, DIVIDES], operands.weights[place] = start, end, divides, weight
    return count + 1


@helper
def _key(words: np.ndarray, start: int, end: int) -> int:
    """Sorts by size and then by first leaf. The words of users' functions would depend on the order of loading."""
    is_input = not is_constant(words[start]) and arity_of(words[start]) == 0
    return (end - start) << 32 | (index_of(words[start]) + 1 if is_input else 0)


@helper
def _without_zeros(operands: Operands, count: int) -> int:
    kept = 0
    for operand in range(count):
        _move(operands, kept, operand)
        kept += operands.weights[operand] != 0
    return kept


@helper
def _move(operands: Operands, target: int, source: int) -> None:
    operands.weights[target] = operands.weights[source]
    for column in range(3):
        operands.spans[target, column] = operands.spans[source, column]
