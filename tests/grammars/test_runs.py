"""Grammars through the command."""

import json
import sys

import pandas as pd
import pytest
from grammar_tools import LECTURE, PAGIE
from running import INLINE, refusal, run, sgp, table_of

from sgp.plugins import code, importing

SMALL = ["problem=f09", "engine=ge", "engine.population=30", "budget.generations=4", "budget.stop_on_success=false"]
SCORER = """
from sgp.plugins import error

@error(higher_is_better=True, goal=3)
def matches(text):
    return sum(ours == theirs for ours, theirs in zip(text, "é <")) - abs(len(text) - 3)

def broken(text):
    return 1 / 0
"""
LETTERS = """<text> ::= <letter><text> | <letter><text> | ""\n<letter> ::= a | é | " " | "<" """


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, text in {
        "pagie.bnf": PAGIE,
        "lecture.bnf": LECTURE,
        "letters.bnf": LETTERS,
        "spelling.py": SCORER,
    }.items():
        (tmp_path / name).write_text(text, "utf-8")
    yield tmp_path
    code._trusted.clear()
    code._pinned.clear()
    importing.forget()


def test_a_run_is_named_by_its_grammars_contents_and_replays_without_the_file(folder):
    first = run("out", *SMALL, "engine.grammar=pagie.bnf").runs["run_id"].item()
    (folder / "moved.bnf").write_bytes(b"\xef\xbb\xbf" + PAGIE.replace("\n", "\r\n").encode())
    assert run("out", *SMALL, "engine.grammar=moved.bnf").runs["run_id"].item() == first
    (folder / "pagie.bnf").write_text(LECTURE)
    assert run("out", *SMALL, "engine.grammar=pagie.bnf").runs["run_id"].item() != first
    (folder / "pagie.bnf").unlink()
    assert sgp("replay", "out", first).status == 0


def test_a_sweep_over_grammars_and_its_share_of_invalid_children():
    record = run("out", *SMALL, "engine.grammar=pagie.bnf,lecture.bnf", "engine.prune=true")
    assert record.runs["engine.grammar"].tolist() == ["pagie.bnf", "lecture.bnf"]
    later = record["validity"].query("generation > 0")
    assert 0 < later["invalid"].sum() < later["births"].sum() == 2 * 4 * 30


def test_each_island_may_have_its_own_grammar():
    islands = ["islands.engines=[{},{grammar:lecture.bnf}]", "islands.count=2", "islands.interval=1"]
    record = run("out", *SMALL, "engine.grammar=pagie.bnf", *islands, "islands.migrants=10")
    assert "outside engine.grammar" in set(record.migrations.query("destination == 1")["refusal"])
    assert json.loads(record.runs["config"].item())["islands"]["engines"][1]["rules"] == LECTURE


@pytest.mark.long
def test_ray_gives_the_same_run(shared_ray, folder):
    given = [*SMALL, "engine.grammar=pagie.bnf", "islands.count=2", "islands.interval=2"]
    run("inline", *given), run("ray", *given, *shared_ray, "cluster.workers=2")
    pd.testing.assert_frame_equal(*(table_of(folder / out, "generations") for out in ("inline", "ray")))


@pytest.mark.parametrize("engine", ["ge", "age", "cge", "gggp"])
def test_text_is_scored_by_the_users_function(engine):
    given = ["problem=text", "problem.error=spelling.matches", f"engine={engine}", "engine.grammar=letters.bnf"]
    record = run("out", *given, "engine.population=40", "islands.count=2", "islands.interval=2")
    assert record.runs[["solved", "best_error", "best_size"]].values.tolist() == [[True, -3, 4]]
    assert record.model().text == record.models["formula"].item() == "é <"
    assert "makes no predictions" in refusal("predict", "out", "letters.bnf")
    assert "needs no export" in refusal("export", "out", "--format", "c")


@pytest.mark.parametrize("engine", ["ge", "gggp", "tag3p", "scfg"])
def test_functions_that_only_the_grammar_has_are_fitted_and_simplified(engine, folder):
    (folder / "tanh.bnf").write_text("<e> ::= (<e>*<e>) | np.<f>(<e>*0.9) | x | 1.1\n<f> ::= tanh | abs")
    given = ["problem=formula", "problem.formula=2*tanh(0.6*x)", f"engine={engine}", "engine.grammar=tanh.bnf"]
    given += ["engine.functions=[add,mul]", "engine.fit_steps=20", "engine.simplify=true", "engine.population=60"]
    record = run("out", *given, "budget.generations=2")
    assert "tanh" in record.models["formula"].item() and record.runs["best_error"].item() < 1e-6


def test_a_failing_scorer_is_shown_with_its_text():
    reply = sgp(
        "run", *INLINE, "problem=text", "problem.error=spelling.broken", "engine=ge", "engine.grammar=letters.bnf"
    )
    assert reply.status and "ZeroDivisionError" in reply.out + reply.err and "on the text" in reply.out + reply.err


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("problem=f09 engine=ge engine.grammar=absent.bnf", "cannot read engine.grammar=absent.bnf"),
        ("problem=f09 engine=ge engine.grammar=pagie.bnf engine.rules=x", "not both"),
        ("problem=quartic engine=ge engine.grammar=pagie.bnf", "line 3: in 'x[1]'"),
        ("problem=f09 engine=ge engine.grammar=letters.bnf", "engine.grammar, line 1"),
        ("problem=f09 engine=gggp engine.max_derivation_depth=1", "below the grammar's least, 2"),
        ("problem=f09 engine=cge engine.mutation=[duplication]", "needs engine.grammar"),
        ("problem=ant engine=ge engine.crossover=geometric", "geometric operator needs real or boolean programs"),
        ("problem=text problem.error=spelling.matches", "such as engine=ge"),
        ("problem=text problem.error=spelling.matches engine=ge", "needs engine.grammar"),
    ],
)
def test_refusals(overrides, message):
    assert message in refusal("run", *INLINE, *overrides.split())
