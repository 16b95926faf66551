"""Users' scores as errors, of which less is always better: a score of which more is better is negated."""

import math
from numbers import Real
from typing import Any

import numpy as np

from sgp.plugins.failures import bad_result

_LEAST_ERROR = -1e300  # in place of minus infinity, on which sums and differences of errors would fail


def as_error(path: str, score: Any, higher_is_better: bool) -> float:
    """Returns the score that the plug-in at `path` gave as an error. NaN becomes infinity, which ranks last."""
    if not (isinstance(score, float | Real | np.bool_) or (isinstance(score, np.ndarray) and score.ndim == 0)):
        raise bad_result(path, score, "one number")
    error = 0.0 - float(score) if higher_is_better else float(score)
    return math.inf if math.isnan(error) else max(error, _LEAST_ERROR)


def error_name(path: str, higher_is_better: bool) -> str:
    """Returns what reports call the error that this plug-in gives."""
    return f"{path}, a score of which higher is better" if higher_is_better else path


def first_to_reach(errors: np.ndarray, goal: float | None, higher_is_better: bool) -> int | None:
    """Returns the index of the first error that reaches the goal, which has the user's own sign; or None."""
    if goal is None or not (has_reached := errors <= (-goal if higher_is_better else goal)).any():
        return None
    return int(has_reached.argmax())
