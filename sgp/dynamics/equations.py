"""Systems of equations in which each rate is a sum of terms, and the terms that are tried in every system."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from sgp.fitting.cosmetic_rewrites import joined, subtree_sizes, with_positive_rates, without_brackets
from sgp.fitting.repair import repaired
from sgp.fitting.rules import ADD_WORD, DIV_WORD, MUL_WORD, POW_WORD, Rules
from sgp.fitting.simplification import simplified
from sgp.fitting.sums import is_simple_exponent, terms_in
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.primitives import primitive
from sgp.programs.value_types import REAL
from sgp.programs.words import constant, is_constant, symbol

Term = tuple[int, ...]  # a postfix tree whose first word is its coefficient
Equation = tuple[Term, ...]
System = tuple[Equation, ...]  # by state

ONE = constant(1.0)
_HIGHEST_DEGREE, _MOST_MONOMIALS, _MOST_TERMS = 5, 36, 140


def tree_of(equation: Equation) -> np.ndarray:
    """Returns the sum of the terms."""
    return np.array(joined([list(term) for term in equation], ADD_WORD) if equation else [constant(0.0)], np.int64)


def formula_of(equation: Equation, rules: Rules) -> np.ndarray:
    """Returns the simplified sum. Meanwhile an input stands for each sum that divides, so that it keeps its scale."""
    stand_ins: dict[Term, int] = {}
    terms = []
    for term in equation:
        if place := divisor_in(term):
            stand_in = stand_ins.setdefault(term[place], symbol(len(rules.box) + len(stand_ins), 0))
            term = (*term[: place.start], stand_in, *term[place.stop :])
        terms.append(term)
    trees = Forest.of([with_positive_rates(tree_of(tuple(terms))), *stand_ins])
    trees = simplified(simplified(trees, rules), rules)
    divisors = {word: trees[place].tolist() for place, word in enumerate(stand_ins.values(), 1)}
    return np.array([each for word in without_brackets(trees[0]).tolist() for each in divisors.get(word, [word])])


def divisor_in(term: Term) -> slice | None:
    """Returns the place of the sum by which the whole term is divided, if there is one."""
    root = len(term) - 2 - (term[-1] == MUL_WORD)
    if root < 3 or term[root : root + 2] != (ADD_WORD, DIV_WORD):
        return None
    return slice(root + 1 - subtree_sizes(np.array(term))[root], root + 1)


def terms_of(tree: np.ndarray) -> list[Term]:
    """Returns the terms of a tree's outermost sum, each with a coefficient of 1, and without the intercept."""
    terms = terms_in(Forest.of([tree]), is_split=True)
    return [
        tuple(terms.words[start:end].tolist()) if divides else (ONE, *terms.words[start:end].tolist(), MUL_WORD)
        for start, end, divides in zip(terms.starts, terms.ends, terms.divides, strict=True)
    ]


def weighted(terms: Sequence[Term], coefficients: Sequence[float] | np.ndarray) -> Equation:
    """Returns the equation of these terms with these coefficients."""
    return tuple((constant(value), *term[1:]) for term, value in zip(terms, coefficients, strict=True))


def shape_of(equation: Equation) -> Equation:
    """Returns what equations share that differ only in their constants and in the order of their terms."""
    return tuple(sorted(tuple(ONE if is_constant(word) else word for word in term) for term in equation))


def words_of(system: System) -> np.ndarray:
    """Returns the words of all terms, one after another."""
    return np.array([word for equation in system for term in equation for word in term], np.int64)


def with_words(system: System, words: np.ndarray) -> System:
    """The inverse of `words_of`, for a system of the same shape."""
    rest = iter(words.tolist())
    return tuple(tuple(tuple(itertools.islice(rest, len(term))) for term in equation) for equation in system)


def constants_in(system: System) -> np.ndarray:
    """Returns the places in `words_of` of the constants to fit. A simple exponent is part of the form."""
    words = words_of(system)
    places = np.flatnonzero(is_constant(words))
    is_exponent = np.append(words, 0)[places + 1] == POW_WORD
    return places[~is_exponent | ~is_simple_exponent(words[places].view(np.float64))]


def values_of(terms: Sequence[Term], variables: np.ndarray) -> np.ndarray:
    """Returns [terms, rows] for variables of shape [variables, rows]."""
    return Batch(lower(Forest.of(terms)), variables).outputs()


def monomials(variables: int) -> list[Term]:
    """Returns the terms of a polynomial, of the highest degree that has few enough."""
    degrees = range(1, _HIGHEST_DEGREE + 1)
    highest = max(d for d in degrees if d == 1 or math.comb(variables + d, d) <= _MOST_MONOMIALS * (4 if d == 2 else 1))
    inputs = [[symbol(index, 0)] for index in range(variables)]
    products = (itertools.combinations_with_replacement(inputs, degree) for degree in degrees[:highest])
    return [(ONE,), *map(_product, itertools.chain.from_iterable(products))]


def function_terms(variables: int, functions: Sequence[str], rules: Rules, is_bounded: bool) -> list[Term]:
    """Returns each of the run's functions of one variable, then those times a variable, and then times each other.

    The later kinds are left out where there would be too many.
    """
    inputs = [[symbol(index, 0)] for index in range(variables)]
    unary = [each.word for name in functions if (each := primitive(REAL, name)).arity == 1 and name != "square"]
    factors = [[*variable, word] for word in unary for variable in inputs]
    factors = [factor for factor in factors if _is_allowed(factor, rules, is_bounded)]
    divisors = [each for each in inputs if "div" in functions and _is_allowed([ONE, *each, DIV_WORD], rules, True)]

    def quotients(numerators: list[list[int]]) -> list[Term]:
        return [(ONE, *a, *b, DIV_WORD, MUL_WORD) for a in numerators for b in divisors if a != b]

    kinds = [
        [*(_product([factor]) for factor in factors), *((ONE, *divisor, DIV_WORD) for divisor in divisors)],
        [*map(_product, itertools.product(inputs, factors)), *quotients(inputs)],
        [*map(_product, itertools.combinations(factors, 2)), *quotients(factors)],
    ]
    counts = itertools.accumulate(map(len, kinds))
    return [term for kind, count in zip(kinds, counts, strict=True) if count <= _MOST_TERMS for term in kind]


def _product(factors: Sequence[list[int]]) -> Term:
    return (ONE, *joined(list(factors), MUL_WORD), MUL_WORD)


def _is_allowed(tree: list[int], rules: Rules, is_bounded: bool) -> bool:
    return repaired(Forest.of([tree]), rules, is_bounded).nodes == len(tree)
