"""Sums of products of powers. A factor is any subtree, known by its words, and an exponent is any number."""

import functools
import math
from collections.abc import Iterable

from sgp.fitting.logarithm import applied
from sgp.fitting.rules import POW_WORD
from sgp.programs.closed_forms import closed_forms

Words = tuple[int, ...]
Monomial = tuple[tuple[Words, float], ...]  # factors and their exponents, sorted
Polynomial = dict[Monomial, float]  # the coefficient of each monomial; that of () is the constant
Term = tuple[Monomial, float]

ROUNDING = 2e-14  # the relative error that a few operations leave in a constant


def total(terms: Iterable[Term]) -> Polynomial:
    """Returns the sum of the terms, without those that cancel."""
    polynomial: Polynomial = {}
    for monomial, coefficient in terms:
        polynomial[monomial] = _added(polynomial.get(monomial, 0.0), coefficient)
    return {monomial: coefficient for monomial, coefficient in polynomial.items() if coefficient}


def product(*monomials: Monomial) -> Monomial:
    """Returns the product of the monomials, without the factors that cancel."""
    exponents: dict[Words, float] = {}
    for monomial in monomials:
        for factor, exponent in monomial:
            exponents[factor] = _added(exponents[factor], exponent) if factor in exponents else exponent
    return tuple(sorted(pair for pair in exponents.items() if pair[1]))


def raised(monomial: Monomial, power: float) -> Monomial:
    """Multiplies each exponent by a power other than 0. Unless that is whole, no factor may be negative."""
    return tuple((factor, tidied(exponent * power)) for factor, exponent in monomial)


def times(polynomial: Polynomial, coefficient: float, monomial: Monomial = ()) -> Polynomial:
    """Multiplies each term by that one."""
    return total((product(own, monomial) if monomial else own, coefficient * old) for own, old in polynomial.items())


def common_factor(monomials: Iterable[Monomial]) -> Monomial:
    """Returns the factors that all the monomials have on the same side, each with the exponent that is nearest 0."""
    first, *others = map(dict, monomials)
    return tuple(
        (factor, min([exponent, *(other[factor] for other in others)], key=abs))
        for factor, exponent in first.items()
        if all(other.get(factor, 0) * exponent > 0 for other in others)
    )


def common_denominator(monomials: Iterable[Monomial]) -> Monomial:
    """Returns the least common multiple of the monomials' denominators."""
    exponents: dict[Words, float] = {}
    for monomial in monomials:
        exponents |= {factor: -exponent for factor, exponent in monomial if -exponent > exponents.get(factor, 0)}
    return tuple(sorted(exponents.items()))


def power_of(base: float, exponent: float) -> float:
    """Returns a power with the same bits on every CPU."""
    if abs(exponent) == 1 or base == 1:
        return base if exponent > 0 else 1 / base
    return applied(POW_WORD, base, exponent)


@functools.lru_cache(1 << 12)
def tidied(value: float) -> float:
    """Returns the closed form or short decimal that the value equals but for rounding, or else the value."""
    if not math.isfinite(value):
        raise OverflowError
    text = f"{abs(value):.11e}"
    neat = math.copysign(_closed_forms_by_digits().get(text, float(text)), value)
    return neat if abs(neat - value) <= ROUNDING * abs(value) else value


@functools.cache
def _closed_forms_by_digits() -> dict[str, float]:
    return {f"{value:.11e}": value for value in closed_forms()}


def _added(a: float, b: float) -> float:
    return 0.0 if abs(a + b) <= ROUNDING * abs(a) else tidied(a + b)
