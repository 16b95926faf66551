"""What problem.precision=float32 cannot be used with."""

from typing import Any

import numpy as np

from sgp.errors import InputError
from sgp.tables.dataset import Dataset

# These compute programs' values by themselves. Every other engine leaves that to the problem.
_ENGINES_IN_FLOAT64 = ("gsgp", "sshc", "pado")
_SETTINGS_IN_FLOAT64 = ("fit_steps", "bounded", "intron_deletion")
_LARGEST = float(np.finfo(np.float32).max)


def refusal(part: str, remedy: str = "") -> InputError:
    """Returns the error for a part that cannot compute in float32."""
    return InputError(f"{part} needs problem.precision=float64{remedy and f'; for float32, use {remedy}'}")


def check_engine(engine: Any) -> None:
    """Refuses engine settings that cannot compute in float32."""
    if engine.name in _ENGINES_IN_FLOAT64:
        raise refusal(f"engine={engine.name}", "engine=tree")
    for key in _SETTINGS_IN_FLOAT64:
        if getattr(engine, key, None):
            if engine.preset == "fitted":
                raise refusal("the fitted search", "engine.preset=plain")
            raise refusal(f"engine.{key}")


def check_data(data: Dataset) -> None:
    """Refuses data that float32 cannot serve: classes, and inputs beyond its range."""
    if data.labels is not None:
        raise refusal(f"classifying {data.target_name!r}")
    for inputs in (data.train_inputs, data.test_inputs):
        is_too_large = np.maximum(inputs.max(axis=1, initial=0), -inputs.min(axis=1, initial=0)) > _LARGEST
        if is_too_large.any():
            raise refusal(f"the input {data.input_names[is_too_large.argmax()]!r}, with values beyond {_LARGEST:.2g},")
