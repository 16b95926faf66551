"""Finds the form of a polynomial that is easiest to read, by a greedy search over algebraic identities."""

import itertools
import math
from collections.abc import Callable, Collection, Iterator

from sgp.fitting.algebra.normal_form import NormalForm
from sgp.fitting.algebra.polynomials import (
    Monomial,
    Polynomial,
    Term,
    Words,
    common_denominator,
    common_factor,
    power_of,
    product,
    raised,
    tidied,
    times,
    total,
)
from sgp.fitting.algebra.writing import BRACKETS
from sgp.fitting.logarithm import applied
from sgp.fitting.rules import COS_WORD, EXP_WORD, LOG_WORD, SIN_WORD, Rules

_MOST_TERMS, _LARGEST_EXPANDED_POWER = 12, 3
_LEAST_GAIN = 0.01
_LARGEST_LOGARITHM = 30


class Simplifier:
    """Rewrites trees as equal ones that are easier to read. It remembers its work, which a front's formulas share."""

    def __init__(self, functions: Collection[int], rules: Rules, is_tight: bool = False) -> None:
        """`functions` are the words that it may write. With `is_tight` it aims at the fewest nodes."""
        self._form = NormalForm(functions, rules, self._settled, is_tight)
        self._writer = self._form.writer
        self._best_sums: dict[frozenset[Term], Polynomial] = {}
        self._best_terms: dict[Term, Term] = {}
        self.cost = self._writer.cost

    def __call__(self, tree: list[int]) -> Words:
        """Raises `ArithmeticError` if a constant overflows or is undefined."""
        return self._writer.sum(self._settled(self._form.of(tree)))

    def _settled(self, polynomial: Polynomial) -> Polynomial:
        """Returns the best form that greedy steps reach from the polynomial, or from one of its expansions."""
        if (key := frozenset(polynomial.items())) not in self._best_sums:
            self._best_sums[key] = polynomial  # an identity may lead back here
            starts = {frozenset(each.items()): each for each in [polynomial, *self._expansions(polynomial)]}
            forms = sorted(map(self._descended, starts.values()), key=self._cost_of)
            self._best_sums[key] = next((form for form in forms if self._keeps_bounds(polynomial, form)), polynomial)
        return self._best_sums[key]

    def _keeps_bounds(self, old: Polynomial, new: Polynomial) -> bool:
        """Intervals depend on the form, and a root or a division above it may rely on the sign that they show."""
        (low, high, poles), (new_low, new_high, new_poles) = (
            self._writer.bounds(self._writer.sum(each)) for each in (old, new)
        )
        signs = [(low > 0, new_low > 0), (low >= 0, new_low >= 0), (high < 0, new_high < 0)]
        return new_poles <= poles and (bool(poles) or all(now or not before for before, now in signs))

    def _cost_of(self, polynomial: Polynomial) -> float:
        return self.cost(self._writer.sum(polynomial))

    def _descended(self, polynomial: Polynomial) -> Polynomial:
        best = total(self._best_term(*term) for term in polynomial.items())
        while len(best) > 1:
            rival = min(self._contractions(best), key=self._cost_of, default=best)
            if self._cost_of(rival) > self._cost_of(best) - _LEAST_GAIN:
                break
            best = rival
        return best

    def _best_term(self, monomial: Monomial, coefficient: float) -> Term:
        if (best := (monomial, coefficient)) not in self._best_terms:
            while True:
                rival = min(
                    self._regroupings(*best), key=lambda term: self.cost(self._writer.term(*term)), default=best
                )
                if self.cost(self._writer.term(*rival)) > self.cost(self._writer.term(*best)) - _LEAST_GAIN:
                    break
                best = rival
            self._best_terms[monomial, coefficient] = best
        return self._best_terms[monomial, coefficient]

    def _regroupings(self, monomial: Monomial, coefficient: float) -> Iterator[Term]:
        """Yields the term with a scale or factors moved across one pair of brackets, or its sign into a function."""
        for factor, exponent in monomial:
            function, others = self._writer.function_of(factor), tuple(pair for pair in monomial if pair[0] != factor)
            inner = self._writer.factors[factor].argument if function else {}
            if function == SIN_WORD and exponent % 2 == 1 and coefficient < 0 and len(inner) > 1:
                yield product(others, self._form.factor(SIN_WORD, times(inner, -1.0), exponent)), -coefficient
            if function == LOG_WORD and exponent == 1 and coefficient < 0 and len(inner) == 1:
                yield product(others, self._form.factor(LOG_WORD, self._form.power(inner, -1.0))), -coefficient
            if function != BRACKETS or len(inner) < 2:
                continue
            is_whole = exponent.is_integer()
            for divisor, scale in dict.fromkeys(
                self._divisors(inner, is_whole, power_of(abs(coefficient), -1 / exponent))
            ):
                if is_whole or (scale > 0 and all(self._form.sign(part) > 0 for part, _ in divisor)):
                    rest = times(inner, 1 / scale, raised(divisor, -1))
                    if self._form.sign(
                        (new := self._form.factor(BRACKETS, rest, exponent))[0][0]
                    ) or not self._form.sign(factor):
                        yield product(others, raised(divisor, exponent), new), coefficient * power_of(scale, exponent)

    def _divisors(self, inner: Polynomial, is_whole: bool, absorbing: float) -> Iterator[Term]:
        """Yields what a sum may be divided by. The scale `absorbing` takes the coefficient outside it in."""
        yield (), -1.0
        if all(tidied(coefficient / absorbing).is_integer() for coefficient in inner.values()):
            yield from (((), absorbing), ((), -absorbing))
        if denominator := common_denominator(inner):
            yield raised(denominator, -1), 1.0
        for monomial, coefficient in inner.items():
            for scale in (coefficient, -coefficient) if is_whole else (abs(coefficient),):
                yield (), scale
                if monomial and all(exponent < 0 or self._form.sign(part) for part, exponent in monomial):
                    yield monomial, scale

    def _contractions(self, polynomial: Polynomial) -> Iterator[Polynomial]:
        """Yields the polynomial with several of its terms made into one."""
        for parts, replacement in itertools.chain(self._factorings(polynomial), self._pairings(polynomial)):
            kept = (term for term in polynomial.items() if term[0] not in parts)
            yield total([*kept, *(self._best_term(*term) for term in replacement.items())])

    def _factorings(self, polynomial: Polynomial) -> Iterator[tuple[Collection[Monomial], Polynomial]]:
        """Takes the common factor out of the terms that share a factor, or the size of their coefficients."""
        sharing: dict[object, list[Monomial]] = {}
        for monomial, coefficient in polynomial.items():
            for key in [*((factor, exponent > 0) for factor, exponent in monomial), abs(coefficient)]:
                sharing.setdefault(key, []).append(monomial)
        for monomials in dict.fromkeys(tuple(each) for each in sharing.values() if len(each) > 1):
            common, scale = common_factor(monomials), polynomial[monomials[0]]
            if common or abs(scale) != 1:
                inner = times({monomial: polynomial[monomial] for monomial in monomials}, 1 / scale, raised(common, -1))
                bracketed, rest = self._form.as_term(inner) if common else (self._form.factor(BRACKETS, inner), 1.0)
                yield monomials, {product(common, bracketed): scale * rest}

    def _pairings(self, polynomial: Polynomial) -> Iterator[tuple[Collection[Monomial], Polynomial]]:
        """Joins logarithms, completes squares, and turns 1 ± cos(2x) into a square."""
        form = self._form
        for (first, a), (second, b) in itertools.permutations(polynomial.items(), 2):
            function, argument = self._lone_function(second)
            if function == LOG_WORD and not first and abs(a / b) < _LARGEST_LOGARITHM:
                scaled = self._settled(times(argument, applied(EXP_WORD, a / b)))
                yield (first, second), {form.factor(LOG_WORD, scaled): b}
            elif function == LOG_WORD and abs(a) == abs(b) and self._lone_function(first)[0] == LOG_WORD:
                joined = form.product(self._lone_function(first)[1], form.power(argument, b / a))
                yield (first, second), times(form.logarithm(joined), a)
            elif function == COS_WORD and not first:
                for word, weight in ((COS_WORD, b), (SIN_WORD, -b)):
                    square = form.power(form.wave(word, times(argument, 0.5)), 2.0)
                    yield (first, second), total([*times(square, 2 * weight).items(), ((), a), ((), -weight)])
            elif a * b > 0 and first < second and all(exponent % 2 == 0 for _, exponent in first + second):
                roots = raised(first, 0.5), raised(second, 0.5)
                ratio = polynomial.get(product(*roots), 0.0) / (2 * a)
                if math.isclose(ratio * ratio, b / a, rel_tol=1e-13):
                    yield (first, second, product(*roots)), times(form.power({roots[0]: 1.0, roots[1]: ratio}, 2.0), a)

    def _lone_function(self, monomial: Monomial) -> tuple[int, Polynomial]:
        """Returns the function and its argument, if the monomial is no more than that."""
        is_lone = len(monomial) == 1 and monomial[0][1] == 1
        return self._writer.factors.get(monomial[0][0], (0, {})) if is_lone else (0, {})

    def _expansions(self, polynomial: Polynomial) -> Iterator[Polynomial]:
        """Yields longer forms in which terms may cancel: multiplied out, over one denominator, and linear in waves."""
        if (expanded := self._expanded(polynomial, self._opened_brackets)) is None:
            return
        yield expanded
        if (linear := self._expanded(expanded, self._linear_waves)) is not None and len(linear) <= len(expanded):
            yield linear
        denominator = common_denominator(expanded)
        if len(expanded) > 1 and any(self._writer.function_of(factor) == BRACKETS for factor, _ in denominator):
            numerator = self._expanded(times(expanded, 1.0, denominator), self._opened_brackets)
            if numerator is not None and len(numerator) <= len(expanded):
                yield self._form.product(numerator, {raised(denominator, -1): 1.0})

    def _expanded(self, polynomial: Polynomial, step: Callable[[Monomial], Polynomial | None]) -> Polynomial | None:
        """Replaces monomials by sums for as long as `step` gives one. Returns None if that takes too many terms."""
        done, pending = list[Term](), list(polynomial.items())
        while pending:
            if len(done) + len(pending) > _MOST_TERMS:
                return None
            monomial, coefficient = pending.pop()
            if (terms := step(monomial)) is None:
                done.append((monomial, coefficient))
            else:
                pending += times(terms, coefficient).items()
        return total(reversed(done))

    def _opened_brackets(self, monomial: Monomial) -> Polynomial | None:
        for factor, exponent in monomial:
            is_small = exponent.is_integer() and 0 < exponent <= _LARGEST_EXPANDED_POWER
            if is_small and self._writer.function_of(factor) == BRACKETS:
                return times(self._writer.factors[factor].argument, 1.0, product(monomial, ((factor, -1.0),)))
        return None

    def _linear_waves(self, monomial: Monomial) -> Polynomial | None:
        """Turns a product of two sines or cosines into waves of the sum and the difference of their angles."""
        waves = [
            factor
            for factor, exponent in monomial
            if self._writer.function_of(factor) in (SIN_WORD, COS_WORD) and exponent in (1, 2)
            for _ in range(int(exponent))
        ][:2]
        if len(waves) < 2:
            return None
        (one, a), (other, b) = (self._writer.factors[wave] for wave in waves)
        word, terms = COS_WORD if one == other else SIN_WORD, list[Term]()
        for direction in (1.0, -1.0):
            is_negative = other == SIN_WORD and (one == SIN_WORD) == (direction > 0)
            wave = self._form.wave(word, total([*a.items(), *times(b, direction).items()]))
            terms += times(wave, -0.5 if is_negative else 0.5).items()
        return times(total(terms), 1.0, product(monomial, *(((wave, -1.0),) for wave in waves)))
