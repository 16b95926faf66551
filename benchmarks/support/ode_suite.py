"""ODEBench (d'Ascoli and others 2024): its systems, their trajectories, and the verdicts on a method's equations."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import sympy
from scipy.integrate import solve_ivp

from benchmarks.support.exactness import judge, parsed, to_decimals, to_significant_digits
from benchmarks.support.trials import Row

_ROWS = 512
_CLOSE = 0.05  # how far a constant may be off in an equation that has the right terms
_MOST_CALLS = 200_000  # of the rates in one integration, after which it has failed


@dataclass(frozen=True, eq=False)
class OdeSystem:
    name: str
    rates: list[str]
    starts: list[list[float]]  # for training, and for testing
    until: float
    role: str

    @property
    def states(self) -> list[str]:
        return [f"x_{index}" for index in range(len(self.rates))]

    @property
    def times(self) -> np.ndarray:
        return np.linspace(0, self.until, _ROWS)

    @cached_property
    def truths(self) -> list[np.ndarray]:
        """The trajectory from each start."""
        return [self.trajectory(self.rates, start) for start in self.starts]

    @cached_property
    def term_counts(self) -> list[int]:
        return [len(sympy.Add.make_args(_multiplied_out(self._parsed(rate)))) for rate in self.rates]

    def observed(self, noise: float, seed: int) -> np.ndarray:
        """The training trajectory as [times, states], with noise that is a share of each value."""
        states = self.truths[0]
        return states * (1 + noise * np.random.default_rng([seed, *self.name.encode()]).normal(size=states.shape))

    def trajectory(self, rates: list[str], start: list[float]) -> np.ndarray:
        """Integrates with SciPy, whichever method found the rates. It is NaN if that fails."""
        symbols = sympy.symbols(self.states)
        function, calls = sympy.lambdify([symbols], list(map(self._parsed, rates)), "numpy"), 0

        def slopes(_: float, states: np.ndarray) -> np.ndarray:
            nonlocal calls
            values, calls = np.array(function(states), float), calls + 1
            if calls > _MOST_CALLS or not np.isfinite(values).all():
                raise FloatingPointError
            return values

        failed = np.full((_ROWS, len(start)), np.nan)
        try:
            with np.errstate(all="ignore"):
                solved = solve_ivp(slopes, (0, self.until), start, "LSODA", self.times, rtol=1e-12, atol=1e-14)
        except FloatingPointError:
            return failed
        return solved.y.T if solved.success else failed

    def verdicts(self, found: list[str]) -> Row:
        """Whether all rates are exact, or have the right terms, and the variance-weighted R² of the test trajectory."""
        points, truth = self.truths
        by_name = dict(zip(self.states, np.vstack([points[1::16], truth[1::16]]).T, strict=True))
        pairs = list(zip(found, self.rates, strict=True))

        def is_exact(rounding: Any) -> bool:
            return all(judge(own, law, by_name, rounding, up_to_constant=False) == "exact" for own, law in pairs)

        with np.errstate(all="ignore"):
            r2 = (
                1
                - np.square(self.trajectory(found, self.starts[1]) - truth).mean(axis=0).sum() / truth.var(axis=0).sum()
            )
        digits, decimals = is_exact(to_significant_digits), is_exact(to_decimals)
        has_terms = digits or all(_have_same_terms(self._parsed(own), self._parsed(law)) for own, law in pairs)
        return {
            "digits": digits,
            "decimals": decimals,
            "terms": has_terms,
            "r2": -np.inf if np.isnan(r2) else float(r2),
        }

    def _parsed(self, text: str) -> Any:
        return parsed(text, {name: sympy.Symbol(name) for name in self.states})


def read_systems(folder: Path) -> dict[str, OdeSystem]:
    lines = (folder / "odes.jsonl").read_text("utf-8").splitlines()
    return {system.name: system for system in (OdeSystem(**json.loads(line)) for line in lines)}


def _have_same_terms(found: Any, truth: Any) -> bool:
    """Whether the two, multiplied out, differ only in constants that are close."""
    ours, theirs = (sorted(map(_form, sympy.Add.make_args(_multiplied_out(each)))) for each in (found, truth))
    if [shape for shape, _ in ours] != [shape for shape, _ in theirs]:
        return False
    return all(np.allclose(own, true, rtol=_CLOSE, atol=0) for (_, own), (_, true) in zip(ours, theirs, strict=True))


def _multiplied_out(expression: Any) -> Any:
    """Expands products of sums, but not divisors, whose leading coefficients become 1."""
    divisors = {}
    for power in expression.atoms(sympy.Pow):
        if power.base.is_Add and power.exp.is_negative and power.base.is_polynomial():
            leading = sympy.Poly(power.base).LC()
            divisors[power] = leading**power.exp, sympy.Dummy(), sympy.expand(power.base / leading) ** power.exp
    expanded = sympy.expand(expression.xreplace({power: scale * name for power, (scale, name, _) in divisors.items()}))
    return expanded.xreplace({name: monic for _, name, monic in divisors.values()})


def _form(term: Any) -> tuple[str, list[float]]:
    """A term's shape and its constants, with its coefficient among them even where that is 1."""
    coefficient, rest = (
        term.as_independent(*term.free_symbols, as_Add=False) if term.free_symbols else (term, sympy.S.One)
    )
    if rest.is_Atom:
        return str(rest), [float(coefficient)]
    if rest.is_Pow and rest.exp.is_Integer:
        shape, constants = _form(rest.base)
        return f"({shape})^{rest.exp}", [float(coefficient), *constants]
    parts = [_form(part) for part in rest.args]
    parts = sorted(parts) if rest.is_Add or rest.is_Mul else parts
    constants = [value for _, own in parts for value in own]
    return f"{rest.func.__name__}({', '.join(shape for shape, _ in parts)})", [float(coefficient), *constants]
