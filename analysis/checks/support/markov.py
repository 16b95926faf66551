"""The exact hitting time of a block-mutation climber on a small truth table, from the Markov chain over its outputs."""

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

MOST_INPUTS = 4
VariableSets = tuple[tuple[int, ...], ...]


class HittingTime(NamedTuple):
    """The chance of ever succeeding, and the moments of the steps that it takes."""

    success: float
    mean: float  # of the steps, given success
    variance: float


def subsets(inputs: int, *sizes: int) -> VariableSets:
    """Returns all sets of input variables that have one of these sizes."""
    return tuple(subset for size in sizes for subset in itertools.combinations(range(inputs), size))


@cache
def hitting_time(target: tuple[int, ...], sets: VariableSets, accepts_ties: bool) -> HittingTime:
    """Solves the chain from the constant 0. A step draws a size, a set of that size, its values and a label uniformly.

    `target` lists the truth table, with the first input as the most significant digit.
    """
    blocks, chances = _blocks(len(target).bit_length() - 1, sets)
    goal, states = sum(label << row for row, label in enumerate(target)), np.arange(1 << len(target))[:, None]
    mutants = np.hstack([states | blocks, states & ~blocks])
    before, after = np.bitwise_count(states ^ goal), np.bitwise_count(mutants ^ goal)
    sources, ends = np.broadcast_arrays(states, np.where(after < before + accepts_ties, mutants, states))
    weights = np.tile(chances / 2, 2 * len(states))
    moves = sparse.csr_array((weights, (sources.ravel(), ends.ravel())), shape=(len(states),) * 2)
    reached, hopeful = (csgraph.breadth_first_order(*way, True, False) for way in ((moves, 0), (moves.T, goal)))
    if goal == 0 or goal not in reached:
        return HittingTime(float(goal == 0), 0.0, 0.0)
    live = np.setdiff1d(np.intersect1d(reached, hopeful), [goal])  # the start comes first
    solve = linalg.factorized((sparse.eye_array(len(live)) - moves[live][:, live]).tocsc())
    success = solve(moves[live][:, [goal]].toarray().ravel())
    first = solve(success)
    mean, square = first[0] / success[0], solve(2 * first - success)[0] / success[0]
    return HittingTime(round(float(success[0]), 12), float(mean), float(square - mean**2))


def _blocks(inputs: int, sets: VariableSets) -> tuple[np.ndarray, np.ndarray]:
    """Each block's rows as bits, and its chance."""
    cases, sizes = list(itertools.product((0, 1), repeat=inputs)), [len(chosen) for chosen in sets]
    blocks, chances = [], []
    for chosen in sets:
        for values in itertools.product((0, 1), repeat=len(chosen)):
            blocks.append(sum(1 << row for row, case in enumerate(cases) if tuple(case[i] for i in chosen) == values))
            chances.append(1 / (len(set(sizes)) * sizes.count(len(chosen)) * 2 ** len(chosen)))
    return np.array(blocks), np.array(chances)
