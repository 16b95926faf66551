"""Operators that build formulas a step at a time, with constants that suit the scale of what they act on."""

import numpy as np

from sgp.fitting.chains import appended
from sgp.fitting.intervals import bounds
from sgp.fitting.lending import lent
from sgp.fitting.rules import (
    ADD_WORD,
    ALLOWED,
    COS_WORD,
    DIV_WORD,
    EXP_WORD,
    IGNORES_UNITS,
    MUL_WORD,
    POW_WORD,
    SIN_WORD,
    Rules,
    has_trait,
)
from sgp.jit import helper, kernel
from sgp.programs.forest import Forest, copy_words, longest, subtree_start
from sgp.programs.lanes import to_bits
from sgp.programs.words import arity_of, is_constant, symbol
from sgp.randomness import Stream, below, uniform
from sgp.trees.alphabet import Alphabet, first_function
from sgp.trees.edits import Edits, no_edits, set_span
from sgp.trees.variation import Variation

_WRAP, _UNWRAP, _NEW_TERM, _GRAFT = range(4)
_LONGEST_ADDITION = 128  # nodes, besides copies of subtrees
_PLAIN_ARGUMENT = 30.0  # up to this size, a value may be a pure number, such as an angle


def wrap(parents: Forest, variation: Variation) -> Edits:
    """A random subtree is shifted, put into a function, or joined with an input or another subtree."""
    return _edits(_WRAP, parents, np.arange(len(parents)), parents, variation)


def unwrap(parents: Forest, variation: Variation) -> Edits:
    """A random function gives way to one of its arguments."""
    return _edits(_UNWRAP, parents, np.arange(len(parents)), parents, variation)


def new_term(parents: Forest, variation: Variation) -> Edits:
    """An input or a copy of a subtree is wrapped a few times, and added to the whole."""
    return _edits(_NEW_TERM, parents, np.arange(len(parents)), parents, variation)


def crossover(parents: Forest, crossing: np.ndarray, donors: Forest, variation: Variation) -> Edits:
    """A subtree of the donor is added to the whole, or multiplies or replaces a subtree."""
    return _edits(_GRAFT, parents, crossing, donors, variation)


def _edits(kind: int, parents: Forest, chosen: np.ndarray, donors: Forest, variation: Variation) -> Edits:
    spans = no_edits(parents.starts)
    trees = parents.words, parents.starts, parents.ends, donors.starts, donors.ends
    return Edits(spans, _grafts(kind, spans, chosen, *trees, variation.symbols, variation.rules, variation.rng))


@kernel
def _grafts(
    kind: int,
    spans: np.ndarray,
    chosen: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    donor_starts: np.ndarray,
    donor_ends: np.ndarray,
    symbols: Alphabet,
    rules: Rules,
    rng: Stream,
) -> np.ndarray:
    """An edit that would need a function which is not allowed is not made."""
    room = 8 * max(longest(starts, ends), longest(donor_starts, donor_ends)) + _LONGEST_ADDITION
    rules = lent(rules)
    out, stack, used = np.empty(2 * room, np.int64), np.empty((room, 2)), 0
    for donor, child in enumerate(chosen):
        if used + room > len(out):
            out = np.concatenate((out, np.empty(len(out), np.int64)))
        source, chance = (donor_starts[donor], donor_ends[donor]), uniform(rng)
        is_new_term = kind == _NEW_TERM or (kind == _GRAFT and chance < 0.6)
        cut = ends[child] - 1 if is_new_term else _varying_node(words, starts[child], ends[child], rng)
        for _ in range(8 if kind == _UNWRAP else 0):
            cut = cut if arity_of(words[cut]) else _varying_node(words, starts[child], ends[child], rng)
        first = subtree_start(words, cut)
        end = middle = copy_words(out, used, words, first, cut + 1)
        if kind == _UNWRAP and cut > first:
            root = cut - 1
            for _ in range(below(rng, arity_of(words[cut]))):
                root = subtree_start(words, root) - 1
            root = cut - 1 if is_constant(words[root]) else root
            root = root - 1 if is_constant(words[root]) and root > first else root
            end = copy_words(out, used, words, subtree_start(words, root), root + 1)
        elif kind == _GRAFT:
            replaces = chance > 0.75
            end = _borrowed(out, used if replaces else end, words, source, rng)
            end = appended(out, end, ADD_WORD if is_new_term else MUL_WORD, not replaces)
        elif kind != _UNWRAP:
            wraps, start = 1 + (uniform(rng) < 0.2), used
            if is_new_term:
                is_copy = chance < 0.5
                end = _borrowed(out, end, words, source, rng) if is_copy else _input(out, end, rules, rng)
                wraps, start = wraps if is_copy else below(rng, 4), middle
            for _ in range(wraps):
                end = _wrapped(out, start, end, words, source, symbols, rules, stack, rng)
            end = appended(out, end, ADD_WORD, is_new_term)
        if not is_new_term and uniform(rng) < 0.6:
            end = _matched(out, used, end, _extent(words, first, cut + 1, rules, stack), rules, stack, rng)
        is_allowed = True
        for position in range(used, end):
            is_allowed &= arity_of(out[position]) == 0 or has_trait(rules.traits, out[position], ALLOWED)
        if is_allowed:
            set_span(spans, child, first, cut + 1, used, end)
            used = end
    return out


