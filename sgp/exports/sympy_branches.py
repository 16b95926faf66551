"""Choices that SymPy leaves as they are. Exported scripts hold a copy of all that follows."""

import numpy
import sympy


class if_zero(sympy.Function):
    """if_zero(test, a, b) is a where the test is 0, else b. `rewrite(sympy.Piecewise)` spells it out."""

    is_extended_real = True
    holds = staticmethod(lambda test: sympy.Eq(test, 0))
    _imp_ = staticmethod(lambda test, a, b: numpy.where(test == 0, a, b))  # for lambdify

    @classmethod
    def eval(cls, test: sympy.Expr, a: sympy.Expr, b: sympy.Expr) -> sympy.Expr | None:
        return (a if cls.holds(test.evalf()) else b) if test.is_number and test.is_extended_real else None

    def _eval_evalf(self, precision: int) -> None:
        """Has no value until its test has one."""

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        test, a, b = self.args
        return self.func(test, a.diff(symbol), b.diff(symbol))

    def _eval_rewrite_as_Piecewise(self, test: sympy.Expr, a: sympy.Expr, b: sympy.Expr, **hints: object) -> sympy.Expr:
        return sympy.Piecewise((a, self.holds(test)), (b, True))


class if_positive(if_zero):
    """if_positive(test, a, b) is a where the test is above 0, else b."""

    holds = staticmethod(lambda test: test > 0)
    _imp_ = staticmethod(lambda test, a, b: numpy.where(test > 0, a, b))
