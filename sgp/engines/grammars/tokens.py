"""Scans numbers, names and signs in text that ends with a 0."""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.core.simd import to_bits
from sgp.engines.grammars.nodes import mixed

LONG_NUMBER = 0x7FF8 << 48  # a NaN that holds the place of a number which Python must round

_POWERS = np.array([float(10**exponent) for exponent in range(23)])
_IN_NAME = np.array([byte > 127 or chr(byte).isalnum() or chr(byte) in "_." for byte in range(256)])
_SPACE, _DOT, _PLUS, _MINUS, _ZERO, _STAR, _EQUALS, _E = b" .+-0*=e"
_COLON, _COMMA, _CLOSING = b":,]"


@helper
def skipped(text: np.ndarray, at: int) -> int:
    """The first place from `at` on that is not white space."""
    while 0 < text[uint64(at)] <= _SPACE:
        at += 1
    return at


@helper
def is_digit(text: np.ndarray, at: int) -> bool:
    """Whether the character at that place is one of 0 to 9."""
    return _ZERO <= text[uint64(at)] <= _ZERO + 9


@helper
def starts_number(text: np.ndarray, at: int) -> bool:
    """Whether a digit stands at that place, or a point and then a digit."""
    return is_digit(text, at) or (text[uint64(at)] == _DOT and is_digit(text, at + 1))


@helper
def _digits(text: np.ndarray, at: int, value: int) -> tuple[int, int]:
    while is_digit(text, at):
        value = min(10 * value + text[uint64(at)] - _ZERO, 1 << 53)
        at += 1
    return at, value


@helper
def number(text: np.ndarray, start: int) -> tuple[int, int]:
    """Returns a number's end and bits. Exact digits times or over a power of ten round correctly (Clinger 1990)."""
    at, digits = _digits(text, start, 0)
    exponent = 0
    if text[uint64(at)] == _DOT:
        point = at + 1
        at, digits = _digits(text, point, digits)
        exponent = point - at
    if text[uint64(at)] | 32 == _E:
        sign = text[at + 1]
        first = at + 1 + ((sign == _PLUS) | (sign == _MINUS))
        if is_digit(text, first):
            at, size = _digits(text, first, 0)
            exponent += -size if sign == _MINUS else size
    if digits == 1 << 53 or abs(exponent) >= len(_POWERS):
        return at, LONG_NUMBER | start
    return at, to_bits(digits / _POWERS[-exponent] if exponent < 0 else digits * _POWERS[exponent])


@helper
def name(text: np.ndarray, start: int) -> tuple[int, int]:
    """The end and the key of a name or a sign."""
    first, at = text[uint64(start)], start + 1
    key = mixed(1, np.int64(first))
    if _IN_NAME[first]:
        while _IN_NAME[text[uint64(at)]]:
            key = mixed(key, np.int64(text[uint64(at)]))
            at += 1
    elif first and (text[uint64(at)] == _EQUALS or text[uint64(at)] == first == _STAR):
        key = mixed(key, np.int64(text[uint64(at)]))
        at += 1
    return at, key


@helper
def subscript(text: np.ndarray, at: int) -> tuple[int, int]:
    """Reads what follows the [ of [i] or [:, i]. The end is -1 if it is neither."""
    at = skipped(text, at)
    if text[uint64(at)] == _COLON:
        at = skipped(text, at + 1)
        if text[uint64(at)] != _COMMA:
            return -1, 0
        at = skipped(text, at + 1)
    is_negative = text[uint64(at)] == _MINUS
    end, index = _digits(text, at + is_negative, 0)
    closing = skipped(text, end)
    if end == at + is_negative or text[uint64(closing)] != _CLOSING:
        return -1, 0
    return closing + 1, -index if is_negative else index


@helper
def slot_of(keys: np.ndarray, key: int) -> int:
    """Returns the key's slot in a hash table, or the free slot (one that holds 0) where it would go."""
    slot = key >> 40 & len(keys) - 1
    while keys[uint64(slot)] != key and keys[uint64(slot)]:
        slot = slot + 1 & len(keys) - 1
    return slot


@kernel
def enter(keys: np.ndarray, text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Gives each name a slot in the table, or -1 if it is not a single token."""
    slots = np.full(len(starts), -1)
    for at in range(len(starts)):
        end, key = name(text, starts[at])
        if end == ends[at] - 1:
            slots[at] = slot_of(keys, key)
            keys[slots[at]] = key
    return slots
