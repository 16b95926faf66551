"""The data that problem.precision=float32 cannot be used with."""

import numpy as np

from sgp.errors import InputError
from sgp.tables.dataset import Dataset

_LARGEST = float(np.finfo(np.float32).max)


def refusal(part: str) -> InputError:
    """Returns the error for a part that cannot compute in float32."""
    return InputError(f"{part} needs problem.precision=float64")


def check_data(data: Dataset) -> None:
    """Refuses data that float32 cannot serve: classes, and inputs beyond its range."""
    if data.labels is not None:
        raise refusal(f"classifying {data.target_name!r}")
    for inputs in (data.train_inputs, data.test_inputs):
        is_too_large = np.maximum(inputs.max(axis=1, initial=0), -inputs.min(axis=1, initial=0)) > _LARGEST
        if is_too_large.any():
            raise refusal(f"the input {data.input_names[is_too_large.argmax()]!r}, with values beyond {_LARGEST:.2g},")
