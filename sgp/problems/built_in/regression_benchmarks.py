"""The literature's regression benchmarks: formula problems with their own defaults, and no linear scaling."""

from math import pi
from typing import Any

from pydantic import create_model
from pydantic.fields import FieldInfo

from sgp.problems.built_in.formula import Formula
from sgp.problems.registry import PROBLEMS

_ARITHMETIC = ["add", "sub", "mul", "pdiv"]
_KOZA_FUNCTIONS = [*_ARITHMETIC, "sin", "cos", "exp", "plog"]


def _benchmark(summary: str, engine: dict[str, Any], **defaults: Any) -> type[Formula]:
    """Returns a formula problem with these defaults for its own settings, and `engine` as those for the engine."""

    class Benchmark(Formula):
        def engine_defaults(self) -> dict[str, Any]:
            return engine

    fields: dict[str, Any] = {
        key: (
            Formula.model_fields[key].annotation,
            FieldInfo.merge_field_infos(Formula.model_fields[key], default=value),
        )
        for key, value in {"scaling": False, **defaults}.items()
    }
    return create_model("Benchmark", __base__=Benchmark, __doc__=summary, **fields)


def _koza(formula: str, rows: int, engine: dict[str, Any]) -> type[Formula]:
    return _benchmark(f"{formula} (Koza).", engine, formula=formula, rows=rows, error="sae", tolerance=0.01)


def _pawlak(formula: str, low: float, high: float) -> type[Formula]:
    has_one_input = "y" not in formula
    return _benchmark(
        f"{formula} on [{low:g}, {high:g}] (Pawlak, Wieloch and Krawiec).",
        {"functions": _KOZA_FUNCTIONS, "constants": [1.0] * has_one_input},
        formula=formula,
        range=(low, high),
        sampling="grid",
        rows=20 if has_one_input else 100,
        error="sae",
        tolerance=1.11e-15,
    )


def _straight_line(formula: str, low: float, high: float, extra: list[str], success: float) -> type[Formula]:
    summary = f"{formula} on [{low:.3g}, {high:.3g}] (de la Cruz, Martín, Ortega, Montaña and Alonso)."
    defaults = {"formula": formula, "range": (low, high), "rows": 30, "error": "mse", "success_error": success}
    return _benchmark(summary, {"functions": [*_ARITHMETIC, *extra], "constants": [0, 1, 2]}, **defaults)


_BENCHMARKS = {
    "quartic": _koza("x**4 + x**3 + x**2 + x", 20, {"functions": _KOZA_FUNCTIONS}),
    "sextic": _koza("x**6 - 2*x**4 + x**2", 50, {"functions": _ARITHMETIC, "random_constants": [-1, 1]}),
    "f03": _pawlak("x**5 + x**4 + x**3 + x**2 + x", -1.0, 1.0),
    "f04": _pawlak("x**6 + x**5 + x**4 + x**3 + x**2 + x", -1.0, 1.0),
    "f05": _pawlak("sin(x**2)*cos(x) - 1", -1.0, 1.0),
    "f06": _pawlak("sin(x) + sin(x + x**2)", -1.0, 1.0),
    "f07": _pawlak("log(x + 1) + log(x**2 + 1)", 0.0, 2.0),
    "f08": _pawlak("sqrt(x)", 0.0, 4.0),
    "f09": _pawlak("sin(x) + sin(y**2)", 0.01, 0.99),
    "f10": _pawlak("2*sin(x)*cos(y)", 0.01, 0.99),
    "f11": _pawlak("x**y", 0.01, 0.99),
    "f12": _pawlak("x**4 - x**3 + y**2/2 - y", 0.01, 0.99),
    "slp_f1": _straight_line("x**4 + x**3 + x**2 + x", -5.0, 5.0, ["sqrt1"], 3.716070e-07),
    "slp_f2": _straight_line("exp(-sin(3*x) + 2*x)", -pi / 2, pi / 2, ["sqrt1", "sin", "cos", "exp"], 7.623910e-01),
    "slp_f3": _straight_line("2.718*x**2 + 3.1416*x", -pi, pi, ["sin", "cos"], 5.265160e-01),
    "slp_f4": _straight_line("min(2/x, sin(x) + 1)", 0.0, 15.0, ["sin", "cos"], 1.425200e-02),
    "friedman1": _benchmark(
        "Friedman's first function: ten inputs, of which five matter.",
        {"functions": _KOZA_FUNCTIONS, "random_constants": [-1, 1], "max_size": 50},
        formula="10*sin(pi*x1*x2) + 20*(x3 - 0.5)**2 + 10*x4 + 5*x5",
        inputs=[f"x{number}" for number in range(1, 11)],
        range=(0.0, 1.0),
        rows=1000,
        test_rows=1000,
    ),
}
for _name, _settings in _BENCHMARKS.items():
    PROBLEMS.register(_name)(_settings)
