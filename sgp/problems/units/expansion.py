"""Multiplies out a formula of dimensionless groups, so that it reads as a formula of the quantities themselves.

For example, x * sqrt(1 + square(y / x)) becomes sqrt(square(x) + square(y)). Every step keeps the value wherever the
quantities have the signs that they had in training, and keeps the terms of each sum alike in dimension.
"""

import math
from fractions import Fraction

import numpy as np

from sgp.problems.units.groups import PiGroup
from sgp.problems.units.lattice import Powers
from sgp.problems.units.parsing import Unit
from sgp.problems.units.quantities import Quantity
from sgp.problems.units.terms import ONE, Term, Tree, applied, as_term, collected, sum_tree
from sgp.programs.primitives import primitive_at
from sgp.programs.words import arity_of, index_of, is_constant, symbol, value_of

Sum = list[Term]
_SIGNS = {"add": (1, 1), "sub": (1, -1), "neg": (-1,), "intron": (1,)}  # of the arguments, in functions that are sums
_LARGEST_POWER = 8


class GroupExpansion:
    """Writes groups, and formulas of groups, with the quantities as inputs."""

    def __init__(self, quantities: list[Quantity], target: Unit) -> None:
        """A quantity that has a value is no input: it becomes part of the coefficients."""
        self.target = target
        self._signed, self._magnitudes = list[Term](), list[Term]()  # of each quantity, in SI units
        self._positive = set[Tree]()  # the factors that are never negative
        self._inside_abs: dict[Tree, tuple[Tree, int]] = {}  # for each factor |x|: x, and its sign if it has only one
        self._shifted: dict[Tree, Sum] = {}  # the terms of each factor such as (celsius + 273.15)
        # The factors that pass on a positive multiplier to their arguments: each one's function, or None for a sum.
        self._homogeneous: dict[Tree, tuple[str | None, list[Sum]]] = {}
        for place, quantity in enumerate(quantities):
            self._add(place, quantity)

    def term(self, group: PiGroup) -> Term:
        """Returns a group's value."""
        term = ONE if group.signed is None else self._signed[group.signed]
        for place, power in group.magnitudes.items():
            term = term.times(self._magnitudes[place], power)
        return term

    def scale(self, powers: Powers) -> Term:
        """Returns a scale's value in the target's unit."""
        return self.term(PiGroup(powers)).times(Term(self.target.factor, {}), -1)

    def tree(self, term: Term) -> np.ndarray:
        return np.array(self._written([term]), np.int64)

    def formula(self, tree: np.ndarray, groups: list[Term], scale: Term) -> np.ndarray:
        """Returns scale * tree, less any offset of the target's unit, for a tree whose inputs are the groups.

        Raises `ArithmeticError` if a coefficient is not a finite number.
        """
        stack: list[Sum] = []
        for word in tree.tolist():
            if arity_of(word):
                stack.append(self._result(word, [stack.pop() for _ in range(arity_of(word))][::-1]))
            else:
                stack.append(collected([Term(value_of(word), {}) if is_constant(word) else groups[index_of(word)]]))
        forms = [scale.times(self._factored(stack[0]))], [scale.times(term) for term in stack[0]]
        offset = Term(-self.target.offset, {})
        words = np.array(min((self._tidy([*form, offset]) for form in forms), key=_cost), np.int64)
        if not np.isfinite(words[is_constant(words)].view(np.float64)).all():
            raise OverflowError
        return words

    def _add(self, place: int, quantity: Quantity) -> None:
        _, size, offset = quantity.unit
        if quantity.value is not None:
            self._signed.append(Term(size, {}).times(Term(quantity.value + offset, {})))
            self._magnitudes.append(Term(abs(self._signed[-1].coefficient), {}))
            return
        signed = sum_tree(terms := collected([as_term((symbol(place, 0),)), Term(offset, {})]))
        magnitude = signed if quantity.sign > 0 else applied("abs", signed)
        self._positive.add(magnitude)
        if offset:
            self._shifted[signed] = terms
        if quantity.sign <= 0:
            self._inside_abs[magnitude] = signed, quantity.sign
        self._signed.append(as_term(signed)._replace(coefficient=size))
        self._magnitudes.append(as_term(magnitude)._replace(coefficient=abs(size)))

    def _result(self, word: int, arguments: list[Sum]) -> Sum:
        """Applies a primitive, by its unit rule."""
        function = primitive_at(word)
        if signs := _SIGNS.get(function.name):
            return collected(
                term.times(Term(sign, {})) for sign, terms in zip(signs, arguments, strict=True) for term in terms
            )
        powers = function.units.powers
        if function.name == "pow" and len(arguments[1]) == 1 and not (exponent := arguments[1][0]).factors:
            is_simple = (2 * exponent.coefficient).is_integer() and abs(exponent.coefficient) <= _LARGEST_POWER
            powers = (exponent.coefficient,) if is_simple else ()
        if powers:
            term = ONE
            for terms, power in zip(arguments, powers, strict=False):
                term = term.times(self._raised(self._factored(terms), Fraction(power)))
            return collected([term])
        if function.units.keeps_unit:
            return [self._homogeneous_term(function.name, arguments)]
        return [as_term(applied(function.name, *map(self._tidy, arguments)))]

    def _raised(self, term: Term, power: Fraction) -> Term:
        """A root is taken of each positive factor alone, and of all the others together."""
        if power.denominator == 1:
            return ONE.times(term, power)
        positive = {factor: exponent for factor, exponent in term.factors.items() if factor in self._positive}
        others = {factor: exponent for factor, exponent in term.factors.items() if factor not in positive}
        rest = Term(math.copysign(1, term.coefficient), others)
        if rest.coefficient < 0 or list(others.values()) not in ([], [1], [-1]):
            rest = as_term(self._tidy([rest]))
        return ONE.times(Term(abs(term.coefficient), positive), power).times(rest, power)

    def _factored(self, terms: Sum) -> Term:
        return self._homogeneous_term(None, [terms]) if len(terms) > 1 else terms[0] if terms else Term(0.0, {})

    def _homogeneous_term(self, function: str | None, arguments: list[Sum]) -> Term:
        """Takes out the common positive factors, which leaves the arguments without denominators."""
        terms = [term for terms in arguments for term in terms]
        factors = dict.fromkeys(factor for term in terms for factor in term.factors if factor in self._positive)
        common = Term(1.0, {each: min(term.factors.get(each, Fraction(0)) for term in terms) for each in factors})
        arguments = [[term.times(common, -1) for term in terms] for terms in arguments]
        return common.times(as_term(self._noted(function, arguments, list(map(self._tidy, arguments)))))

    def _noted(self, function: str | None, arguments: list[Sum], trees: list[Tree]) -> Tree:
        factor = applied(function, *trees) if function else trees[0]
        self._homogeneous.setdefault(factor, (function, arguments))
        return factor

    def _tidy(self, terms: Sum) -> Tree:
        return self._written(list(map(self._shortest, collected(terms))))

    def _shortest(self, term: Term) -> Term:
        """Moves multipliers into the term's sums, or out of them, for as long as that shortens it."""
        while True:
            best = min([term, *self._variants(term)], key=lambda variant: _cost(self._written([variant])))
            if best is term:
                return term
            term = best

    def _variants(self, term: Term) -> list[Term]:
        variants = []
        for factor, power in term.factors.items():
            if factor not in self._homogeneous:
                continue
            function, arguments = self._homogeneous[factor]
            rest = term.times(as_term(factor), -power)
            sources = [(rest, 1 / power), *((inner, Fraction(-1)) for terms in arguments for inner in terms)]
            multipliers = [ONE.times(part, exponent) for each, exponent in sources for part in self._parts(each)]
            if not function and power.denominator == 1:
                multipliers.append(Term(-1.0, {}))
            for multiplier in multipliers:
                inside = [[inner.times(multiplier) for inner in terms] for terms in arguments]
                scaled = as_term(self._noted(function, inside, list(map(self._written, inside))))
                variants.append(rest.times(multiplier, -power).times(scaled, power))
        return variants

    def _parts(self, term: Term) -> list[Term]:
        """Returns the size of a term's coefficient, the product of its positive factors, and both together."""
        positive = {factor: power for factor, power in term.factors.items() if factor in self._positive}
        return [Term(size := abs(term.coefficient) or 1.0, {}), Term(1.0, positive), Term(size, positive)]

    def _written(self, terms: Sum) -> Tree:
        """Offsets cancel where they can, so that a difference of two temperatures in °C has none."""
        terms, opened = list(map(self._without_abs, terms)), list[Term]()
        for term in terms:
            if factor := next((each for each in term.factors if each in self._shifted and term.factors[each] == 1), ()):
                opened += [term.times(as_term(factor), -1).times(inner) for inner in self._shifted[factor]]
            else:
                opened.append(term)
        return min(sum_tree(collected(terms)), sum_tree(collected(opened)), key=_cost)

    def _without_abs(self, term: Term) -> Term:
        """|x|² is x², and |x| is -x for an x that is never positive."""
        for factor, power in term.factors.items():
            if factor in self._inside_abs and power.denominator == 1:
                signed, sign = self._inside_abs[factor]
                if sign or power % 2 == 0:
                    term = term.times(Term(sign or 1, {factor: Fraction(-1), signed: Fraction(1)}), power)
        return term


def _cost(tree: Tree) -> int:
    """An input counts as three nodes, so that each appears as seldom as it can."""
    return len(tree) + 2 * sum(not is_constant(word) and not arity_of(word) for word in tree)