@kernel
def _wrapped(
    out: np.ndarray,
    start: int,
    end: int,
    words: np.ndarray,
    source: tuple[int, int],
    symbols: Alphabet,
    rules: Rules,
    stack: np.ndarray,
    rng: Stream,
) -> int:
    """Extends the tree in out[start:end], and returns its new end."""
    chance = uniform(rng)
    if chance < 0.35:
        return _reshaped(out, start, end, symbols, rules, stack, rng)
    word = _arithmetic(uniform(rng)) if chance < 0.85 else _function(symbols, 2, rng) or MUL_WORD
    if word == POW_WORD:
        return _with_constant(out, end, 4 * uniform(rng) - 2, word)
    chance = uniform(rng)
    other = _borrowed(out, end, words, source, rng) if chance < 0.15 else _input(out, end, rules, rng)
    if 0.15 <= chance < 0.3:
        other = _joined(out, end, other, _input(out, other, rules, rng), _arithmetic(uniform(rng)), rules, stack, rng)
    elif chance > 0.7:
        other = _reshaped(out, end, other, symbols, rules, stack, rng)
    return _joined(out, start, end, other, word, rules, stack, rng)


@kernel
def _joined(
    out: np.ndarray, start: int, middle: int, end: int, word: int, rules: Rules, stack: np.ndarray, rng: Stream
) -> int:
    """Makes one tree of the two that meet at `middle`, and returns its end."""
    if word not in (MUL_WORD, DIV_WORD):
        ratio = _extent(out, start, middle, rules, stack)[1] / _extent(out, middle, end, rules, stack)[1]
        if uniform(rng) < 0.6 or not 1 / _PLAIN_ARGUMENT < ratio < _PLAIN_ARGUMENT:
            end = _with_constant(out, end, (2 * uniform(rng) - 0.7) * ratio * _gentleness(rng), MUL_WORD)
    elif word == DIV_WORD and uniform(rng) < 0.2:
        spare = copy_words(out, copy_words(out, end, out, middle, end), out, start, middle)
        copy_words(out, start, out, end, spare)
    return appended(out, end, word, True)


