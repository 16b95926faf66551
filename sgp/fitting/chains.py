"""A sum as a list of weighted terms, and a product as a list of factors with whole exponents."""

from typing import NamedTuple

import numpy as np

from sgp.core.borrowing import borrowed
from sgp.core.jit import helper, kernel, shared
from sgp.core.simd import from_bits, to_bits
from sgp.fitting.lending import lent
from sgp.fitting.rules import ADD_WORD, DIV_WORD, MUL_WORD, NEG_WORD, SQRT_WORD, SQUARE_WORD, SUB_WORD
from sgp.programs.forest import copy_words, subtree_start
from sgp.programs.words import arity_of, index_of, is_constant

START, END, DIVIDES = range(3)  # a term that divides is weight / words[start:end]
_LARGEST_EXPONENT = 8


class Chain(NamedTuple):
    spans: np.ndarray  # int64[links, 3]
    weights: np.ndarray  # or exponents
    pending: np.ndarray  # scratch


@shared
def new_chain(nodes: int) -> Chain:
    return Chain(np.empty((nodes + 1, 3), np.int64), np.empty(nodes + 1), np.empty(nodes + 2))


@kernel
def read_sum(words: np.ndarray, root: int, chain: Chain) -> tuple[int, float]:
    """Returns the number of terms, and the constant that is added to them."""
    words, chain = borrowed(words), lent(chain)
    pending, waiting, count, offset = chain.pending, 1, 0, 0.0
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
            count = _linked(words, chain, count, first + divides, root + 1 - divides, divides, weight)
            root = first
        root -= 1
    return _without_zeros(chain, count), offset


@kernel
def read_product(words: np.ndarray, root: int, chain: Chain) -> tuple[int, float]:
    """Returns the number of factors, and the constant that multiplies them."""
    words, chain, count, scale = borrowed(words), lent(chain), 0, 1.0
    pending, waiting = chain.pending, 1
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
            first = subtree_start(words, root)
            count = _linked(words, chain, count, first, root + 1, False, exponent)
            root = first
        root -= 1
    return _without_zeros(chain, count), scale


@kernel
def write_sum(
    out: np.ndarray, at: int, words: np.ndarray, chain: Chain, count: int, offset: float, subtracts: bool
) -> int:
    """Returns the end of what it wrote. Something positive leads if anything can, which spares a sign."""
    out, words, chain = borrowed(out), borrowed(words), lent(chain)
    spans, weights, lead = chain.spans, chain.weights, leading(chain, count)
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
    out: np.ndarray, at: int, words: np.ndarray, chain: Chain, count: int, scale: float, squares: bool
) -> int:
    """As scale * (above / below), or scale / below. Returns the end of what it wrote."""
    out, words, chain = borrowed(out), borrowed(words), lent(chain)
    has_above = has_below = False
    for factor in range(count if scale != 0 else 0):
        has_above |= chain.weights[factor] > 0
        has_below |= chain.weights[factor] < 0
    is_scaled = scale != 1 or not has_above
    at = appended(out, at, to_bits(scale), is_scaled)
    for side in range(2 if scale != 0 else 0):
        begin = at
        for factor in range(count):
            left = chain.weights[factor] * (1 - 2 * side)
            while left > 0:
                is_later, is_squared = at > begin, squares and left > 1
                at = copy_words(out, at, words, chain.spans[factor, START], chain.spans[factor, END])
                at = appended(out, appended(out, at, SQUARE_WORD, is_squared), MUL_WORD, is_later)
                left -= 1 + is_squared
    return appended(out, appended(out, at, DIV_WORD, has_below), MUL_WORD, is_scaled and has_above)


@helper
def leading(chain: Chain, count: int) -> int:
    """The first term with a positive weight, or else the first."""
    for term in range(count):
        if chain.weights[term] > 0:
            return term
    return 0


@helper
def appended(out: np.ndarray, at: int, word: int, is_wanted: bool) -> int:
    """It needs room for the word either way."""
    out[at] = word
    return at + is_wanted


@helper
def _linked(words: np.ndarray, chain: Chain, count: int, start: int, end: int, divides: bool, weight: float) -> int:
    """Adds the weight to an equal link if there is one. Links are kept in order, so that equal chains look equal."""
    spans, place, key = chain.spans, 0, _key(words, start, end)
    for link in range(count):
        theirs = _key(words, spans[link, START], spans[link, END])
        place += theirs < key
        if theirs == key and spans[link, DIVIDES] == divides:
            position, shift = start, spans[link, START] - start
            while position < end and words[position] == words[position + shift]:
                position += 1
            if position == end:
                chain.weights[link] += weight
                return count
    for link in range(count, place, -1):
        _move(chain, link, link - 1)
    spans[place, START], spans[place, END], spans[place, DIVIDES], chain.weights[place] = start, end, divides, weight
    return count + 1


@helper
def _key(words: np.ndarray, start: int, end: int) -> int:
    """By size and then by first leaf, not by function: the words of users' functions depend on the order of loading."""
    is_input = not is_constant(words[start]) and arity_of(words[start]) == 0
    return (end - start) << 32 | (index_of(words[start]) + 1 if is_input else 0)


@helper
def _without_zeros(chain: Chain, count: int) -> int:
    kept = 0
    for link in range(count):
        _move(chain, kept, link)
        kept += chain.weights[link] != 0
    return kept


@helper
def _move(chain: Chain, target: int, source: int) -> None:
    chain.weights[target] = chain.weights[source]
    for column in range(3):
        chain.spans[target, column] = chain.spans[source, column]
