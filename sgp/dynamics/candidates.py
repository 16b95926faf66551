"""Candidates for one state's equation, by sparse regression on simple terms and on those of the search's front."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sgp.dynamics.equations import (
    ONE,
    Equation,
    Term,
    function_terms,
    monomials,
    shape_of,
    terms_of,
    tree_of,
    values_of,
    weighted,
)
from sgp.dynamics.subsets import Subset, best_subsets
from sgp.fitting.description_length import formula_lengths
from sgp.fitting.least_squares import weighted_gram_matrix
from sgp.fitting.repair import repaired
from sgp.fitting.rules import ADD_WORD, DIV_WORD, MUL_WORD, Rules
from sgp.fitting.settings import FittingSettings
from sgp.fitting.simplification import simplified
from sgp.fitting.subtree_pruning import smaller_variants
from sgp.problems.regression import Regression
from sgp.programs.forest import Forest
from sgp.programs.words import constant, is_constant

_WIDTH = 64  # of the beam of subsets
_KEPT = 5  # candidates from each regression
_SHORT_MONOMIAL = 5  # words: a coefficient and two factors
_MOST_QUOTIENTS, _MOST_VARIANTS = 210, 64


class TermEvidence(NamedTuple):
    """What terms are judged by: estimated rates, or their effect on the trajectories."""

    variables: np.ndarray  # [states and inputs, rows]
    rates: np.ndarray  # as far as they are known
    gram: Callable[[np.ndarray], np.ndarray]  # from terms' values to the products of the target and their columns
    observations: float


def evidence_of(rates: Regression) -> TermEvidence:
    """Returns the evidence of estimated rates."""

    def gram(values: np.ndarray) -> np.ndarray:
        return weighted_gram_matrix([rates.target, *values], rates.weights)

    return TermEvidence(rates.inputs, rates.target, gram, float(rates.train_rows))


class EquationProposer:
    """Proposes equations for one state, the best first."""

    def __init__(self, all_rows: Regression, settings: FittingSettings, rules: Rules) -> None:
        """`all_rows` says for how many inputs and observations lengths are computed."""
        self._all_rows, self._settings, self._rules = all_rows, settings, rules
        self._monomials = monomials(variables := len(all_rows.inputs))
        self._others = function_terms(variables, settings.functions, rules, settings.bounded)

    def by_regression(self, evidence: TermEvidence, current: Equation = ()) -> list[Equation]:
        """Returns sparse polynomials, sums of other simple terms, and rational functions.

        Each may keep terms of the current equation, or simpler forms of them.
        """
        own = [(ONE, *term[1:]) for term in current]
        core = _distinct([*own, *self._monomials])
        terms = _distinct([*core, *self._simpler(own), *self._others])
        gram, costs = evidence.gram(_values(terms, evidence)), self.costs(terms)
        found = self._fits(terms, gram, costs, range(len(core)), evidence, _KEPT)
        found += self._fits(terms, gram, costs, range(len(terms)), evidence, _KEPT)[:_KEPT]
        found += self._rational(evidence)[:_KEPT]
        return list(dict.fromkeys(equation for _, equation in sorted(found)))

    def from_front(self, evidence: TermEvidence, trees: Sequence[np.ndarray]) -> list[Equation]:
        """Returns the front's best formulas without their idle terms. Their terms are tried from now on."""
        found = []
        for terms in ([(ONE,), *terms_of(tree)] for tree in trees):
            gram = evidence.gram(_values(terms, evidence))
            found += self._fits(terms, gram, self.costs(terms), range(len(terms)), evidence, 1)[:1]
        equations = list(dict.fromkeys(equation for _, equation in sorted(found)))[: 2 * _KEPT]
        self._others = _distinct([*self._others, *((ONE, *term[1:]) for each in equations for term in each)])
        return equations

    def costs(self, terms: Sequence[Term]) -> np.ndarray:
        """Returns the length of each term's description, with that of its place in a sum."""
        return formula_lengths(Forest.of(terms), self._all_rows, self._rules) + 1 if terms else np.zeros(0)

    def _fits(
        self,
        terms: list[Term],
        gram: np.ndarray,
        costs: np.ndarray,
        used: Iterable[int],
        evidence: TermEvidence,
        count: int,
    ) -> list[tuple[float, Equation]]:
        subsets = _subsets(gram, costs, used, evidence, count)
        found = [(length, weighted([terms[i] for i in columns], values)) for length, columns, values in subsets]
        return [(length, equation) for length, equation in found if self._keeps_to_limits(equation)]

    def _keeps_to_limits(self, equation: Equation) -> bool:
        settings, tree = self._settings, simplified(Forest.of([tree_of(equation)]), self._rules)
        is_small = tree.nodes <= (settings.max_size or np.inf) and tree.depths()[0] <= (settings.max_depth or np.inf)
        return is_small and repaired(tree, self._rules, is_bounded=False).nodes == tree.nodes

    def _simpler(self, terms: list[Term]) -> list[Term]:
        """Returns the terms that those with inner constants become when they lose a part, such as a phase."""
        trees = [np.array(term) for term in terms if any(map(is_constant, term[1:]))]
        variants = Forest.joined([Forest.of([]), *(smaller_variants(t, self._settings, self._rules) for t in trees)])
        return [term for tree in range(len(variants)) for term in terms_of(variants[tree])][:_MOST_VARIANTS]

    def _rational(self, evidence: TermEvidence) -> list[tuple[float, Equation]]:
        """Returns sums of a polynomial and of short monomials over one divisor, for each of several divisors."""
        short = [term for term in self._monomials if len(term) <= _SHORT_MONOMIAL]
        if "div" not in self._settings.functions or len(short) * (len(short) - 1) > _MOST_QUOTIENTS:
            return []
        families = [
            [(ONE, *divisor, DIV_WORD), *((ONE, *term[1:-1], *divisor, DIV_WORD, MUL_WORD) for term in short[1:])]
            for divisor in self._divisors(evidence, short[1:])
            if repaired(Forest.of([(ONE, *divisor, DIV_WORD)]), self._rules, True).nodes == len(divisor) + 2
        ][: _MOST_QUOTIENTS // len(short)]
        terms = [*self._monomials, *(term for family in families for term in family)]
        gram, costs, shared = evidence.gram(_values(terms, evidence)), self.costs(terms), len(self._monomials)
        return sorted(
            (length, equation)
            for first in range(shared, len(terms), len(short))
            for length, equation in self._fits(
                terms, gram, costs, [*range(shared), *range(first, first + len(short))], evidence, 2
            )
            if any(DIV_WORD in term for term in equation)
        )

    def _divisors(self, evidence: TermEvidence, short: list[Term]) -> list[list[int]]:
        """Returns divisors c + q for these monomials q, with c from a regression and from typical values of q.

        A rate r = p / (c + q) has r = (p - q r) / c, which is linear in the polynomial p and in 1 / c (Levy 1959).
        """
        values, shared = _values(short, evidence), len(self._monomials)
        gram = evidence.gram(np.vstack([_values(self._monomials, evidence), -values * evidence.rates]))
        costs, shifts = np.append(self.costs(self._monomials), np.zeros(len(short))), []
        for place, monomial in enumerate(short, shared):
            subsets = _subsets(gram, costs, [*range(shared), place], evidence, _KEPT)
            inverses = [found[-1] for _, columns, found in subsets if columns[-1:] == [place] and found[-1]]
            shifts += [(1 / inverse, monomial) for inverse in inverses[:1]]
        for quantile in (0.5, 0.05):
            shifts += zip(np.quantile(np.abs(values), quantile, axis=1, method="lower"), short, strict=True)
        return [[constant(shift), *monomial[1:-1], ADD_WORD] for shift, monomial in shifts if 0 < abs(shift) < np.inf]


def _distinct(terms: list[Term]) -> list[Term]:
    """Returns the first of each set of terms that differ only in their constants."""
    first: dict[Equation, Term] = {}
    for term in terms:
        first.setdefault(shape_of((term,)), term)
    return list(first.values())


def _values(terms: list[Term], evidence: TermEvidence) -> np.ndarray:
    """A term that is undefined or huge on some row becomes 0, which no regression takes."""
    values = values_of(terms, evidence.variables)
    return np.where((np.abs(values) < 1e100).all(axis=1)[:, None], values, 0.0)


def _subsets(
    gram: np.ndarray, costs: np.ndarray, used: Iterable[int], evidence: TermEvidence, count: int
) -> list[Subset]:
    """Returns the best subsets of the columns that are used."""
    columns = np.array(list(used))
    kept = np.append(0, columns + 1)
    subsets = best_subsets(gram[np.ix_(kept, kept)], costs[columns], evidence.observations, _WIDTH, count)
    return [subset._replace(columns=columns[subset.columns].tolist()) for subset in subsets]
