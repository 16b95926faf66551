import numpy as np

from sgp.programs.distinct_subtrees import DistinctSubtrees
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch
from sgp.programs.words import arity_of
from sgp.randomness import normals, stream
from sgp.trees.alphabet import alphabet
from sgp.trees.growth import ramped


def subtrees_of(words):
    starts, found = [], []
    for end, word in enumerate(words, 1):
        starts = [*starts[: len(starts) + 1 - arity_of(word)], end - 1][: len(starts) + 1 - arity_of(word)]
        found.append(tuple(words[starts[-1] : end]))
    return found


def test_parts_are_the_distinct_subtrees():
    symbols = alphabet("real", ["add", "sin", "if"], 2, [1.0])
    programs = ramped(symbols, 60, "ramped", (0, 4), 100, stream(0)).take(np.arange(59, 0, -2))
    parts, inputs = DistinctSubtrees(programs), normals(stream(1), 22).reshape(2, 11)
    trees = [tuple(parts.trees[part].tolist()) for part in range(len(parts))]
    assert len(set(trees)) == len(trees)
    assert [trees[part] for part in parts.part_at] == subtrees_of(programs.compact().words.tolist())
    assert parts.depths.tolist() == parts.trees.depths().tolist()
    alone = np.concatenate([Batch(lower(Forest.of([tree])), inputs).outputs() for tree in trees])
    assert np.array_equal(parts.outputs(inputs), alone)
    assert np.array_equal(parts.outputs(inputs, np.array([7, 3, 7])), alone[[7, 3, 7]])
