"""The errors of first populations by the size of their trees, compared class by class."""

import json

import numpy as np

from analysis.checks.support.assumptions import require_trees
from analysis.checks.support.samples import RunSample
from sgp.errors import InputError
from sgp.trees.settings import BY_SIZE

_CUTS = [0.1, 0.3, 0.5, 0.7, 0.9]
_FEW_ERRORS = 17
ErrorsBySize = dict[int, np.ndarray]


def errors_by_size(samples: list[RunSample], column: str = "error") -> dict[str, ErrorsBySize]:
    """Returns first trees' errors, or another column, by rising size, for each problem and set of symbols."""
    spaces: dict[str, list[RunSample]] = {}
    for sample in samples:
        require_trees(sample)
        engine = sample.config["engine"]
        if engine["initialisation"] not in BY_SIZE or engine["initial_programs"]:
            raise InputError("this check needs runs with engine.initialisation=uniform")
        key = [sample.config["problem"], *(engine[key] for key in ("functions", "constants", "random_constants"))]
        spaces.setdefault(json.dumps(key), []).append(sample)
    names = [members[0].settings["problem"] for members in spaces.values()]
    return {
        name if names.count(name) == 1 else f"{name} {place + 1}": _pooled(members, column)
        for place, (name, members) in enumerate(zip(names, spaces.values(), strict=True))
    }


def _pooled(samples: list[RunSample], column: str) -> ErrorsBySize:
    parts: dict[int, list[np.ndarray]] = {}
    for sample in samples:
        rows = sample["individuals"]
        for size, errors in rows[rows["generation"] == 0].groupby("size")[column]:
            parts.setdefault(int(size), []).append(errors.to_numpy())
    return {size: np.concatenate(parts[size]) for size in sorted(parts)}


def classes_of(*samples: np.ndarray) -> np.ndarray:
    """The greatest error of each class but the last: fixed quantiles of the pooled samples, or all of a few values."""
    pooled = np.concatenate(samples)
    if len(cuts := np.unique(pooled)) > _FEW_ERRORS:
        cuts = np.unique(np.quantile(pooled, _CUTS, method="lower"))
    return cuts[cuts < pooled.max()]


def counts_in(cuts: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Returns the number of errors in each class."""
    return np.bincount(np.searchsorted(cuts, errors), minlength=len(cuts) + 1)


def class_names(cuts: np.ndarray) -> list[str]:
    """A label for each class of error between these cuts."""
    cuts = np.array([float(f"{cut:.3g}") for cut in cuts])
    above, within = ["", *(f"{cut:.6g} < " for cut in cuts)], [*(f" ≤ {cut:.6g}" for cut in cuts), ""]
    return [f"{low}error{high}" for low, high in zip(above, within, strict=True)]
