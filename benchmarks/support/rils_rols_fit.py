"""RILS-ROLS (Kartelj and Djukanović 2023) as its users run it, with its defaults and a limit on time alone."""

import io
import multiprocessing
from contextlib import redirect_stdout

import sympy
from rils_rols.rils_rols import RILSROLSRegressor

from benchmarks.support import exactness
from benchmarks.support.clocks import stopwatch
from benchmarks.support.fits import Fit
from benchmarks.support.law_suites import Sample


def fit(train: Sample, test: Sample, seconds: float, seed: int) -> Fit:
    """Each fit has a process of its own, since one that gives up on SymPy leaves it running in a thread."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(_fit, (train, test, seconds, seed))


def _fit(train: Sample, test: Sample, seconds: float, seed: int) -> Fit:
    with redirect_stdout(io.StringIO()):  # it prints its settings
        regressor = RILSROLSRegressor(max_fit_calls=2**31 - 1, max_time=round(seconds), random_state=seed)
    with stopwatch() as elapsed:
        regressor.fit(train.matrix(), train.target)
    names = {sympy.Symbol(f"x{place}"): sympy.Symbol(name) for place, name in enumerate(train.inputs)}
    formula = sympy.sympify(regressor.model_string()).xreplace(names)
    size = sum(1 for _ in sympy.preorder_traversal(formula))
    return Fit(exactness.values_of(str(formula), test.inputs), str(formula), size, size, elapsed.wall, elapsed.cpu)
