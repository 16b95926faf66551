"""Deletion of semantic introns: the code between a subtree and one of its own subtrees that has the same outputs."""

import numpy as np

from sgp.core.jit import kernel
from sgp.problems.supervised import SupervisedProblem
from sgp.programs import bits
from sgp.programs.distinct_subtrees import DistinctSubtrees
from sgp.programs.forest import Forest, longest
from sgp.programs.value_types import value_type
from sgp.programs.words import arity_of
from sgp.selection.matrices import fingerprints, group_rows

_BATCH_NODES = 20_000
_TILE_VALUES = 1_000_000


def without_introns(trees: Forest, problem: SupervisedProblem) -> Forest:
    """Returns trees with the same outputs on the training cases, to the bit. On other inputs they may differ."""
    pruned = [Forest.of([])]
    for batch in trees.batches(_BATCH_NODES):
        packed = batch.compact()
        parts = DistinctSubtrees(packed)
        groups = _output_groups(parts, problem)[parts.part_at]
        pruned.append(Forest(*_pruned(packed.words, packed.starts, packed.ends, groups)))
    return Forest.joined(pruned)


def _output_groups(parts: DistinctSubtrees, problem: SupervisedProblem) -> np.ndarray:
    """Numbers the subtrees, equally where their outputs are equal. It takes a few rows at a time, so any table fits."""
    prints, step = np.zeros(len(parts), np.uint64), max(8, _TILE_VALUES // len(parts))
    is_packed = value_type(problem.domain).is_packed
    for first in range(0, problem.inputs.shape[1], step):
        outputs = parts.outputs(problem.inputs[:, first : first + step])
        if is_packed and (rows := problem.train_rows - 64 * first) < 64 * outputs.shape[1]:
            outputs.view(np.uint64)[:, -1] &= bits.packed(np.ones(rows)).view(np.uint64)[-1]
        prints = prints * np.uint64(0x9E3779B97F4A7C15) + fingerprints(outputs)
    return group_rows(prints.view(np.float64)[:, None]).of_row


@kernel
def _pruned(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Copies each tree from its leaves up. A node gives way to a subtree below it that has the same outputs."""
    total = len(words)
    kept, kept_groups, firsts = np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total, np.int64)
    latest, earlier = np.full(total, -1, np.int64), np.empty(total, np.int64)  # chains of the kept nodes of a group
    new_starts, new_ends = np.empty_like(starts), np.empty_like(ends)
    stack, used = np.empty(longest(starts, ends) + 1, np.int64), 0
    for tree in range(len(starts)):
        new_starts[tree], top = used, 0
        for node in range(starts[tree], ends[tree]):
            stack[top] = used
            top -= arity_of(words[node])
            first, twin = stack[top], latest[groups[node]]
            top += 1
            if twin < first:
                kept[used], kept_groups[used], firsts[used] = words[node], groups[node], first
                earlier[used], latest[groups[node]] = twin, used
                used += 1
                continue
            rival = earlier[twin]
            while rival >= first:
                twin = rival if rival - firsts[rival] <= twin - firsts[twin] else twin
                rival = earlier[rival]
            for place in range(used - 1, first - 1, -1):
                latest[kept_groups[place]] = earlier[place]
            used, shift = first, firsts[twin] - first
            for place in range(first + shift, twin + 1):
                kept[used], kept_groups[used], firsts[used] = kept[place], kept_groups[place], firsts[place] - shift
                earlier[used], latest[kept_groups[used]] = latest[kept_groups[used]], used
                used += 1
        new_ends[tree] = used
    return kept, new_starts, new_ends
