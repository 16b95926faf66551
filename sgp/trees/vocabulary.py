"""Whether a program from elsewhere keeps to an island's functions. Any constant may come in."""

import numpy as np

from sgp.programs.primitives import primitive_at
from sgp.programs.words import arity_of
from sgp.trees.alphabet import FIRST, Alphabet


def missing_function(symbols: Alphabet, words: np.ndarray) -> str | None:
    """Returns the reason to refuse these words, if they use a function that is not among the symbols."""
    lacking = set(words[arity_of(words) > 0].tolist()) - set(symbols[FIRST:].tolist())
    return f"{min(primitive_at(word).name for word in lacking)} is not in engine.functions" if lacking else None
