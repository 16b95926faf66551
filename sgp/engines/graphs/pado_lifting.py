"""Turns a migrant's expression into a PADO graph."""

import numpy as np

from sgp.core.jit import kernel
from sgp.engines.graphs.pado_machine import ALWAYS, ANSWER, APPLY, FOOD, NONE, PUSH, STOP, PadoMachine
from sgp.programs.ant import tabulate
from sgp.programs.graph import Graph
from sgp.programs.graph_building import expanded, expanded_size
from sgp.programs.value_types import ANT
from sgp.programs.words import MAX_NODES, arity_of, index_of


def lifted(program: Graph, machine: PadoMachine, max_nodes: int) -> np.ndarray | str:
    """Returns a genome that gives the program's outputs on that machine, or why there is none."""
    if expanded_size(program) > MAX_NODES:
        return "over engine.max_nodes"
    tree = expanded(program)
    nodes, visits = (_automaton(tree), machine.steps + 1) if machine.domain == ANT else (_chain(tree), len(tree) + 1)
    if len(nodes) > max_nodes:
        return "over engine.max_nodes"
    return "over engine.visits" if visits > machine.visits else nodes.ravel()


def _chain(tree: np.ndarray) -> np.ndarray:
    """Returns nodes that run the postfix tree once, and then answer and stop."""
    actions = np.append(np.where(arity_of(tree) > 0, APPLY, PUSH), [ANSWER, STOP])
    following = np.arange(1, len(actions) + 1) % len(actions)
    return np.column_stack([actions, np.append(tree, [0, 0]), np.full(len(actions), ALWAYS), following, following])


def _automaton(tree: np.ndarray) -> np.ndarray:
    """Returns an ant's nodes: one that only looks ahead, and one for each of the tree's actions."""
    leaves = np.flatnonzero(arity_of(tree) == 0)
    following = _successors(tree)[np.append(len(tree) - 1, leaves)]
    arcs, actions = np.searchsorted(leaves, following >> 2) + 1, np.append(NONE, index_of(tree[leaves]))
    return np.column_stack([actions, np.zeros_like(actions), np.full(len(actions), FOOD), arcs[:, 1], arcs[:, 0]])


@kernel
def _successors(tree: np.ndarray) -> np.ndarray:
    room = len(tree) + 4
    following, entry = np.empty((room, 2), np.uint32), np.empty((room, 2), np.uint32)
    tabulate(tree, following, 0, entry, np.empty((room, 3), np.uint32), np.zeros(room, np.uint32))
    return following
