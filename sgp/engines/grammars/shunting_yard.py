"""The shunting-yard method as a kernel: a population of Python expressions becomes postfix trees."""

import numpy as np
from numba import uint64

from sgp.core.borrowing import borrowed
from sgp.core.jit import helper, kernel
from sgp.core.simd import from_bits
from sgp.engines.grammars import tokens
from sgp.engines.grammars.nodes import NO_ROOM
from sgp.engines.grammars.vocabulary import ARRAY, CALL, COMPARISON, INFIX, INPUTS, LEAF, POWER, PREFIX
from sgp.programs.forest import copy_words, longest
from sgp.programs.words import MAX_NODES, arity_of, index_of, is_constant, symbol

FIRST_PARAMETER, MOST_PARAMETERS = 1 << 28, 1 << 20  # c[i] is read as the input FIRST_PARAMETER + i
ARITY, BINDING, BODY_START, BODY_END, KIND = range(5)  # the columns of a function
APPENDS, NEGATES, REARRANGES = range(3)  # the kinds of body
NO_NUMBERS, WHOLE_NUMBERS, ANY_NUMBERS = range(3)
SYNTAX, UNKNOWN_FUNCTION, UNKNOWN_INPUT, UNKNOWN_SIGN, INDEX, ARGUMENT_COUNT, NUMBER, TOO_LARGE = range(-2, -10, -1)

_OPEN, _CLOSE, _COMMA, _SUBSCRIPT = b"(),["
_NONE = -1


@kernel
def read(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    faults: np.ndarray,
    text: np.ndarray,
    text_starts: np.ndarray,
    text_ends: np.ndarray,
    keys: np.ndarray,
    roles: np.ndarray,
    functions: np.ndarray,
    bodies: np.ndarray,
    inputs: int,
    numbers: int,
) -> int:
    """A text that cannot be read gives an empty program, and in `faults` a cause and the place of its token."""
    room, used = longest(text_starts, text_ends) + 2, 0
    waiting, operands = np.empty((room, 3), np.int64), np.empty(room, np.int64)
    tables = borrowed(keys), borrowed(roles), borrowed(functions), borrowed(bodies)
    for at in range(len(starts)):
        starts[at], end, faults[at, 1] = used, TOO_LARGE, text_starts[at]
        if text_ends[at] > text_starts[at]:
            end, faults[at, 1] = _expression(
                borrowed(text), text_starts[at], borrowed(words), used, waiting, operands, tables, inputs, numbers
            )
        if end == NO_ROOM:
            return NO_ROOM
        faults[at, 0] = min(end, 0)
        ends[at] = used = max(used, end)
    return used


