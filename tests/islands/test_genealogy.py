"""`sgp genealogy`, against the formulas themselves, the table `lineage` and a plain walk through the pedigree."""

import ast

import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from hosting import on_hosts
from reporting import Report
from running import INLINE, SMALL, refusal, run, sgp, table_of

from islands.execution import worker
from sgp.programs.formula import formula

RING = [*SMALL, "islands.count=4", "islands.interval=2", "engine.tournament_size=3"]


def traced(out, *settings):
    with on_hosts(2):
        record = run(out, *settings)
    reply = sgp("genealogy", out)
    assert reply.status == 0, reply.err
    return record, pd.read_parquet(out / "_genealogy" / f"{record.runs.run_id[0]}.parquet")


def subtrees(node):
    """Of a formula's syntax tree, as text."""
    return {ast.dump(each) for each in ast.walk(node)}


def is_graft(child, parent, grafts):
    """Whether the child is the parent with at most one subtree replaced by one of the grafts."""
    if ast.dump(child) in grafts or ast.dump(child) == ast.dump(parent):
        return True
    ours, theirs = list(ast.iter_child_nodes(child)), list(ast.iter_child_nodes(parent))
    if type(child) is not type(parent) or len(ours) != len(theirs):
        return False
    changed = [pair for pair in zip(ours, theirs, strict=True) if ast.dump(pair[0]) != ast.dump(pair[1])]
    return len(changed) == 1 and is_graft(*changed[0], grafts)


