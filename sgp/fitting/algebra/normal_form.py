"""Reads a tree as a polynomial in which logarithms, exponentials, roots and waves are in normal form.

A rule that holds only for positive arguments is applied where interval arithmetic shows them to be so.
"""

import math
from collections.abc import Callable, Collection

from sgp.fitting.algebra.polynomials import (
    Monomial,
    Polynomial,
    Term,
    Words,
    power_of,
    product,
    raised,
    tidied,
    times,
    total,
)
from sgp.fitting.algebra.writing import BRACKETS, Factor, Writer
from sgp.fitting.logarithm import applied
from sgp.fitting.rules import COS_WORD, EXP_WORD, LOG_WORD, POW_WORD, SIN_WORD, Rules
from sgp.programs.primitives import primitive, primitive_at
from sgp.programs.value_types import REAL
from sgp.programs.words import arity_of, is_constant, value_of

_POWERS = {"square": 2.0, "cube": 3.0, "sqrt": 0.5, "inv": -1.0}
_ABS_WORD = primitive(REAL, "abs").word
_LARGEST_SHIFT = 30  # exp(x - 2000) stays whole, since its two factors would overflow
_PHASE_ROUNDING = 1e-12


class NormalForm:
    """Arithmetic and functions on polynomials. A sum that is multiplied stays in brackets, as one factor."""

    def __init__(
        self, functions: Collection[int], rules: Rules, settled: Callable[[Polynomial], Polynomial], is_tight: bool
    ) -> None:
        """`settled` gives a polynomial's best form, which a function's argument takes."""
        self.writer, self._settled, self._functions = Writer(functions, rules, settled, is_tight), settled, functions

    def of(self, tree: list[int]) -> Polynomial:
        """Raises `ArithmeticError` if a constant part of the tree is undefined."""
        stack: list[Polynomial] = []
        for word in tree:
            if arity := arity_of(word):
                stack[-arity:] = [self._applied(word, *stack[-arity:])]
            else:
                stack.append(total([((), value_of(word))]) if is_constant(word) else {(((word,), 1.0),): 1.0})
        return stack[0]

    def opened(self, monomial: Monomial, coefficient: float) -> Polynomial:
        """Returns the term, multiplied out if it is only a multiple of a sum."""
        if len(monomial) == 1 and monomial[0][1] == 1 and self.writer.function_of(monomial[0][0]) == BRACKETS:
            return times(self.writer.factors[monomial[0][0]].argument, coefficient)
        return total([(monomial, coefficient)])

    def factor(self, function: int, argument: Polynomial, exponent: float = 1.0) -> Monomial:
        """Returns a function of the argument as it stands, or with `BRACKETS` the argument itself, as one factor."""
        words = self.writer.sum(argument) + (function,) * (function != BRACKETS)
        if len(argument) > 1 or function != BRACKETS or words not in self.writer.factors:
            self.writer.factors[words] = Factor(function, argument)
        return ((words, exponent),)

    def as_term(self, polynomial: Polynomial) -> Term:
        """Puts a sum in brackets, in which its first coefficient is 1. So multiples of one sum are one factor."""
        if len(polynomial := self._settled(polynomial)) <= 1:
            return next(iter(polynomial.items()), ((), 0.0))
        scale = polynomial[self.writer.ordered(polynomial)[0]]
        return self.factor(BRACKETS, times(polynomial, 1 / scale)), scale

    def sign(self, factor: Words, may_be_zero: bool = False) -> int:
        """Returns the factor's sign over the whole box, or 0 if it is not known."""
        if self.writer.function_of(factor) == EXP_WORD:
            return 1
        low, high, _ = self.writer.bounds(factor)
        return int(low >= 0) or -int(high <= 0) if may_be_zero else int(low > 0) - int(high < 0)

    def power(self, base: Polynomial, exponent: float) -> Polynomial:
        if not exponent:
            return {(): 1.0}
        monomial, coefficient = self.as_term(base)
        if exponent.is_integer() or not coefficient:
            return self.opened(raised(monomial, exponent), power_of(coefficient, exponent))
        # Only factors that are never negative may take the exponent one by one. The others stay together.
        known, others = list[Monomial](), list[tuple[Words, float]]()
        for factor, own in monomial:
            sign = self.sign(factor, may_be_zero=True) if own.is_integer() else 1
            if sign < 0:
                coefficient *= -1 if own % 2 else 1
                known.append(self.factor(BRACKETS, self.opened(((factor, 1.0),), -1.0), own))
            elif sign:
                known.append(((factor, own),))
            elif own % 2 == 0 and _ABS_WORD in self._functions:
                known.append(self.factor(_ABS_WORD, self.opened(((factor, 1.0),), 1.0), own))
            else:
                others.append((factor, own))
        if others or coefficient < 0:
            rest = self.opened(tuple(others), math.copysign(1.0, coefficient))
            known.append(self.factor(BRACKETS, rest))
        return self.opened(raised(product(*known), exponent), power_of(abs(coefficient), exponent))

    def exponential(self, argument: Polynomial) -> Polynomial:
        """Each term becomes a factor, with its coefficient as the exponent. Of a logarithm, its argument is left."""
        result: Polynomial = {(): 1.0}
        if abs(argument.get((), 0)) > _LARGEST_SHIFT:
            return {self.factor(EXP_WORD, argument): 1.0}
        for monomial, coefficient in argument.items():
            if not monomial:
                part = {monomial: applied(EXP_WORD, coefficient)}
            elif len(monomial) == 1 and monomial[0][1] == 1 and self.writer.function_of(monomial[0][0]) == LOG_WORD:
                part = self.power(self.writer.factors[monomial[0][0]].argument, coefficient)
            elif POW_WORD in self._functions and (power := self._variable_power(monomial, coefficient)):
                part = {((power, 1.0),): 1.0}
            else:
                part = {self.factor(EXP_WORD, {monomial: 1.0}, coefficient): 1.0}
            result = self.product(result, part)
        return result

    def _variable_power(self, monomial: Monomial, coefficient: float) -> Words | None:
        """Returns pow(x, b) for the exponential of a term b * log(x)."""
        for factor, exponent in monomial:
            if exponent == 1 and self.writer.function_of(factor) == LOG_WORD:
                return (*factor[:-1], *self.writer.term(product(monomial, ((factor, -1.0),)), coefficient), POW_WORD)
        return None

    def logarithm(self, argument: Polynomial) -> Polynomial:
        """Takes exponentials, the scale and a power out of it. A sum keeps its scale."""
        if len(argument := self._settled(argument)) != 1:
            return {self.factor(LOG_WORD, argument): 1.0}
        ((monomial, coefficient),) = argument.items()
        terms, rest = list[Term]([((), applied(LOG_WORD, abs(coefficient)))]), []
        for factor, exponent in monomial:
            if self.writer.function_of(factor) == EXP_WORD:
                terms += times(self.writer.factors[factor].argument, exponent).items()
            else:
                rest.append((factor, exponent))
        power, sign = 1.0, math.copysign(1.0, coefficient)
        if rest and sign > 0 and all(self.sign(factor) > 0 for factor, _ in rest):
            power = max(exponent for _, exponent in rest) if len({abs(exponent) for _, exponent in rest}) == 1 else 1.0
        if rest or sign < 0:
            terms.append((self.factor(LOG_WORD, self.opened(raised(tuple(rest), 1 / power), sign)), power))
        return total(terms)

    def wave(self, word: int, angle: Polynomial) -> Polynomial:
        """Gives a sine or cosine a positive rate, and a small or round phase that is no multiple of a quarter turn."""
        varying = {monomial: rate for monomial, rate in angle.items() if monomial}
        if not varying:
            return total([((), applied(word, angle.get((), 0.0)))])
        direction = math.copysign(1.0, varying[self.writer.ordered(varying)[0]])
        phase, sign = math.fmod(direction * angle.get((), 0.0), 2 * math.pi), direction if word == SIN_WORD else 1.0
        if not (2 * phase).is_integer():
            phase = math.remainder(phase, 2 * math.pi)
        quarters = round(phase / (math.pi / 2))
        if abs(phase - quarters * (math.pi / 2)) <= _PHASE_ROUNDING:
            phase, quarters = 0.0, quarters + (word == COS_WORD)
            word, sign = COS_WORD if quarters % 2 else SIN_WORD, -sign if quarters % 4 > 1 else sign
        angle = total([*times(varying, direction).items(), ((), phase)])
        return {self.factor(word, self._settled(angle)): sign}

    def product(self, a: Polynomial, b: Polynomial) -> Polynomial:
        if set(a) <= {()} or set(b) <= {()}:
            return times(b, a.get((), 0.0)) if set(a) <= {()} else times(a, b.get((), 0.0))
        (first, one), (second, other) = self.as_term(a), self.as_term(b)
        return self.opened(product(first, second), tidied(one * other))

    def _applied(self, word: int, *arguments: Polynomial) -> Polynomial:
        name, first, last = primitive_at(word).name, arguments[0], arguments[-1]
        if name in ("add", "sub"):
            return total([*first.items(), *times(last, 1.0 if name == "add" else -1.0).items()])
        if name in ("mul", "div"):
            return self.product(first, last if name == "mul" else self.power(last, -1.0))
        if name in _POWERS or (name == "pow" and set(last) <= {()}):
            return self.power(first, _POWERS.get(name, last.get((), 0.0)))
        if word in (SIN_WORD, COS_WORD):
            return self.wave(word, first)
        if word in (EXP_WORD, LOG_WORD):
            return self.exponential(first) if word == EXP_WORD else self.logarithm(first)
        parts = [self.writer.sum(self._settled(argument)) for argument in arguments]
        if sign := -1 if name == "neg" else name == "abs" and self.sign(parts[0], may_be_zero=True):
            return times(first, float(sign))
        return {(((*(each for part in parts for each in part), word), 1.0),): 1.0}
