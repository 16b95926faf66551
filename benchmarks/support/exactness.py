"""Whether a formula is the true one: after SRBench's rounding, their difference or ratio simplifies to a constant."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import sympy

from benchmarks.support.feynman import Law
from sgp.errors import InputError
from sgp.programs.exports.sympy_cases import Cases
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL

DECIMALS = 3
SECONDS = 5
_POINTS = 100
_NEARLY, _EXACTLY = 0.05, 1e-9  # of the spread of a difference or a ratio, before and after rounding


def is_exact(formula: str, law: Law) -> bool | None:
    """Whether the formula is the law, or None if SymPy ran out of time."""
    points = law.sample(seed=2**31, noise=0)[:_POINTS, :-1]
    found, truth = (Model(REAL, parse(text, REAL, law.names), law.names, "target") for text in (formula, law.text))
    if not _agreements(found.predict(points), truth.predict(points), _NEARLY):
        return False
    judge = _Judge(law.names, points)
    with suppress(TimeoutError, InputError), _time_limit(SECONDS):
        return judge.are_same(judge.plain(found), judge.plain(truth))
    return None


def _agreements(found: np.ndarray, truth: np.ndarray, tolerance: float) -> list[str]:
    with np.errstate(all="ignore"):
        ratio = found / truth
        tests = {"ratio": ratio.std() / abs(ratio.mean()), "difference": (found - truth).std() / truth.std()}
    return [name for name, spread in tests.items() if spread < tolerance]


class _Judge:
    def __init__(self, names: list[str], points: np.ndarray) -> None:
        self._symbols, self._points = [sympy.Symbol(name, positive=True) for name in names], points

    def plain(self, model: Model) -> Any:
        """Without the protections and absolute values that make no difference within the formula's ranges."""
        positive = {sympy.Symbol(symbol.name, real=True): symbol for symbol in self._symbols}
        expression = model.to_sympy().xreplace(positive)
        return expression.replace(lambda part: isinstance(part, sympy.Abs | sympy.Piecewise | Cases), self._branch)

    def are_same(self, found: Any, truth: Any) -> bool:
        """Constants are rounded as they stand, and again once products are multiplied out."""
        for rearranged in (sympy.S, sympy.expand):
            candidate = _rounded(rearranged(found))
            for reference in (_rounded(truth), _rounded(rearranged(truth))):
                for test in _agreements(self._values(candidate), self._values(reference), _EXACTLY):
                    rest = candidate / reference if test == "ratio" else candidate - reference
                    if any(not tidy(rest).free_symbols for tidy in (sympy.S, _cancelled, sympy.simplify)):
                        return True
        return False

    def _branch(self, part: Any) -> Any:
        if isinstance(part, sympy.Abs):
            branches = [part.args[0], -part.args[0]]
        elif isinstance(part, Cases):
            variables, body = part.definition.args
            bodies = (sympy.Lambda(variables, branch)(*part.args) for branch, _ in body.args)
            branches = [
                branch.replace(sympy.Abs, lambda inner: self._branch(sympy.Abs(inner, evaluate=False)))
                for branch in bodies
            ]
        else:
            branches = [branch for branch, _ in part.args]
        values = self._values(part)
        return next((branch for branch in branches if np.allclose(self._values(branch), values, 1e-12, 0)), part)

    def _values(self, expression: Any) -> np.ndarray:
        if expression.has(sympy.zoo, sympy.nan):
            return np.full(len(self._points), np.nan)
        with np.errstate(all="ignore"):
            values = sympy.lambdify(self._symbols, expression, "numpy")(*self._points.T)
        return np.broadcast_to(values, len(self._points))


def _cancelled(expression: Any) -> Any:
    return sympy.cancel(sympy.expand_log(sympy.powdenest(sympy.factor(expression, deep=True)), force=True))


def _rounded(expression: Any) -> Any:
    """A phase that rounds to quarter turns is taken for them, since Operon often writes a sine as a shifted cosine."""

    def with_exact_phase(wave: Any) -> Any:
        phase, rest = wave.args[0].as_coeff_Add()
        exact = round(2 * float(phase) / np.pi) * sympy.pi / 2
        return wave.func(rest + exact) if round(float(phase - exact), DECIMALS) == 0 else wave

    expression = expression.replace(lambda part: isinstance(part, sympy.sin | sympy.cos), with_exact_phase)
    return expression.xreplace(
        {value: sympy.Rational(f"{float(value):.{DECIMALS}f}") for value in expression.atoms(sympy.Float)}
    )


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
