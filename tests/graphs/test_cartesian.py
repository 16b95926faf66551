import numpy as np
import pytest
from running import run
from searching import search_on

from sgp.errors import InputError
from sgp.programs.forest import Forest
from sgp.programs.graph import is_reference, lower, reference, referent
from sgp.programs.parser import parse
from sgp.programs.primitives import primitive
from sgp.programs.words import symbol

NAND, A, B = primitive("boolean", "nand").word, symbol(0, 0), symbol(1, 0)
N1, N2, N3, N4 = map(reference, range(4))
XOR = np.array([[NAND, A, B, 0], [NAND, A, N1, 0], [NAND, B, N1, 0], [NAND, N2, N3, 0], [NAND, A, A, 0], [N4, 0, 0, 0]])


def test_four_nands_make_xor_whatever_an_inactive_node_holds():
    search = search_on("cartesian", "odd_parity", {"bits": 2}, length=5, functions=["nand"])
    mutant = XOR.copy()
    mutant[4, 1:3] = N4, N2
    programs = search.representation.express(Forest.of([XOR.ravel(), mutant.ravel()])).programs
    assert search.problem.errors(programs).tolist() == [0, 0]
    assert programs[0].tolist() == programs[1].tolist()


@pytest.mark.parametrize("rate", [0.03, 0.5, 1])
def test_each_gene_is_redrawn_at_the_rate(rate):
    genomes, count = search_on("cartesian", "adder", length=10, gene_rate=rate).representation, 20_000
    marked = Forest.packed(np.ones(count * 13 * 4, np.int64), np.full(count, 13 * 4))
    changed = genomes.mutated(marked).words.reshape(count, -1) != 1
    assert np.flatnonzero(changed.any(axis=0)).tolist() == genomes.genes.tolist() and len(genomes.genes) == 33
    assert changed[:, genomes.genes].mean(axis=0) == pytest.approx(rate, abs=4.5 * (rate * (1 - rate) / count) ** 0.5)
    assert changed.sum(axis=1).var() == pytest.approx(33 * rate * (1 - rate), rel=0.06)


def test_connections_reach_exactly_the_levels_back():
    genomes = search_on("cartesian", "parity", length=20, levels_back=3).representation
    words = genomes.mutated(genomes.first_genomes(500)).words.reshape(500, 21, 4)
    distances = np.arange(20)[:, None] - referent(words[:, :20])
    assert set(distances[is_reference(words[:, :20])].tolist()) == {1, 2, 3}
    assert set(referent(words[:, 20, 0][is_reference(words[:, 20, 0])]).tolist()) == set(range(20))


@pytest.mark.parametrize(
    ("problem", "own", "settings"),
    [
        ("sextic", {}, {}),
        ("quartic", {"rows": 301}, {"max_size": 15, "children": 7, "levels_back": 10}),
        ("quartic", {"scaling": True, "error": "rmse"}, {"constants": [2], "length": 6, "gene_rate": 0.3}),
        ("multiplexer", {"bits": 11}, {"neutral_drift": False}),
        ("parity", {"bits": 3}, {"children": 1}),
        ("parity", {"bits": 9, "rows": 70}, {"max_depth": 4}),
        ("adder", {}, {"max_size": 90, "max_depth": 6}),
        ("multiplier", {}, {}),
    ],
)
def test_compiled_steps_are_the_plain_ones(problem, own, settings):
    compiled, plain = (
        search_on("cartesian", problem, own, tables, steps=120, **settings) for tables in ((), ["semantics"])
    )
    assert compiled.strategy.compiled and not plain.strategy.compiled
    for _ in range(6):
        for search in (compiled, plain):
            search.next_generation()
        assert compiled.evaluator.totals == plain.evaluator.totals
        assert compiled.rows["validity"] == plain.rows["validity"]
        for name, array in compiled.state().items():
            np.testing.assert_array_equal(array, plain.state()[name], name)
    assert 0 < compiled.strategy.programs_run < 600


@pytest.mark.parametrize("drifts", [True, False])
def test_a_tie_replaces_the_parent_only_with_drift(drifts):
    search = search_on("cartesian", "parity", steps=4, neutral_drift=drifts)
    search.next_generation()
    moves = []
    for _ in range(100):
        genome, error = search.population.genomes[0].tolist(), search.population.errors[0]
        search.next_generation()
        assert search.population.errors[0] <= error
        if search.population.errors[0] == error:
            moves.append(search.population.genomes[0].tolist() != genome)
    assert np.mean(moves) > 0.8 if drifts else not any(moves)


def test_an_immigrant_becomes_the_champion_only_by_being_run():
    search = search_on("cartesian", "odd_parity", {"bits": 2}, gene_rate=1e-9, steps=8)
    search.next_generation()
    guest = lower(Forest.of([parse("and(or(d0, d1), nand(d0, d1))", "boolean", ["d0", "d1"])]))
    migration = search.settings.build_migration(search)
    migration.admit_lifted(Forest.of([migration.lift(guest)]), np.array([-1.0]), np.array([0]))
    search.next_generation()
    assert search.evaluator.totals.best_error == 0 == search.problem.train_error(search.model())


@pytest.mark.parametrize(("settings", "reason"), [({"length": 3}, "length"), ({"levels_back": 1}, "levels_back")])
def test_a_program_that_does_not_fit_the_row_is_refused(settings, reason):
    guest = lower(Forest.of([parse("and(or(d0, d1), nand(d0, nor(d1, d2)))", "boolean", ["d0", "d1", "d2"])]))
    assert search_on("cartesian", "parity", **settings).representation.lift(guest) == f"over engine.{reason}"


def test_a_row_too_long_for_the_limits_is_named_as_the_cause():
    with pytest.raises(InputError, match=r"no valid program.*lower engine\.length"):
        search_on("cartesian", "parity", length=20_000, children=1, max_depth=0).next_generation()


def test_a_whole_population_takes_any_selection(tmp_path):
    settings = "engine.climb=false", "engine.population=60", "engine.selection=lexicase", "budget.generations=15"
    errors = run(tmp_path, "problem=multiplexer", "engine=cartesian", *settings).generations["best_error"]
    assert errors.iloc[-1] < errors.iloc[0]
