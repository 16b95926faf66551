"""Functions with cases that SymPy leaves whole. Exported scripts hold a copy of all that follows."""

import sympy


class Cases(sympy.Function):
    """Nested Piecewise expressions take SymPy exponential time. `rewrite(sympy.Piecewise)` gives them all the same."""

    definition: sympy.Lambda
    is_extended_real = True

    @classmethod
    def eval(cls, *arguments: sympy.Expr) -> sympy.Expr | None:
        if any(argument.is_number for argument in arguments):
            value = cls.definition(*arguments)
            return None if value.has(sympy.Piecewise) else value
        return None

    def fdiff(self, place: int = 1) -> sympy.Expr:
        variables, body = self.definition.args
        return sympy.Lambda(variables, body.diff(variables[place - 1]))(*self.args)

    def _eval_rewrite_as_Piecewise(self, *arguments: sympy.Expr, **hints: object) -> sympy.Expr:
        return self.definition(*arguments)


def cases(name: str, variables: tuple[sympy.Symbol, ...], body: sympy.Expr) -> type[Cases]:
    for_lambdify = staticmethod(sympy.lambdify(variables, body, "numpy"))
    return type(name, (Cases,), {"definition": sympy.Lambda(variables, body), "_imp_": for_lambdify})
