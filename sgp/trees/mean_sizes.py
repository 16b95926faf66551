"""How large random trees will be, known without growing any."""

import numpy as np

from sgp.programs.words import arity_of
from sgp.trees.alphabet import FIRST, Alphabet


def mean_sizes(symbols: Alphabet, method: str, depths: np.ndarray, max_size: int) -> np.ndarray:
    """The mean nodes in a tree of each depth, by the method full or grow. Near `max_size` it errs on the large side."""
    arities = arity_of(symbols[FIRST:])
    branching = float(np.mean(arities[arities > 0] if method == "full" else arities))
    with np.errstate(over="ignore"):
        sizes = depths + 1.0 if branching == 1 else (branching ** (depths + 1.0) - 1) / (branching - 1)
    return np.minimum(sizes, max_size)
