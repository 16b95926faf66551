"""An operator proposes edits, and `splice` carries them out. So the limits hold under every operator."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.programs.forest import Forest, copy_words, depth_of, longest
from sgp.programs.words import arity_of
from sgp.randomness import Stream, below, uniform

UNIFORM_POINTS = -1.0  # in place of the probability of picking a function
CUT_START, CUT_END, GRAFT_START, GRAFT_END = range(4)
_UNLIMITED = 1 << 62


class Edits(NamedTuple):
    """Child i is its parent with words[cut start:cut end] replaced by grafts[graft start:graft end]."""

    spans: np.ndarray  # int64[children, 4]
    grafts: np.ndarray
    first_changes: np.ndarray | None = None  # the change in size that each child first proposed, if there were retries


class Limits(NamedTuple):
    """The most nodes in a tree, and its greatest depth."""

    size: int
    depth: int


def splice(parents: Forest, edits: Edits, limits: Limits) -> tuple[Forest, int]:
    """Returns the children, and how many broke the size limit. A child that breaks a limit is a copy of its parent."""
    *children, oversize = splice_kernel(parents.words, parents.starts, parents.ends, edits.spans, edits.grafts, *limits)
    return Forest(*children), oversize


def spliced(parents: Forest, cuts: np.ndarray, grafts: Forest) -> Forest:
    """Returns each parent with a graft in place of its words cuts[0] to cuts[1], counted from its start.

    No limit applies, so these may be any runs of words, such as codons.
    """
    spans = np.empty((len(parents), 4), np.int64)
    spans.T[:GRAFT_START], spans.T[GRAFT_START], spans.T[GRAFT_END] = cuts + parents.starts, grafts.starts, grafts.ends
    words, starts, ends, used, _ = splice_kernel(
        parents.words, parents.starts, parents.ends, spans, grafts.words, _UNLIMITED, _UNLIMITED
    )
    return Forest(words, starts, ends, used)


@helper
def pick_node(words: np.ndarray, start: int, end: int, function_probability: float, rng: Stream) -> int:
    """Draws a node of the tree in words[start:end], which is a function with that probability if it has any."""
    node = start + below(rng, end - start)
    if function_probability != UNIFORM_POINTS and end - start > 1:
        wants_function = uniform(rng) < function_probability
        while (arity_of(words[uint64(node)]) > 0) != wants_function:
            node = start + below(rng, end - start)
    return node


@helper
def set_span(spans: np.ndarray, child: int, cut_start: int, cut_end: int, graft_start: int, graft_end: int) -> None:
    """Records which words a child loses, and which it gets in their place."""
    spans[child, CUT_START], spans[child, CUT_END] = cut_start, cut_end
    spans[child, GRAFT_START], spans[child, GRAFT_END] = graft_start, graft_end


@helper
def size_change(spans: np.ndarray, child: int) -> int:
    """The nodes that its edit would add to a child, or with a minus sign take from it."""
    return spans[child, GRAFT_END] - spans[child, GRAFT_START] - spans[child, CUT_END] + spans[child, CUT_START]


@kernel
def no_edits(starts: np.ndarray) -> np.ndarray:
    """Returns the spans that leave the trees that start here as they are."""
    spans = np.empty((len(starts), 4), np.int64)
    for child in range(len(starts)):
        set_span(spans, child, starts[child], starts[child], 0, 0)
    return spans


@kernel
def splice_kernel(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    spans: np.ndarray,
    grafts: np.ndarray,
    max_size: int,
    max_depth: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int, int]:
    """Returns the children's words, starts and ends, the words in use, and how many broke the size limit."""
    count = len(starts)
    sizes, room = np.empty(count, np.int64), 0
    for child in range(count):
        sizes[child] = ends[child] - starts[child] + size_change(spans, child)
        room += max(min(sizes[child], max_size), ends[child] - starts[child])
    children = np.empty(room + room // 2, np.int64)  # the spare third takes mutants and migrants
    child_starts, child_ends = np.empty(count, np.int64), np.empty(count, np.int64)
    stack = np.empty(longest(starts, ends) + longest(spans[:, GRAFT_START], spans[:, GRAFT_END]) + 3, np.int64)
    used = oversize = 0
    for child in range(count):
        child_starts[child] = used
        fits = sizes[child] <= max_size
        oversize += not fits
        if fits:
            end = copy_words(children, used, words, starts[child], spans[child, CUT_START])
            end = copy_words(children, end, grafts, spans[child, GRAFT_START], spans[child, GRAFT_END])
            end = copy_words(children, end, words, spans[child, CUT_END], ends[child])
            graft = used + spans[child, CUT_START] - starts[child]
            graft_end = graft + spans[child, GRAFT_END] - spans[child, GRAFT_START]
            fits = _is_shallow(children, graft, graft_end, end, max_depth, stack)
        used = child_ends[child] = end if fits else copy_words(children, used, words, starts[child], ends[child])
    return children, child_starts, child_ends, used, oversize


@helper
def _is_shallow(words: np.ndarray, graft: int, graft_end: int, end: int, max_depth: int, stack: np.ndarray) -> bool:
    """Whether a child keeps the depth limit. Its parent did, so only the graft can break it."""
    if end - graft - 1 <= max_depth or graft_end - graft <= 1:
        return True
    ancestors = above = 0  # `above` counts the finished subtrees that lie on top of the graft's on the stack
    for node in range(graft_end, end):
        above += 1 - arity_of(words[uint64(node)])
        ancestors += above <= 0
        above = max(above, 0)
    return ancestors + graft_end - graft - 1 <= max_depth or (
        ancestors + depth_of(words, graft, graft_end, stack) <= max_depth
    )
