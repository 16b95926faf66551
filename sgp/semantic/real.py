"""Geometric operators on real programs: SGXE, SGXM and SGMR (Moraglio, Krawiec and Johnson 2012)."""

import numpy as np

from sgp.core.context import IslandContext
from sgp.errors import InputError
from sgp.problems.supervised import SupervisedProblem
from sgp.programs.forest import Forest
from sgp.programs.leaves import constant_leaves
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.programs.words import is_constant
from sgp.randomness import uniforms
from sgp.semantic.operators import GeometricOperators
from sgp.semantic.settings import GeometricSettings
from sgp.semantic.templates import written


class RealOperators(GeometricOperators):
    """Crossover is a convex combination of the parents, and mutation adds a small random function."""

    def __init__(self, settings: GeometricSettings, problem: SupervisedProblem, island: IslandContext) -> None:
        if settings.block != "point" or settings.founders == "table":
            given = "founders=table" if settings.block == "point" else f"block={settings.block}"
            raise InputError(f"engine.{given} is for Boolean and classifier problems, not for real ones")
        super().__init__(settings, problem, island)

    def founders(self, count: int) -> Forest:
        return self._first_trees(count) if self._settings.founders == "trees" else constant_leaves(np.zeros(count))

    def crossed(self, first: Forest, second: Forest) -> Forest:
        if self._settings.variant == "euclidean":
            return written(REAL, "r*a + (1 - r)*b", a=first, b=second, r=constant_leaves(self._shares(len(first))))
        return written(REAL, "logistic(r)*a + (1 - logistic(r))*b", a=first, b=second, r=self._random_trees(len(first)))

    def mutated(self, programs: Forest) -> Forest:
        return self.shifted(programs, self.changes(len(programs)))

    def changes(self, count: int) -> Forest:
        """Returns what so many mutations add, which does not depend on the parent."""
        text = "s*(logistic(p) - logistic(q))" if self._settings.variant == "bounded" else "s*(p - q)"
        steps = constant_leaves(self._steps(count))
        return written(REAL, text, s=steps, p=self._random_trees(count), q=self._random_trees(count))

    @staticmethod
    def shifted(programs: Forest, changes: Forest) -> Forest:
        return written(REAL, "a + change", a=programs, change=changes)

    def _shares(self, count: int) -> np.ndarray:
        return uniforms(self._rng, count)

    def _steps(self, count: int) -> np.ndarray:
        return self._settings.step * (self._shares(count) if self._settings.random_step else np.ones(count))


class PolynomialOperators(RealOperators):
    """Acts on coefficients, so that each child is born simplified: c0 + x*(c1 + x*(c2 + ...))."""

    points_at_parents = False

    def __init__(self, settings: GeometricSettings, problem: SupervisedProblem, island: IslandContext) -> None:
        if len(problem.input_names) != 1:
            raise InputError(f"engine.variant=polynomial needs a problem of one input, not {len(problem.input_names)}")
        super().__init__(settings, problem, island)
        self.degree, self.form = settings.degree, f"polynomials of degree {settings.degree}"
        self._horner = parse("0 + x*(" * settings.degree + "0" + ")" * settings.degree, REAL, ["x"])
        self._places = np.flatnonzero(is_constant(self._horner))

    def founders(self, count: int) -> Forest:
        is_random = self._settings.founders == "trees"
        return self.polynomials(self._random(count) if is_random else np.zeros((count, len(self._places))))

    def crossed(self, first: Forest, second: Forest) -> Forest:
        shares = self._shares(len(first))[:, None]
        return self.polynomials(shares * self.coefficients(first) + (1 - shares) * self.coefficients(second))

    def mutated(self, programs: Forest) -> Forest:
        return self.polynomials(self.coefficients(programs) + self.coefficient_changes(len(programs)))

    def coefficient_changes(self, count: int) -> np.ndarray:
        return self._steps(count)[:, None] * (self._random(count) - self._random(count))

    def coefficients(self, polynomials: Forest) -> np.ndarray:
        """Returns a row for each polynomial, with the constant term first."""
        return polynomials.words[polynomials.starts[:, None] + self._places].view(np.float64)

    def polynomials(self, coefficients: np.ndarray) -> Forest:
        words = np.empty((len(coefficients), len(self._horner)), np.int64)
        words[:] = self._horner
        words[:, self._places] = coefficients.view(np.int64)
        starts = np.arange(0, words.size, len(self._horner))
        return Forest(words.reshape(-1), starts, starts + len(self._horner))

    def _random(self, count: int) -> np.ndarray:
        return 2 * self._shares(count * len(self._places)).reshape(count, len(self._places)) - 1


def real_operators(settings: GeometricSettings, problem: SupervisedProblem, island: IslandContext) -> RealOperators:
    """Returns the operators of engine.variant."""
    return (PolynomialOperators if settings.variant == "polynomial" else RealOperators)(settings, problem, island)
