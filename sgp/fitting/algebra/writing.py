"""Writes polynomials as trees in the order that textbooks use, and says how hard a tree is to read."""

import functools
import math
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from sgp.fitting.algebra.polynomials import Monomial, Polynomial, Term, Words, tidied, times, total
from sgp.fitting.intervals import bounds, new_stack
from sgp.fitting.rules import (
    ADD_WORD,
    DIV_WORD,
    EXP_WORD,
    LOG_WORD,
    MUL_WORD,
    POW_WORD,
    SQRT_WORD,
    SQUARE_WORD,
    SUB_WORD,
    Rules,
)
from sgp.programs.closed_forms import closed_forms
from sgp.programs.primitives import primitive_at
from sgp.programs.words import arity_of, constant, index_of, is_constant, value_of

BRACKETS = -1  # in place of a function, for a factor that is a sum
_ONE, _MINUS_ONE = constant(1.0), constant(-1.0)
_DIVISORS = (2.0, 3.0, 4.0, 6.0, 8.0)  # x / 2 is usual, and x / 5 is not
_SUMS = ADD_WORD, SUB_WORD
_ARITHMETIC = *_SUMS, MUL_WORD, DIV_WORD
_MOST_REPEATS = 8
# Costs, in nodes. A power reads almost as one symbol, whereas brackets and stacked fractions slow a reader down.
_OF_A_POWER, _OF_A_DIGIT, _OF_BRACKETS, _OF_STACKING, _OF_A_SIGN, _FORBIDDEN = 0.5, 0.12, 1.5, 0.4, 0.3, 1000.0
_OF_STACKING_BELOW = 3.0  # v * s / (k + s), not v / (1 + k / s)
_MOST_DIGITS, _CLOSED_FORM_DIGITS = 8, 2.5

_word = functools.lru_cache(1 << 12)(constant)


class Factor(NamedTuple):
    """What is known of a factor that is a function of one argument, or a sum in brackets."""

    function: int
    argument: Polynomial


class _Subtree(NamedTuple):
    root: int
    first: int  # its first leaf, or the constant that leads its divisor
    has_fraction: bool  # outside any function