@helper
def _expression(
    text: np.ndarray,
    at: int,
    words: np.ndarray,
    start: int,
    waiting: np.ndarray,
    operands: np.ndarray,
    tables: tuple,
    inputs: int,
    numbers: int,
) -> tuple[int, int]:
    """`waiting` holds a function, its binding (0 for a bracket) and the operands before it. `operands` are starts."""
    keys, roles, functions, bodies = tables
    used, top, count, wants_operand = start, 0, 0, True
    waiting[0, 1] = 0
    while True:
        token = tokens.skipped(text, at)
        byte, at, function, binding = text[uint64(token)], token + 1, _NONE, 0
        if wants_operand:
            word = 0
            if tokens.starts_number(text, token):
                at, word = tokens.number(text, token)
                if numbers == NO_NUMBERS or (numbers == WHOLE_NUMBERS and from_bits(word) != np.floor(from_bits(word))):
                    return NUMBER, token
                wants_operand = False
            elif byte == 0:
                return SYNTAX, token
            elif byte != _OPEN:
                at, key = tokens.name(text, token)
                slot, after = uint64(tokens.slot_of(keys, key)), tokens.skipped(text, at)
                if roles[slot, PREFIX] != _NONE:
                    function = roles[slot, PREFIX]
                    binding = functions[uint64(function), BINDING]
                elif text[uint64(after)] == _OPEN:
                    function, at = roles[slot, CALL], after + 1
                    if function == _NONE:
                        return UNKNOWN_FUNCTION, token
                elif text[uint64(after)] == _SUBSCRIPT and roles[slot, ARRAY] != _NONE:
                    at, index = tokens.subscript(text, after + 1)
                    is_input = roles[slot, ARRAY] == INPUTS
                    index += inputs * (is_input and index < 0)
                    if at < 0 or not 0 <= index < (inputs if is_input else MOST_PARAMETERS):
                        return INDEX, token
                    word, wants_operand = symbol(index if is_input else FIRST_PARAMETER + index, 0), False
                elif roles[slot, LEAF] == _NONE:
                    return UNKNOWN_INPUT, token
                else:
                    word, wants_operand = symbol(roles[slot, LEAF], 0), False
            if not wants_operand:
                if used == len(words):
                    return NO_ROOM, token
                words[uint64(used)], operands[uint64(count)] = word, used
                used, count = used + 1, count + 1
                continue
        else:
            if byte and byte != _CLOSE and byte != _COMMA:
                at, key = tokens.name(text, token)
                function = roles[uint64(tokens.slot_of(keys, key)), INFIX]
                if function == _NONE:
                    return UNKNOWN_SIGN, token
                binding = functions[uint64(function), BINDING]
            is_closed = False
            while not is_closed:
                finished, held = waiting[uint64(top), 0], waiting[uint64(top), 1]
                if held == 0 and byte == _CLOSE and top:
                    is_closed = True
                    if count - waiting[uint64(top), 2] != (1 if finished == _NONE else functions[finished, ARITY]):
                        return ARGUMENT_COUNT, token
                elif held < max(1, binding + (binding == POWER)):
                    break
                elif held == binding == COMPARISON:  # NumPy refuses a chain of them too
                    return SYNTAX, token
                top -= 1
                if finished != _NONE:
                    count -= functions[uint64(finished), ARITY] - 1
                    used = _applied(words, start, used, operands, count - 1, functions, uint64(finished), bodies)
                    if used < 0:
                        return used, token
            if function == _NONE:
                if not is_closed and (top == 0) != (byte == 0):
                    return SYNTAX, token
                if byte == 0:
                    return used, token
                wants_operand = not is_closed
                continue
            wants_operand = True
        top += 1
        waiting[uint64(top), 0], waiting[uint64(top), 1], waiting[uint64(top), 2] = function, binding, count


@helper
def _applied(
    words: np.ndarray,
    start: int,
    used: int,
    operands: np.ndarray,
    first: int,
    functions: np.ndarray,
    function: int,
    bodies: np.ndarray,
) -> int:
    """A body is a postfix tree whose inputs are the arguments. If they simply lead it, they are left out."""
    kind, end = functions[function, KIND], used
    if kind == NEGATES and is_constant(words[uint64(used - 1)]):
        words[uint64(used - 1)] ^= -1 << 63
        return used
    operands[uint64(first + functions[function, ARITY])] = used
    for place in range(functions[function, BODY_START], functions[function, BODY_END]):
        word, low, high = bodies[uint64(place)], 0, 1
        is_argument = kind == REARRANGES and not is_constant(word) and arity_of(word) == 0
        if is_argument:
            low, high = operands[first + index_of(word)], operands[first + index_of(word) + 1]
        if end + high - low > len(words):
            return NO_ROOM
        if is_argument:
            end = copy_words(words, end, words, low, high)
        else:
            words[uint64(end)] = word
            end += 1
    if kind == REARRANGES:
        for place in range(used, end):
            words[uint64(operands[first] + place - used)] = words[uint64(place)]
        end -= used - operands[first]
    return end if end - start <= MAX_NODES else TOO_LARGE
