"""Runs ant programs on a wrapping grid.

Food ahead cannot change between two actions, so a tree compiles to a table: after this action, with or without food
ahead, which action is next. Several ants then step in turn, free of branches, and hide each other's memory latency.
"""

import numpy as np
from numba import uint64

from sgp.core.jit import helper, kernel
from sgp.programs.forest import Forest, longest
from sgp.programs.primitives import primitive
from sgp.programs.words import arity_of, index_of

ACTIONS = ["move", "left", "right"]
_MOVE = 0
_IF_FOOD = primitive("ant", "if_food").word
_ANTS_AT_ONCE = 8


class Trail:
    """A grid of food. The ant starts at the top left, facing east.

    Its state is 4 * cell + heading, with headings clockwise.
    """

    def __init__(self, food: np.ndarray) -> None:
        height, width = food.shape
        row, column, heading = np.indices((height, width, 4)).reshape(3, -1)
        cell = row * width + column
        ahead = (row + np.array([0, 1, 0, -1])[heading]) % height * width
        ahead += (column + np.array([1, 0, -1, 0])[heading]) % width
        after = [4 * ahead + heading, 4 * cell + (heading + 3) % 4, 4 * cell + (heading + 1) % 4]
        self.transitions = np.stack([*after, ahead], axis=1).astype(np.uint16)
        self.food = food.astype(np.uint8).ravel()

    def eaten(self, forest: Forest, steps: int) -> np.ndarray:
        """The pellets that each program's ant eats within so many actions."""
        return pellets_eaten(forest.words, forest.starts, forest.ends, self.food, self.transitions, steps)


@kernel
def pellets_eaten(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, food: np.ndarray, transitions: np.ndarray, steps: int
) -> np.ndarray:
    """The kernel of `Trail.eaten`, on the arrays of a forest and of a trail."""
    room = longest(starts, ends) + 4
    following = np.empty((_ANTS_AT_ONCE * room, 2), np.uint32)  # entries are 4 * row + action
    entry, children = np.empty((room, 2), np.uint32), np.empty((room, 3), np.uint32)
    stack = np.zeros(room, np.uint32)
    grids = np.empty((_ANTS_AT_ONCE, len(food)), np.uint8)
    at, state = np.empty(_ANTS_AT_ONCE, np.uint32), np.empty(_ANTS_AT_ONCE, np.uint32)
    eaten = np.zeros(len(starts), np.int64)
    for first in range(0, len(starts), _ANTS_AT_ONCE):
        ants = min(_ANTS_AT_ONCE, len(starts) - first)
        for ant in range(ants):
            tree = words[starts[first + ant] : ends[first + ant]]
            tabulate(tree, following, ant * room, entry, children, stack)
            at[ant], state[ant] = 4 * (ant * room + len(tree) - 1), 0
            for cell in range(len(food)):
                grids[ant, cell] = food[cell]
        for _ in range(steps):
            for ant in range(ants):
                ahead = transitions[state[ant], 3]
                sees_food = grids[ant, ahead]
                now = at[ant] = following[at[ant] >> uint64(2), sees_food]
                action = now & uint64(3)
                state[ant] = transitions[state[ant], action]
                grids[ant, ahead] = sees_food & (action != _MOVE)
        for ant in range(ants):
            for cell in range(len(food)):
                eaten[first + ant] += food[cell] - grids[ant, cell]
    return eaten


@helper
def tabulate(
    tree: np.ndarray, following: np.ndarray, base: int, entry: np.ndarray, children: np.ndarray, stack: np.ndarray
) -> None:
    """Compiles a tree to its table of next actions, with a column each for no food and for food ahead.

    entry[node] is the first action of a subtree, and following[base + node] the first one after it.
    """
    top = 0
    for node in range(len(tree)):
        word = tree[node]
        top -= arity_of(word)
        for child in range(3):
            children[node, child] = stack[uint64(top + child)]
        if arity_of(word):
            entry[node, 0] = entry[stack[uint64(top + (word == _IF_FOOD))], 0]
            entry[node, 1] = entry[stack[uint64(top)], 1]
        else:
            entry[node, 0] = entry[node, 1] = 4 * (base + node) + index_of(word)
        stack[uint64(top)] = node
        top += 1
    root = len(tree) - 1
    following[base + root, 0], following[base + root, 1] = entry[root, 0], entry[root, 1]
    for node in range(root, -1, -1):
        arity = arity_of(tree[uint64(node)])
        for child in range(arity):
            is_last = child == arity - 1 or tree[uint64(node)] == _IF_FOOD
            for sees_food in range(2):
                following[uint64(base + children[node, child]), sees_food] = (
                    following[uint64(base + node), sees_food]
                    if is_last
                    else entry[children[node, child + 1], sees_food]
                )