@pytest.mark.parametrize(
    "settings",
    [
        ["budget.evaluations=1000", "engine.replacement=steady_state", "islands.topology=complete"],
        ["budget.generations=24", "islands.lag=2", "islands.topology=complete", "islands.migrants=4"],
        pytest.param(["budget.generations=40", "islands.lag=free"], marks=pytest.mark.long),
        pytest.param(
            ["budget.generations=12", "islands.engines=[tree,slp]", "engine.replacement=plus"], marks=pytest.mark.long
        ),
    ],
    ids=" ".join,
)
def test_the_genealogy_has_every_ancestor_and_nobody_else(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(worker, "SLICE_SECONDS", 0.003)  # so that the pedigree is spread over several files
    record, rows = traced(tmp_path, *RING, *settings, "probes=[pedigree,immigrants]")
    births, arrivals = record.pedigree.set_index("id"), record.immigrants.set_index("arrival")
    champion, (facts,) = rows.iloc[-1], record.runs.itertuples()
    assert (champion.island, champion.generation) == (facts.best_island, facts.best_generation)
    assert (champion.error, champion["size"]) == (facts.best_error, facts.best_size)

    expected, waiting = set(), [(champion.id, 0)]
    while waiting:
        id_, arrival = node = waiting.pop()
        if node not in expected and not pd.isna(id_):
            expected.add(node)
            birth = births.loc[id_]
            parents = [(birth.parent_id, birth.parent_arrival), (birth.donor_id, birth.donor_arrival)]
            waiting += [(id_, arrivals.previous_arrival[arrival])] if arrival else parents
    assert sorted(zip(rows.id, rows.arrival, strict=True)) == sorted(expected)
    assert rows[rows.arrival == 0].island.nunique() > 1 or "islands.lag=free" in settings  # which leaves it to chance

    line = rows[rows.is_root_line]
    stays = pd.concat([line[:1], line[line.operator == "migration"]])[["island", "generation"]]
    assert (
        stays.to_numpy().tolist()
        == record.lineage.sort_values("generation")[["island", "generation"]].to_numpy().tolist()
    )


def test_each_child_is_its_parent_with_a_subtree_of_its_donor(tmp_path):
    settings = "engine.functions=[add,sub,mul]", "engine.constants=[]", "engine.mutation_rate=0", "engine.max_size=60"
    record, rows = traced(tmp_path, *RING, *settings, "budget.generations=14")
    trees = {row.id: ast.parse(row.formula, mode="eval").body for row in rows.itertuples()}
    crossed = rows[rows.operator == "subtree"]
    assert len(crossed) > 20 and crossed.parent_arrival.any() and crossed.donor_arrival.any()
    for row in crossed.itertuples():
        assert is_graft(trees[row.id], trees[row.parent_id], subtrees(trees[row.donor_id]))
    assert rows.formula.iloc[-1] == formula(record.model().tree, record.model().input_names)


def test_a_champion_of_a_generation_that_the_budget_cut_is_traced(tmp_path):
    born = run(tmp_path / "long", *SMALL, "budget.generations=9").runs.best_generation[0]
    record, rows = traced(tmp_path / "cut", *SMALL, f"budget.evaluations={20 * born + 19}")
    assert rows.generation.iloc[-1] == record.runs.best_generation[0] == record.runs.generations[0] == born
    assert rows.error.iloc[-1] == record.runs.best_error[0] and rows.formula.notna().all()


def test_a_champion_without_parents_is_the_only_row(tmp_path):
    record, rows = traced(tmp_path, *SMALL, "budget.evaluations=7")
    assert rows[["operator", "formula"]].to_numpy().tolist() == [["new", record.models.formula[0]]]


def test_a_sweep_needs_the_id_of_a_run(tmp_path):
    assert sgp("run", "-m", *INLINE, *SMALL, "budget.generations=0,1", f"out={tmp_path}").status == 0
    assert "give the run's id (after OUT)" in refusal("genealogy", tmp_path)


@pytest.mark.long
@pytest.mark.parametrize(
    ("settings", "ancestors"),
    [
        (["engine=cartesian", "engine.steps=200"], True),
        (["engine=sshc", "engine.steps=50"], True),
        (["engine=gsgp", "engine.population=20"], True),
        (["engine=ge", "engine.population=40"], True),
        (["engine=pipe"], False),
        (["engine.population=30", "engine.fit_steps=3"], None),
    ],
    ids=str,
)
def test_other_engines_are_traced(tmp_path, settings, ancestors):
    budget = "islands.count=2", "islands.interval=2", "budget.generations=7", "budget.stop_on_success=false"
    record, rows = traced(tmp_path, "problem=sextic", *budget, *settings)
    assert rows.error.iloc[-1] == record.islands.best_error.min() and ancestors in (len(rows) > 1, None)


@pytest.mark.long
def test_with_views_the_champion_is_the_one_judged_best_on_the_common_problem(tmp_path):
    record, rows = traced(tmp_path, *RING, "islands.views=bootstrap", "budget.generations=12")
    line, stays = rows[rows.is_root_line], record.lineage.sort_values("generation")
    assert line.formula.iloc[-1] == formula(record.model().tree, record.model().input_names)
    assert [line.island.iloc[0], *line.island[line.operator == "migration"]] == stays.island.tolist()


def test_a_record_that_its_replay_contradicts_is_not_traced(tmp_path):
    run(tmp_path, *SMALL, "budget.generations=3")
    path = max((tmp_path / "generations").glob("[!.]*.parquet"), key=lambda path: path.stat().st_size)
    rows = pq.read_table(path)
    pq.write_table(rows.set_column(5, "mean_size", pc.add(rows["mean_size"], 1)), path)
    assert "does not match its replay" in refusal("genealogy", tmp_path)
    assert not list((tmp_path / "_genealogy").iterdir())


@pytest.mark.long
def test_the_report_shows_what_the_commands_that_it_suggests_have_added(tmp_path):
    run_id = run(tmp_path, *RING, "budget.generations=12").runs.run_id[0]
    before = Report(tmp_path)
    assert f"{run_id} 'probes=[diversity,descendants]'" in before.text and "sgp genealogy" in before.text
    assert sgp("replay", tmp_path, run_id, "probes=[diversity,descendants]").status == 0
    told = sgp("genealogy", tmp_path, run_id).out.splitlines()[0]
    after = Report(tmp_path)
    assert (
        told in after.text and "Diversity within and between islands" in after.text and "To see more" not in after.text
    )
    assert (
        after.table("islands-1-fates-each")["Migrants admitted"].sum()
        == table_of(tmp_path, "migrations").accepted.sum()
    )
