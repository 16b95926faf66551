"""Splices runs of words."""

import numpy as np

from sgp.core.jit import kernel
from sgp.programs.forest import Forest, copy_words


def spliced(parents: Forest, cuts: np.ndarray, grafts: Forest) -> Forest:
    """Each parent with a graft in place of the words cuts[0] to cuts[1], counted from its start."""
    return Forest(
        *_spliced(parents.words, parents.starts, parents.ends, cuts, grafts.words, grafts.starts, grafts.ends)
    )


@kernel
def _spliced(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    cuts: np.ndarray,
    grafts: np.ndarray,
    graft_starts: np.ndarray,
    graft_ends: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    new_starts, new_ends, used = np.empty_like(starts), np.empty_like(starts), 0
    for at in range(len(starts)):
        new_starts[at] = used
        used += ends[at] - starts[at] - cuts[1, at] + cuts[0, at] + graft_ends[at] - graft_starts[at]
        new_ends[at] = used
    children = np.empty(used, np.int64)
    for at in range(len(starts)):
        used = copy_words(children, new_starts[at], words, starts[at], starts[at] + cuts[0, at])
        used = copy_words(children, used, grafts, graft_starts[at], graft_ends[at])
        copy_words(children, used, words, starts[at] + cuts[1, at], ends[at])
    return children, new_starts, new_ends
