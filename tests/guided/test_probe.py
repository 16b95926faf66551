"""The probe `semantics`, and the report, check and studies that read it."""

import json

import numpy as np
import pandas as pd
import pytest
from checking import assert_sound_on_few_runs, check, control_verdicts
from guiding import Bench, table, truth_table
from running import INLINE, run, sgp
from scipy.stats import spearmanr

from analysis import semantics
from analysis.studies.rdo_2013.comparison import mean_ranks
from analysis.studies.rdo_2013.setups import SETUPS
from sgp.probes.semantics import SemanticsTally, rank_correlation
from sgp.record.schema import TABLES


def row_of(probe, programs, errors):
    return dict(zip(TABLES["semantics"].names[3:], probe.row(programs, np.array(errors, float)), strict=True))


def test_clones_and_geometric_children_are_counted():
    bench = Bench(table([1, 1], a=[0, 0], b=[2, 0], c=[0, 2]))
    probe, children = SemanticsTally(bench.problem), ["a*1", "b + a", "b*0.25", "c", "a/a"]
    probe.add_crossovers(*map(bench.forest, (children, ["a"] * 5, ["b"] * 5)))
    probe.add_mutations(*map(bench.forest, (["a", "c + a", "a"], ["a", "c", "b"])))
    row = row_of(probe, bench.forest(["a", "b", "c", "c*1", "a/a"]), [3, 1, 2, 2, np.inf])
    assert [row[key] for key in semantics.COUNTS] == [5, 2, 1, 3, 2, None, 3, 2]
    assert (row["programs"], row["distinct"], row["hull_holds_target"]) == (5, 3, True)
    assert sorted(np.frombuffer(row["centre"])) == [0, 1] and row["spread"] == pytest.approx(0.5**0.5)
    assert row["fitness_distance"] == pytest.approx(spearmanr([3, 1, 2, 2], [1, 0, 2, 2])[0])
    assert not row_of(probe, bench.forest(["a", "b"]), [1, 1])["hull_holds_target"]


def test_a_boolean_hull_holds_the_target_if_someone_is_right_on_each_row():
    bench = Bench(truth_table(2))
    probe = SemanticsTally(bench.problem)
    assert not row_of(probe, bench.forest(["x1", "x2"]), [2, 2])["hull_holds_target"]
    assert row_of(probe, bench.forest(["x1", "x2", "nor(x1, x2)"]), [2, 2, 3])["hull_holds_target"]


def test_rank_correlation_is_spearmans():
    first, second = np.random.default_rng(0).integers(9, size=(2, 50))
    assert rank_correlation(first, first + second) == pytest.approx(spearmanr(first, first + second)[0])
    assert rank_correlation(first, 0 * first) is None


def test_the_spread_between_islands():
    centres = [np.array(centre, "<f8").tobytes() for centre in ([0, 0], [2, 6], [1, 1], [1, 1])]
    rows = pd.DataFrame({"run_id": "a", "generation": [0, 0, 1, 1], "centre": centres})
    assert semantics.between_islands(rows).tolist() == [5**0.5, 0]


def test_the_report_shows_trees_and_geometric_semantic_gp(tmp_path):
    settings = ["engine=tree,gsgp", "problem=multiplexer,sextic", "engine.population=30", "islands.count=2"]
    run(tmp_path, *settings, "budget.generations=4", "probes=[semantics]")
    assert sgp("report", tmp_path, "--problems", 1, "--to", tmp_path / "_report").status == 0
    children, populations, islands = (
        pd.read_csv(tmp_path / "_report" / "tables" / f"semantic-{name}.csv")
        .set_index(["problem", "engine"])
        .sort_index()
        for name in ("operators", "diversity", "islands")
    )
    assert (children["geometric"].xs("gsgp", level=1) == 100).all()
    assert (children["geometric"].xs("tree", level=1) < 90).all()
    assert children["fixed contexts"].dropna().index.tolist() == [("multiplexer", "tree")]
    assert (populations["spread between islands"] > 0).all() and len(islands) == 8
    assert (tmp_path / "_report" / "figures" / "semantics-2.pdf").exists()


def test_on_few_runs_building_blocks_do_not_fail_and_the_controls_do(tmp_path):
    small = ["problem=multiplexer", "engine.population=40", "budget.generations=70", "repeats=6"]
    assert_sound_on_few_runs("semantic-building-blocks", small, tmp_path)


@pytest.mark.long
def test_at_full_size_building_blocks_hold(tmp_path):
    result = check("semantic-building-blocks", f"out={tmp_path}")
    assert (result["verdict"], control_verdicts(result)) == ("holds", ["fails", "fails"])


def test_the_published_ranks_add_up_and_the_shares_are_whole():
    assert sum(setup.by_success for setup in SETUPS.values()) == pytest.approx(465.06)
    assert sum(setup.by_error for setup in SETUPS.values()) == pytest.approx(464.52)
    assert SETUPS["M+RDO 0.3"].settings["engine.mutation"].count("rdo") == 3
    assert (len(SETUPS), SETUPS["X+RDO 0.3"].settings["engine.crossover_rate"]) == (30, 0.7)


def test_mean_ranks_share_ties_and_leave_out_unfinished_problems():
    success = pd.DataFrame({"RDO": [1, 1, 0], "X": [1, 0.5, 1], "M": [0, 0, np.nan]})
    assert mean_ranks(success, 1 - success)[["by success", "by error"]].T.to_numpy().tolist() == [[1.25, 1.75, 3]] * 2


def study(name, out, *overrides):
    reply = sgp("study", name, "--json", *INLINE, "repeats=1", f"out={out}", *overrides)
    assert reply.status == 0, reply.err
    return json.loads(reply.out)


def test_rdo_2013_on_one_problem(tmp_path):
    result = study("rdo-2013", tmp_path, "problems=[MUX6]", "engine.population=100", "budget.generations=8")
    ranks = pd.DataFrame(result["tables"]["ranks"]).set_index("set-up")["by error"]
    assert len(ranks) == 30 and ranks.filter(like="RDO").mean() < 12
    assert "19 set-ups with RDO beat all 11" in result["notes"][0]


def test_neutrality_on_two_problems(tmp_path):
    tables = study("neutrality", tmp_path, "problems=[F04,PAR4]", "engine.population=30", "budget.generations=3")[
        "tables"
    ]
    for kind in ("regression", "boolean"):
        rows = {row["crossover"]: row for row in tables[kind]}
        assert rows["SGX"]["geometric"] == 1 > rows["Subtree"]["geometric"]
        assert len(rows) == 6 and rows["KLX"]["clones"]["value"] > rows["Subtree"]["clones"]["value"]
