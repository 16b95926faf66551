"""Writes a law as an ordinary tree, and reads one back."""

from collections.abc import Collection, Sequence

import numpy as np

from sgp.fitting.cosmetic_rewrites import Words, joined
from sgp.fitting.laws import form
from sgp.fitting.laws.form import EXPONENTS, FUNCTIONS, KIND, ROOT, SUM, TERM, VALUE, Law
from sgp.fitting.rules import ADD_WORD, DIV_WORD, MUL_WORD, POW_WORD, SQRT_WORD, SQUARE_WORD, SUB_WORD
from sgp.programs.primitives import primitive
from sgp.programs.value_types import REAL
from sgp.programs.words import arity_of, constant, index_of, is_constant, symbol, value_of

_WORDS = {kind: primitive(REAL, name).word for kind, name in FUNCTIONS.items()}
_KINDS = {word: kind for kind, word in _WORDS.items()}
_MOST_COPIES = 8


def tree_of(law: Law, inputs: Sequence[int], functions: Collection[str]) -> np.ndarray | None:
    """Returns None if it needs a power that the functions cannot write. `inputs` has the index of each of its own."""
    words: dict[int, Words] = {}
    for row in [*reversed(range(len(law))), ROOT]:
        parts = form.children(law, row)
        if row == ROOT or law[row, KIND] != TERM:
            function = [] if row == ROOT or law[row, KIND] == SUM else [_WORDS[int(law[row, KIND])]]
            words[row] = joined([words[part] for part in parts], ADD_WORD) + function
            continue
        powers = [([symbol(index, 0)], power) for index, power in zip(inputs, law[row, EXPONENTS:], strict=True)]
        powers += [(words[part], law[part, VALUE]) for part in parts]
        words[row] = [constant(law[row, VALUE])]
        for base, power in sorted(powers, key=lambda each: each[1] < 0):
            if (factor := _power(base, abs(power), functions)) is None:
                return None
            words[row] += [*factor, MUL_WORD if power > 0 else DIV_WORD] if power else []
    return np.array(words[ROOT])


def law_of(tree: np.ndarray, inputs: Sequence[int]) -> Law | None:
    """Returns None if the tree has another input, or a function that laws lack."""
    stack: list[Law] = []
    for word in tree.tolist():
        arguments = [stack.pop() for _ in range(arity_of(word))][::-1]
        if is_constant(word):
            law = form.term(value_of(word), np.zeros(len(inputs)))
        elif not arguments and index_of(word) in inputs:
            law = form.term(1.0, np.equal(inputs, index_of(word)))
        elif word in (ADD_WORD, SUB_WORD):
            law = form.added(arguments[0], form.scaled(arguments[1], 1.0 if word == ADD_WORD else -1.0))
        elif word in (MUL_WORD, DIV_WORD):
            left, right = form.enclosed(SUM, 1.0, arguments[0]), arguments[1]
            law = form.multiplied(left, 0, form.enclosed(SUM, 1.0 if word == MUL_WORD else -1.0, right))
        elif word in (SQRT_WORD, SQUARE_WORD):
            law = form.enclosed(SUM, 0.5 if word == SQRT_WORD else 2.0, arguments[0])
        elif word == POW_WORD and len(arguments[1]) == 1 and not arguments[1][0, EXPONENTS:].any():
            law = form.enclosed(SUM, arguments[1][0, VALUE], arguments[0])
        elif word in _KINDS:
            law = form.enclosed(_KINDS[word], 1.0, arguments[0])
        else:
            return None
        stack.append(law)
    return form.tidied(stack[0])


def _power(base: Words, power: float, functions: Collection[str]) -> Words | None:
    if power == 2 and "square" in functions:
        return [*base, SQUARE_WORD]
    if "pow" in functions and power not in (1, 0.5 if "sqrt" in functions else 1):
        return [*base, constant(power), POW_WORD]
    copies, rest = divmod(power, 1)
    if copies > _MOST_COPIES or (rest and (rest != 0.5 or "sqrt" not in functions)):
        return None
    return joined([base] * int(copies) + [[*base, SQRT_WORD]] * bool(rest), MUL_WORD) if power else []
