"""Semantic backpropagation (Pawlak, Wieloch and Krawiec 2015): what a subtree must compute for its tree to meet a goal.

Real desired semantics have the shape (holes, values, lanes). A row's values come first, nearest to 0 first, and NaN
fills the rest; a row that takes any value has `ANY` first. Boolean ones have two vectors a hole: the bits wanted, and
which of them matter.
"""

import functools
from typing import NamedTuple

import numpy as np

from sgp.core.jit import helper, kernel
from sgp.core.simd import WIDTH, Vector, absolute, any_lane, call, copy_bytes, load, store, where
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.inverses import ANY
from sgp.programs.primitives import primitive_at
from sgp.programs.tiles import BLOCK_BYTES, tile_loop
from sgp.programs.value_types import BOOLEAN
from sgp.programs.words import MAX_ARITY, index_of, symbol
from sgp.semantic.guided.holes import ARGUMENTS, PLACE, WORD, Holes, Paths
from sgp.semantic.guided.sample import RowSample

_MOST_BRANCHES = 4


class DesiredSemantics(NamedTuple):
    """The outputs that are wanted of the subtree in each of some holes."""

    values: np.ndarray
    has_impossible_row: np.ndarray  # by hole


def exactly(sample: RowSample, goals: np.ndarray) -> DesiredSemantics:
    """Returns the desired semantics of subtrees that are to compute these vectors themselves."""
    if sample.domain == BOOLEAN:
        values = np.stack([goals, np.broadcast_to(sample.mask.view(np.float64), goals.shape)], axis=1)
    else:
        values = np.where(np.isfinite(goals), goals, np.nan)[:, None]
    return DesiredSemantics(values, np.zeros(len(goals), bool))


def backpropagated(
    sample: RowSample, holes: Holes, paths: Paths, goals: np.ndarray, most_values: int
) -> DesiredSemantics:
    """Returns what each hole must compute for its tree to give its goal, with up to `most_values` for each row."""
    if sample.domain == BOOLEAN:
        with_false, matters = contexts(sample, holes)
        wrong = with_false ^ goals.view(np.int64)
        return DesiredSemantics(np.stack([wrong, matters], axis=1).view(np.float64), (wrong & ~matters).any(axis=1))
    siblings = sample.vectors(paths.siblings) if len(paths.siblings) else goals
    loops = inverse_loops(tuple(np.unique(paths.steps[:, WORD]).tolist()))
    values = _inverted(paths.firsts, paths.steps, siblings, loops, goals, most_values)
    return DesiredSemantics(values, np.isnan(values[:, 0]).any(axis=1))


def contexts(sample: RowSample, holes: Holes) -> tuple[np.ndarray, np.ndarray]:
    """Returns each Boolean tree's bits with its hole false, and the rows where the hole matters (McPhee et al. 2008).

    Both come from running the tree, so Boolean primitives need no inverses.
    """
    inputs, count = len(sample.inputs), len(holes.trees)
    truths = np.concatenate([sample.inputs.view(np.int64), np.zeros_like(sample.mask)[None], sample.mask[None]])
    leaves = Forest.of([[symbol(inputs, 0)], [symbol(inputs + 1, 0)]]).take(np.tile([0, 1], count))
    both = holes.take(np.repeat(np.arange(count), 2)).filled(leaves)
    outputs = sample.masked(Batch(lower(both), truths.view(np.float64)).outputs()).view(np.int64)
    return outputs[::2], outputs[::2] ^ outputs[1::2]


@functools.cache
def inverse_loops(words: tuple[int, ...]) -> np.ndarray:
    """Returns the addresses of the compiled inverses, by primitive, argument and branch. A 0 ends each list."""
    loops = np.zeros((max(map(index_of, words), default=0) + 1, MAX_ARITY, _MOST_BRANCHES + 1), np.int64)
    for function in map(primitive_at, words):
        for place, branches in enumerate(function.inverses):
            addresses = [tile_loop(branch, function.arity).address for branch in branches]
            loops[index_of(function.word), place, : len(branches)] = addresses
    return loops


@kernel
def _inverted(
    firsts: np.ndarray, steps: np.ndarray, siblings: np.ndarray, loops: np.ndarray, goals: np.ndarray, most: int
) -> np.ndarray:
    count, size = len(goals), goals.strides[0]
    desires, scratch = np.full((count, most, goals.shape[1]), np.nan), np.empty((2 * most + 2, goals.shape[1]))
    found, is_free = np.int64(scratch.ctypes.data), np.int64(scratch.ctypes.data) + size
    operands = np.empty(MAX_ARITY, np.int64)
    for hole in range(count):
        old, new, held = is_free + size, is_free + size * (1 + most), 1
        for row in range(goals.shape[1]):
            scratch[1, row], scratch[2, row] = 0.0, goals[hole, row] + 0.0 * goals[hole, row]
        for step in range(firsts[hole + 1] - 1, firsts[hole] - 1, -1):
            branches, place, kept = loops[index_of(steps[step, WORD]), steps[step, PLACE]], steps[step, PLACE], 0
            for argument in range(MAX_ARITY):  # those beyond the arity are never read
                operands[argument] = siblings.ctypes.data + steps[step, ARGUMENTS + argument] * size
            for value in range(held):
                operands[place], branch = old + value * size, 0
                while branches[branch]:
                    call(branches[branch], found, operands[0], operands[1], operands[2], size)
                    kept += _merged(found, operands[place], is_free, new, kept, most, size)
                    branch += 1
            old, new, held = new, old, max(kept, 1)
        copy_bytes(desires.ctypes.data + hole * desires.strides[0], old, held * size)
        for row in range(goals.shape[1]):
            if scratch[1, row]:
                for value in range(most):
                    desires[hole, value, row] = np.nan if value else ANY
    return desires


@helper
def _merged(found: int, wanted: int, is_free: int, values: int, held: int, most: int, size: int) -> bool:
    """Sorts the values at `found` in among the `held` vectors at `values`. Says whether that takes one more vector."""
    overflows = False
    for offset in range(0, size, BLOCK_BYTES):
        value = where(absolute(load(wanted + offset, WIDTH)) <= ANY, load(found + offset, WIDTH), np.nan)
        store(is_free + offset, where(value == ANY, 1.0, load(is_free + offset, WIDTH)))
        value = where(absolute(value) < ANY, value, np.nan)
        for address in range(values + offset, values + held * size, size):
            value = _displaced(value, address)
        if held < most:
            store(values + held * size + offset, value)
            overflows |= any_lane(value == value)
    return overflows or not held


@helper
def _displaced(value: Vector, address: int) -> Vector:
    """Leaves the one nearer to 0 at the address, and returns the other."""
    other = load(address, WIDTH)
    value = where(value == other, np.nan, value)
    is_nearer = (absolute(value) < absolute(other)) | (other != other)
    store(address, where(is_nearer, value, other))
    return where(is_nearer, other, value)
