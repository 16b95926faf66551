"""What a saved model notes about users' functions, so that it never predicts with a function that has changed."""

import numpy as np

from sgp.errors import InputError
from sgp.plugins.code import asking
from sgp.programs.model import Model
from sgp.programs.primitives import primitive, primitive_at
from sgp.programs.words import arity_of

VALUES = "values "  # begins the digest of the values of a function that may read data


def fingerprints(words: np.ndarray) -> dict[str, list[str]]:
    used = map(primitive_at, np.unique(words[arity_of(words) > 0]).tolist())
    return {
        function.name: function.plugin.fingerprint for function in sorted(used, key=lambda f: f.name) if function.plugin
    }


def check_fingerprints(saved: dict[str, list[str]]) -> None:
    """Either the code is the same, or the function that it defines is; and its data has not changed its values."""
    for path, known in saved.items():
        now = primitive("real", path).plugin.fingerprint
        values = {part for part in [*known, *now] if part.startswith(VALUES)}
        if len(values) > 1 or not set(known) & set(now) - values:
            raise InputError(
                f"{path} has changed since this model was made; restore its code and data to use the model"
            )


def unpickled(text: str) -> Model:
    """Whoever loads a pickle has already agreed to run the code that it names."""
    with asking():
        return Model.from_json(text)