class Writer:
    """Writes polynomials with a run's functions. `factors` must hold every factor that has an inner structure."""

    def __init__(
        self, functions: Collection[int], rules: Rules, settled: Callable[[Polynomial], Polynomial], is_tight: bool
    ) -> None:
        """`settled` gives a polynomial's best form. With `is_tight`, the cost of a tree is about its size."""
        self.factors: dict[Words, Factor] = {}
        self._functions, self._rules, self._settled, self._is_tight = functions, rules, settled, is_tight
        self.term, self.cost = functools.cache(self._term), functools.cache(self._cost)
        self.bounds, self._order = functools.cache(self._bounds), functools.cache(self._order_of)

    def function_of(self, factor: Words) -> int:
        """Returns the word of the factor's function, `BRACKETS`, or 0."""
        return self.factors[factor].function if factor in self.factors else 0

    def ordered(self, polynomial: Polynomial) -> list[Monomial]:
        """Returns the monomials in the order of their inputs and by rising powers, with the constant first."""
        return sorted(polynomial, key=lambda each: sorted((self._order(factor), power) for factor, power in each))

    def sum(self, polynomial: Polynomial) -> Words:
        """Begins with the constant if that is 1, and otherwise with a positive term if there is one."""
        monomials = self.ordered(polynomial)
        if polynomial.get((), 1) != 1:
            monomials.append(monomials.pop(0))
        if not monomials:
            return (_word(0.0),)
        first = next((monomial for monomial in monomials if polynomial[monomial] > 0), monomials[0])
        words = self.term(first, polynomial[first])
        for monomial in monomials:
            if monomial is not first:
                if (coefficient := polynomial[monomial]) < 0 and SUB_WORD in self._functions:
                    words += (*self.term(monomial, -coefficient), SUB_WORD)
                else:
                    words += (*self.term(monomial, coefficient), ADD_WORD)
        return words

    def _term(self, monomial: Monomial, coefficient: float) -> Words:
        """Writes one fraction. Factors with the same exponent share it, and all exponentials become one."""
        by_exponent: dict[float, list[tuple[Words, float]]] = {}
        exponentials: list[Term] = []
        for factor, exponent in sorted(monomial, key=lambda pair: self._order(pair[0])):
            if self.function_of(factor) == EXP_WORD:
                exponentials += times(self.factors[factor].argument, exponent).items()
            else:
                by_exponent.setdefault(abs(exponent), []).append((factor, exponent))
        coefficient, parts = tidied(coefficient), list[tuple[Words, bool]]()  # each with whether it lies above
        for exponent, factors in by_exponent.items():
            above, below = ([factor for factor, own in factors if own * side > 0] for side in (1, -1))
            if exponent == 1:
                parts += [(factor, own > 0) for factor, own in factors]
                continue
            inside = 1.0
            if (
                exponent == 0.5
                and coefficient > 0
                and _digits(square := tidied(coefficient * coefficient)) < _digits(coefficient)
            ):
                inside, coefficient = square if above else tidied(1 / square), 1.0  # as in sqrt(2 * g * h)
            parts.append(
                (
                    self._power(self._fraction(inside, *((above, below) if above else (below, []))), exponent),
                    bool(above),
                )
            )
        parts.sort(key=lambda part: self._rank(part[0]))
        if exponentials:
            parts.append(((*self.sum(self._settled(total(exponentials))), EXP_WORD), True))
        return self._fraction(
            coefficient, *([words for words, side in parts if side == is_above] for is_above in (True, False))
        )

    def _fraction(self, coefficient: float, above: list[Words], below: list[Words]) -> Words:
        """The coefficient leads the numerator, or like the 4π of 1/(4π) the denominator."""
        if _is_a_divisor(divisor := tidied(1 / coefficient)) and DIV_WORD in self._functions and above:
            below = [(_word(divisor),), *below]
        elif coefficient != 1 or not above:
            above = [(_word(coefficient),), *above]
        return (*_joined(above), *_joined(below), DIV_WORD) if below else _joined(above)

    def _power(self, base: Words, exponent: float) -> Words:
        """Writes a power with a positive exponent by the first means that the run's functions offer."""
        functions = self._functions
        if exponent == 2 and SQUARE_WORD in functions:
            return (*base, SQUARE_WORD)
        if exponent == 0.5 and SQRT_WORD in functions:
            return (*base, SQRT_WORD)
        if POW_WORD in functions:
            return (*base, _word(exponent), POW_WORD)
        wholes, rest = divmod(exponent, 1)
        if wholes > _MOST_REPEATS or rest not in (0, 0.5 * (SQRT_WORD in functions)):
            return (_word(exponent), *base, LOG_WORD, MUL_WORD, EXP_WORD)
        squares, singles = divmod(int(wholes), 2) if SQUARE_WORD in functions else (0, int(wholes))
        return _joined([base] * singles + [(*base, SQUARE_WORD)] * squares + [(*base, SQRT_WORD)] * bool(rest))

    def _rank(self, part: Words) -> int:
        """Inputs and their powers come first in a product, and then brackets, roots and other functions."""
        if part[-1] == SQRT_WORD:
            return 2
        base = part[:-1] if part[-1] == SQUARE_WORD else part[:-2] if part[-1] == POW_WORD else part
        return 0 if len(base) == 1 else 1 if base[-1] in _ARITHMETIC else 3

    def _order_of(self, factor: Words) -> tuple:
        """The words of users' functions depend on the order of loading, so functions go by name."""
        inputs = [index_of(word) for word in factor if not is_constant(word) and not arity_of(word)]
        names = [primitive_at(word).name for word in factor if arity_of(word)]
        return len(factor) > 1, inputs, names, [word for word in factor if is_constant(word)]

    def _cost(self, words: Words) -> float:
        """Returns about the number of symbols that a reader must take in."""
        cost, stack = 0.0, list[_Subtree]()
        for word in words:
            arity, own_cost, leaf = _described(word)
            if not arity:
                cost += own_cost
                stack.append(leaf)
                continue
            arguments = stack[-arity:]
            has_fraction = word in _ARITHMETIC and (arguments[0].has_fraction or arguments[-1].has_fraction)
            is_fraction = word == DIV_WORD and not is_constant(arguments[1].root)
            first = arguments[word == DIV_WORD and is_constant(arguments[1].first)].first
            stack[-arity:] = [_Subtree(word, first, has_fraction or is_fraction)]
            cost += 1 if word in self._functions else _FORBIDDEN
            if self._is_tight:
                continue
            if word in _SUMS and arguments[0].root == _ONE and is_constant(arguments[1].first):
                cost -= 2  # so the digits of the constants decide between a / (1 + b * x) and c / (x + d)
            if word in (MUL_WORD, DIV_WORD, SQUARE_WORD, POW_WORD):
                cost += _OF_BRACKETS * ((arguments[0].root in _SUMS) + (arity > 1 and arguments[1].root in _SUMS))
            if word == DIV_WORD:
                cost += _OF_STACKING * arguments[0].has_fraction + _OF_STACKING_BELOW * arguments[1].has_fraction
            elif word == SQUARE_WORD:
                cost += _OF_A_POWER - 1
            elif word == POW_WORD and is_constant(exponent := arguments[1].root) and value_of(exponent) > 0:
                cost += _OF_A_POWER - 2
            elif word == MUL_WORD and arguments[0].root == _MINUS_ONE:
                cost -= 1.5  # only the sign is printed
        return cost

    def _bounds(self, words: Words) -> tuple[float, float, float]:
        """Returns the least and the greatest value over the box, and the number of poles."""
        low, high, poles = bounds(np.array(words), 0, len(words), self._rules, new_stack(len(words)))
        return (-math.inf, math.inf, poles) if poles else (low, high, poles)


def _joined(factors: list[Words]) -> Words:
    return (*factors[0], *(word for factor in factors[1:] for word in (*factor, MUL_WORD)))


def _is_a_divisor(value: float) -> bool:
    """Whether dividing by it reads better than multiplying by its reciprocal, as with 2, 4π and 273.15."""
    form = closed_forms().get(abs(value))
    if abs(value) in _DIVISORS or (form and not form.is_rational and form.postfix[-1] != "fraction"):
        return True
    return _digits(value) + 2 < _digits(tidied(1 / value))


@functools.lru_cache(1 << 12)
def _described(word: int) -> tuple[int, float, _Subtree]:
    """Returns a word's arity, and its cost and subtree if it is a leaf."""
    cost = 1 + _OF_A_DIGIT * _digits(value_of(word)) + _OF_A_SIGN * (word < 0) if is_constant(word) else 1.0
    return arity_of(word), cost, _Subtree(word, word, False)


@functools.lru_cache(1 << 12)
def _digits(value: float) -> float:
    """Returns how many digits a constant takes, and none for 1."""
    digits = len(f"{abs(value):.{_MOST_DIGITS - 1}e}".partition("e")[0].replace(".", "").rstrip("0"))
    form = closed_forms().get(abs(value))
    return 0 if abs(value) == 1 else min(digits, _CLOSED_FORM_DIGITS + (not form.is_rational)) if form else digits
