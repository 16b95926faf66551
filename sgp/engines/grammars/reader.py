"""Reads text as Python would evaluate it, into programs."""

import math
import re
from collections.abc import Sequence

import numpy as np

from sgp.engines.grammars import shunting_yard, tokens, vocabulary
from sgp.engines.grammars.nodes import filled
from sgp.engines.grammars.rules import excerpt
from sgp.engines.grammars.texts import decoded, encoded
from sgp.engines.grammars.vocabulary import ARGUMENTS, ARRAY, CALL, INPUTS, LEAF, PARAMETERS
from sgp.errors import unknown
from sgp.programs.forest import Forest
from sgp.programs.parser import parse
from sgp.programs.value_types import ValueType
from sgp.programs.words import MAX_NODES, arity_of, constant, index_of, is_constant, symbol

NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(rf"{NUMBER}|[\w.]+(\s*\[[^]]*]?)?|[-+*/<>=!]+|.?")
_SIZE = (1 << 63) - 1


class ExpressionReader:
    """Parses texts into programs, with the names and signs of `vocabulary`."""

    def __init__(self, domain: ValueType, input_names: Sequence[str], users_functions: Sequence[str] = ()) -> None:
        self._domain, self._input_names = domain, input_names
        self._entries = entries = vocabulary.functions(domain, users_functions)
        meanings = [(entry.name, entry.role, number) for number, entry in enumerate(entries)]
        meanings += [(name, LEAF, index) for index, name in enumerate(input_names)]
        meanings += [("x", ARRAY, INPUTS), ("x.iloc", ARRAY, INPUTS), ("c", ARRAY, PARAMETERS)]
        keys, names = np.zeros(4 << len(meanings).bit_length(), np.int64), encoded([name for name, _, _ in meanings])
        roles = np.full((len(keys), ARRAY + 1), -1, np.int32)
        for slot, (_, role, value) in zip(
            tokens.enter(keys, names.words, names.starts, names.ends), meanings, strict=True
        ):
            if slot >= 0:
                roles[slot, role] = value
        shapes = [_shape(parse(entry.formula, domain, ARGUMENTS), entry.formula) for entry in entries]
        bodies = Forest.of([body for _, _, body in shapes])
        arities, kinds, _ = zip(*shapes, strict=True)
        functions = np.column_stack([arities, [entry.binding for entry in entries], bodies.starts, bodies.ends, kinds])
        numbers = shunting_yard.ANY_NUMBERS if domain.is_continuous else shunting_yard.WHOLE_NUMBERS
        numbers = numbers if domain.takes_constants else shunting_yard.NO_NUMBERS
        self._tables = keys, roles, functions, bodies.words, len(input_names), numbers

    def __call__(self, texts: Forest) -> Forest:
        """Returns the texts' programs. That of a text that cannot be read is empty."""
        return self._read(texts)[0]

    def have_unknown_words(self, texts: Forest) -> np.ndarray:
        faults = [shunting_yard.UNKNOWN_FUNCTION, shunting_yard.UNKNOWN_INPUT, shunting_yard.UNKNOWN_SIGN]
        return np.isin(self._read(texts)[1][:, 0], faults)

    def why_unreadable(self, text: np.ndarray) -> str:
        fault, place = self._read(Forest.packed(text, np.array([len(text)])))[1][0].tolist()
        token = next(_TOKEN.finditer(decoded(text[place:])))[0]
        is_name, inputs = bool(re.match(r"[^\W\d]", token)), len(self._input_names)
        if fault == shunting_yard.UNKNOWN_FUNCTION and is_name:
            names = [entry.name for entry in self._entries if entry.role == CALL and "sgp." not in entry.name]
            return str(unknown(f"{self._domain} function", token, names))
        if fault == shunting_yard.UNKNOWN_INPUT and is_name:
            return str(unknown("input", token, [*self._input_names, "x[0]"]))
        return {
            shunting_yard.INDEX: f"{excerpt(token)} must have a whole number as its index, and the data has {inputs:,} "
            f"input{'s' * (inputs != 1)}, counted from 0",
            shunting_yard.ARGUMENT_COUNT: "a bracket holds the wrong number of arguments",
            shunting_yard.NUMBER: f"{excerpt(token)} cannot be a constant of a {self._domain} program",
            shunting_yard.TOO_LARGE: f"it has more than {MAX_NODES:,} nodes",
        }.get(
            fault,
            f"{excerpt(token)} cannot stand there in a {self._domain} expression" if token else "it ends too early",
        )

    def _read(self, texts: Forest) -> tuple[Forest, np.ndarray]:
        faults, given = np.empty((len(texts), 2), np.int64), (texts.words, texts.starts, texts.ends)
        programs = filled(shunting_yard.read, len(texts), len(texts.words) + 64, faults, *given, *self._tables)
        words = programs.words
        for at in np.flatnonzero((words & _SIZE) >> 48 == tokens.LONG_NUMBER >> 48).tolist():
            owner, place = np.searchsorted(programs.ends, at, "right"), int(words[at]) & _SIZE ^ tokens.LONG_NUMBER
            value = float(next(_TOKEN.finditer(decoded(texts.words[place : texts.ends[owner]])))[0])
            words[at] = constant(-value if words[at] < 0 else value)
            if math.isinf(value):
                programs.starts[owner], faults[owner] = programs.ends[owner], (shunting_yard.NUMBER, place)
        return programs, faults


def _shape(body: np.ndarray, formula: str) -> tuple[int, int, np.ndarray]:
    """Returns a function's arity, how its body uses its arguments, and the words of the body that the kernel needs."""
    arguments = body[~is_constant(body) & (arity_of(body) == 0)]
    arity = int(index_of(arguments).max()) + 1
    if len(arguments) > arity or body[:arity].tolist() != [symbol(index, 0) for index in range(arity)]:
        return arity, shunting_yard.REARRANGES, body
    return arity, shunting_yard.NEGATES if formula == "neg(a)" else shunting_yard.APPENDS, body[arity:]
