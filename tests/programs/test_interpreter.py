from random import Random

import numpy as np
import pytest
from oracles import BOOLEAN, CORRECTLY_ROUNDED, REAL, arguments, arities, evaluate, forest_of, random_tree, subtrees

from sgp.programs import reductions, schedule
from sgp.programs.graph import lower
from sgp.programs.interpreter import Batch, padded
from sgp.programs.primitives import primitives_of

ROWS = [1, 2, 7, 8, 9, 255, 256, 257, 520]
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 1e308, -1e200, 5e-324, 1e-200]
CONSTANTS = [0.0, -0.0, 0.5, -2.5, 1e300]
LEAVES = [0, 1, 2, 0, 1, 2, *CONSTANTS]


def awkward_inputs(rows):
    rng = np.random.default_rng(rows)
    return np.where(rng.random((3, rows)) < 0.2, rng.choice(SPECIAL, (3, rows)), rng.normal(size=(3, rows)))


def programs(functions, leaves, count=200, seed=0):
    random = Random(seed)
    return [random_tree(random, arities(functions), leaves, random.randrange(6)) for _ in range(count)]


def outputs(trees, inputs):
    return Batch(lower(forest_of(trees)), inputs).outputs()


def bits(values):
    return np.where(np.isnan(values), np.nan, values).view(np.int64)


@pytest.mark.parametrize(("domain", "oracle"), [("real", REAL), ("boolean", BOOLEAN)])
def test_the_oracle_knows_every_primitive(domain, oracle):
    assert {name: function.arity for name, function in primitives_of(domain).items()} == arities(oracle)


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("leaves", [LEAVES, CONSTANTS, [2]], ids=["mixed", "constants", "one input"])
def test_correctly_rounded_programs_match_numpy_bit_for_bit(rows, leaves):
    trees, inputs = programs(CORRECTLY_ROUNDED, leaves, seed=rows), awkward_inputs(rows)
    expected = np.array([evaluate(tree, inputs) for tree in trees])
    np.testing.assert_array_equal(bits(outputs(trees, inputs)), bits(expected))


@pytest.mark.parametrize("rows", [1, 9, 257])
@pytest.mark.parametrize("leaves", [LEAVES, CONSTANTS], ids=["mixed", "constants"])
def test_every_node_is_within_rounding_of_numpy_on_its_arguments(rows, leaves):
    """Whole programs would amplify the last bit of a sine without bound."""
    trees, inputs = programs(REAL, leaves, seed=rows), awkward_inputs(rows)
    nodes = {repr(node): node for tree in trees for node in subtrees(tree).values()}
    values = dict(zip(nodes, outputs(list(nodes.values()), inputs), strict=True))
    for key, node in nodes.items():
        if isinstance(node, tuple):
            given = np.array([values[repr(argument)] for argument in arguments(node)])
            expected = evaluate((node[0], *range(len(given))), given)
            rtol = 100 * 2.0**-52 if node[0] == "pow" else 2.0**-49  # its stated bound, for large exponents
            np.testing.assert_allclose(values[key], expected, rtol=rtol, atol=2e-323, err_msg=key)
    np.testing.assert_array_equal(bits(outputs(trees, inputs)), bits(np.array([values[repr(tree)] for tree in trees])))


@pytest.mark.parametrize("name", REAL)
def test_each_primitive_on_every_combination_of_special_values(name):
    arity = arities(REAL)[name]
    inputs = np.array(np.meshgrid(*[SPECIAL] * arity)).reshape(arity, -1)
    tree = (name, *range(arity))
    np.testing.assert_allclose(outputs([tree], inputs)[0], evaluate(tree, inputs), rtol=2.0**-49, atol=2e-323)


@pytest.mark.parametrize("words", [1, 7, 8, 9, 257])
def test_boolean_programs_match_numpy(words):
    cases = np.random.default_rng(words).random((4, 64 * words)) < 0.5
    trees = programs(BOOLEAN, [0, 1, 2, 3], seed=words)
    packed = np.packbits(cases, axis=1).view(np.float64)
    batch = Batch(lower(forest_of(trees, "boolean")), packed)
    expected = np.array([evaluate(tree, cases, BOOLEAN) for tree in trees])
    np.testing.assert_array_equal(np.ascontiguousarray(batch.outputs()).view(np.uint8), np.packbits(expected, axis=1))
    np.testing.assert_array_equal(
        batch.totals(reductions.differing_bits, padded(packed[3])), (expected != cases[3]).sum(1)
    )


def test_equal_subexpressions_are_one_node():
    trees = programs(REAL, LEAVES, count=1000)
    graph = lower(forest_of(trees))
    assert len(graph.words) - 1 == len({repr(node) for tree in trees for node in subtrees(tree).values()})
    assert len(set(graph.roots.tolist())) == len(set(map(repr, trees)))
    assert (graph.arguments[1:].max(axis=1) < np.arange(1, len(graph.words))).all()


def test_no_programs_no_rows_and_no_inputs():
    assert outputs([], awkward_inputs(3)).shape == (0, 3)
    assert outputs([("sin", 0), 1.0], np.empty((1, 0))).shape == (2, 0)
    assert outputs([("add", 1.0, 2.0)], np.empty((0, 2))).tolist() == [[3.0, 3.0]]


@pytest.mark.parametrize(
    "layout",
    [np.asfortranarray, lambda x: x[:, ::-1], lambda x: x.astype(np.float32)],
    ids=["F", "reversed", "float32"],
)
def test_inputs_in_another_layout_are_read_by_value(layout):
    inputs = layout(np.arange(30.0).reshape(3, 10))
    np.testing.assert_array_equal(outputs([0, 1, 2], inputs), inputs)


def test_an_input_that_the_data_lacks_is_never_read():
    with pytest.raises(IndexError):
        outputs([("add", 0, 3)], awkward_inputs(8))


@pytest.mark.parametrize("precision", [np.float64, np.float32])
@pytest.mark.parametrize("tile_rows", [16, 48, 256])
def test_every_address_lies_in_the_workspace(tile_rows, precision):
    """The interpreter uses raw addresses, which Numba's bounds checks do not see."""
    plan = schedule.schedule(lower(forest_of(programs(REAL, LEAVES))), 3, 100, tile_rows, precision)
    is_report, is_load = plan.code[:, 0] == schedule.REPORT, plan.code[:, 0] == schedule.LOAD
    places = np.concatenate(
        [plan.code[~is_report & ~is_load, 1:].ravel(), plan.code[is_report, 2], plan.code[is_load, 1]]
    )
    assert plan.workspace.ctypes.data % 64 == 0
    assert places[places % 2 == 0].min() >= 0
    assert places.max() + plan.workspace.itemsize * tile_rows <= plan.workspace.nbytes
    assert plan.folding[:, 1].max() <= -64
    assert sorted(plan.code[is_load, 2]) == [0, 1, 2]
    assert sorted(plan.code[is_report, 1]) == list(range(plan.reports))


def test_an_input_holds_a_register_only_while_it_is_needed():
    graph = lower(forest_of([("add", index, index + 1) for index in range(1000)]))
    assert schedule.schedule(graph, 100_000, 100, 256).workspace.nbytes < 4 * 8 * 256


def test_constants_that_differ_only_in_high_bits_are_distinct_nodes():
    """They crowd the hash table, whose probing must then tell them apart."""
    constants = [float(number) for number in range(3000)]
    assert outputs([("neg", value) for value in constants], np.empty((0, 1)))[:, 0].tolist() == [-x for x in constants]
