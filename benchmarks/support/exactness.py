"""Whether a formula is the true one, by the criterion of SRBench (La Cava and others 2021).

With constants rounded, SymPy must find its difference from the truth, or its ratio to it, constant. The formula is
rounded as it is written. The truth may be rounded in several ways, since how a suite writes it is arbitrary.
"""

import signal
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import product
from typing import Any, Literal

import numpy as np
import sympy

Verdict = Literal["exact", "unproved", "wrong"]  # unproved: equal at every point, but SymPy does not show it in time
Rounding = Callable[[float], str]
Points = Mapping[str, np.ndarray]  # each input's values

_SECONDS = 5
_TOLERANCE = 1e-9
_FUNCTIONS = {  # those that SymPy knows by another name. As in SRBench, a protected division is a division.
    "square": lambda a: a**2,
    "neg": lambda a: -a,
    "pdiv": lambda a, b: a / b,
    "aq": lambda a, b: a / sympy.sqrt(1 + b**2),
    "psqrt": lambda a: sympy.sqrt(abs(a)),
    "plog": lambda a: sympy.log(abs(a)),
    "arcsin": sympy.asin,
    "arccos": sympy.acos,
    "arctan": sympy.atan,
}


def to_decimals(value: float) -> str:
    """SRBench's rounding, which takes small constants to 0."""
    return f"{value:.3f}"


def to_significant_digits(value: float) -> str:
    """The rounding for laws whose constants can be tiny."""
    return f"{value:.3g}"


def judge(
    found: str, truth: str, points: Points, rounding: Rounding = to_decimals, up_to_constant: bool = True
) -> Verdict:
    """Compares two formulas, as sgp or SymPy writes them, over inputs of which `points` is a sample.

    An input that is positive at every point is taken to be positive. Without `up_to_constant`, the difference must
    be 0. Only formulas that agree at the points go to SymPy's simplifier, which is slow.
    """
    verdict: Verdict = "wrong"
    symbols = _symbols(points)
    formula, law = (parsed(text, symbols) for text in (found, truth))
    if formula.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
        return verdict
    candidates = _evaluated(_roundings(formula, rounding), points)
    references = _evaluated([*_roundings(law, rounding), _rounded(sympy.expand_mul(law), rounding)], points)
    rests = []
    for (candidate, values), (reference, wanted) in product(candidates.items(), references.items()):
        if law.free_symbols and not reference.free_symbols:  # rounding has left nothing of the truth
            continue
        with np.errstate(all="ignore"):
            difference, ratio = values - wanted, values / wanted
            if up_to_constant and ratio.std() < _TOLERANCE * abs(ratio.mean()):
                rests.append(candidate / reference)
            if (difference.std() if up_to_constant else abs(difference).max()) <= _TOLERANCE * abs(wanted).mean():
                rests.append(candidate - reference)
    with suppress(TimeoutError), _time_limit(_SECONDS):
        for simplify, rest in product((sympy.S, sympy.expand, sympy.simplify, _cancelled), rests):
            verdict = "unproved"
            if not simplify(rest).free_symbols:
                return "exact"
    return verdict


def values_of(formula: str, points: Points) -> np.ndarray:
    """A formula's value at each point, by SymPy and NumPy."""
    return _values(parsed(formula, _symbols(points)), points)


def _symbols(points: Points) -> dict[str, Any]:
    return {
        name: sympy.Symbol(name, positive=True) if values.min() > 0 else sympy.Symbol(name, real=True)
        for name, values in points.items()
    }


def parsed(text: str, symbols: dict[str, Any]) -> Any:
    """A formula as a SymPy expression over these symbols."""
    return sympy.sympify(text, _FUNCTIONS | symbols)


def _values(expression: Any, points: Points) -> np.ndarray:
    columns = list(points.values())
    if expression.has(sympy.zoo, sympy.nan, sympy.I):
        return np.full(len(columns[0]), np.nan)
    with np.errstate(all="ignore"):
        values = sympy.lambdify(list(_symbols(points).values()), sympy.nfloat(expression), "numpy")(*columns)
    return np.broadcast_to(values, len(columns[0])).astype(float)


def _evaluated(expressions: Iterable[Any], points: Points) -> dict[Any, np.ndarray]:
    return {expression: _values(expression, points) for expression in dict.fromkeys(expressions)}


def _roundings(expression: Any, rounding: Rounding) -> list[Any]:
    """With constants such as pi and 1/3 left exact, and with those rounded too."""
    decimals = {number: _rounded(number, rounding) for number in expression.atoms(sympy.Float)}
    return [expression.xreplace(decimals), _rounded(expression, rounding)]


def _rounded(expression: Any, rounding: Rounding) -> Any:
    """Rounds each constant part as a whole, so that 1/(4 pi) is one number."""
    if expression.is_number:
        # Going by ten digits first keeps a fit's last bits from deciding a tie such as 0.0625.
        return sympy.Rational(rounding(float(f"{float(expression):.10g}"))) if expression.is_real else sympy.nan
    parts = expression.args
    if expression.is_Add or expression.is_Mul:
        constant = expression.func(*(part for part in parts if part.is_number))
        parts = [constant, *(part for part in parts if not part.is_number)]
    return expression.func(*(_rounded(part, rounding) for part in parts)) if parts else expression


def _cancelled(expression: Any) -> Any:
    return sympy.cancel(sympy.expand_log(sympy.factor(expression, deep=True)))


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Raises TimeoutError after so much CPU time, so that a busy machine gives the same verdicts."""

    def stop(*_: object) -> None:
        raise TimeoutError

    earlier = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.1)  # again and again, in case SymPy swallows it
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)
