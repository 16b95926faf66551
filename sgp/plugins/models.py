"""What a saved model notes about users' functions, so that it never predicts with a function that has changed."""

import numpy as np

from sgp.errors import InputError
from sgp.plugins.code import asking
from sgp.programs.model import Model
from sgp.programs.primitives import primitive, primitive_at
from sgp.programs.words import arity_of


def fingerprints(words: np.ndarray) -> dict[str, list[str]]:
    used = map(primitive_at, np.unique(words[arity_of(words) > 0]).tolist())
    return {
        function.name: function.plugin.fingerprint for function in sorted(used, key=lambda f: f.name) if function.plugin
    }


def check_fingerprints(saved: dict[str, list[str]]) -> None:
    """Either the code is the same, or the function that it defines is."""
    for path, known in saved.items():
        if not set(known) & set(primitive("real", path).plugin.fingerprint):
            raise InputError(f"{path} has changed since this model was made; restore its code to use the model")


def unpickled(text: str) -> Model:
    """Whoever loads a pickle has already agreed to run the code that it names."""
    with asking():
        return Model.from_json(text)