@kernel
def _reshaped(
    out: np.ndarray, start: int, end: int, symbols: Alphabet, rules: Rules, stack: np.ndarray, rng: Stream
) -> int:
    """Shifts the tree in out[start:end], puts it into a function of one argument, or both. Returns its new end."""
    low, width = _extent(out, start, end, rules, stack)
    word = _function(symbols, 1, rng) if uniform(rng) < 0.75 else 0
    if word == 0 or has_trait(rules.traits, word, IGNORES_UNITS):
        if word == 0 or uniform(rng) < (0.3 if low > 0 else 0.8):
            place = 2.5 * uniform(rng) - 1 if uniform(rng) < 0.7 else 8 * uniform(rng) - 4
            if place > 1:
                end = _with_constant(out, end, -1.0, MUL_WORD)
            end = _with_constant(out, end, (low + place * width) * (1 if place > 1 else -1), ADD_WORD)
    elif uniform(rng) < 0.65 or abs(low) + width > _PLAIN_ARGUMENT:
        rate = (0.5 + (8 if word in (SIN_WORD, COS_WORD) else 4) * uniform(rng)) / width
        rate *= (1 if uniform(rng) < 0.5 else -1) * (_gentleness(rng) if word == EXP_WORD else 1.0)
        end = _with_constant(out, end, rate, MUL_WORD)
        if abs(rate * low) > _PLAIN_ARGUMENT or (word != EXP_WORD and uniform(rng) < 0.4):
            end = _with_constant(out, end, -rate * (low + uniform(rng) * width), ADD_WORD)
    return appended(out, end, word, word != 0)


@helper
def _matched(
    out: np.ndarray, start: int, end: int, old: tuple[float, float], rules: Rules, stack: np.ndarray, rng: Stream
) -> int:
    """Gives a subtree the magnitude or the range of the one that it replaces, so that constants above it still suit."""
    low, width = _extent(out, start, end, rules, stack)
    keeps_range = uniform(rng) < 0.3
    has_signs = abs(2 * low + width) > width and abs(2 * old[0] + old[1]) > old[1]
    scale = (2 * old[0] + old[1]) / (2 * low + width) if has_signs and not keeps_range else old[1] / width
    if not 0.7 < scale < 1.4:
        end, low = _with_constant(out, end, scale, MUL_WORD), low * scale
    return _with_constant(out, end, old[0] - low, ADD_WORD) if keeps_range and abs(old[0] - low) > old[1] / 4 else end


@helper
def _gentleness(rng: Stream) -> float:
    """Half of all additions begin small, so that fitting starts from the parent's own function."""
    return 0.1 if uniform(rng) < 0.5 else 1.0


@helper
def _arithmetic(chance: float) -> int:
    return MUL_WORD if chance < 0.45 else DIV_WORD if chance < 0.72 else ADD_WORD


@helper
def _extent(words: np.ndarray, start: int, end: int, rules: Rules, stack: np.ndarray) -> tuple[float, float]:
    """The least value and the width of a tree's range, or stand-ins where they would give no usable constant."""
    low, high = bounds(words, start, end, rules, stack)
    return (low, high - low) if 1e-100 < high - low < 1e100 else (0.0, 1.0)


@helper
def _with_constant(out: np.ndarray, end: int, value: float, word: int) -> int:
    out[end], out[end + 1] = to_bits(value), word
    return end + 2


@helper
def _input(out: np.ndarray, end: int, rules: Rules, rng: Stream) -> int:
    return appended(out, end, symbol(below(rng, len(rules.box)), 0), True)


@helper
def _borrowed(out: np.ndarray, end: int, words: np.ndarray, source: tuple[int, int], rng: Stream) -> int:
    root = _varying_node(words, source[0], source[1], rng)
    return copy_words(out, end, words, subtree_start(words, root), root + 1)


@helper
def _varying_node(words: np.ndarray, start: int, end: int, rng: Stream) -> int:
    node = start + below(rng, end - start)
    while end - start > 1 and is_constant(words[node]):
        node = start + below(rng, end - start)
    return node


@helper
def _function(symbols: Alphabet, arity: int, rng: Stream) -> int:
    """One of that arity, or 0 if there is none."""
    chosen = found = 0
    for word in symbols[first_function(symbols) :]:
        if arity_of(word) == arity:
            found += 1
            chosen = word if below(rng, found) == 0 else chosen
    return chosen
