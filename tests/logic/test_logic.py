import itertools
import re

import numpy as np
import pandas as pd
import pytest
from exporting import script, tool
from running import INLINE, refusal, run, sgp
from searching import search_on

from sgp.engines.logic.attributes import Attribute
from sgp.engines.logic.horn import horn_clauses
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.parser import parse

ANY, ZERO, ONE, NEITHER = [1, 1], [1, 0], [0, 1], [0, 0]
PROBLEMS = [("multiplexer", {}), ("parity", {"bits": 3}), ("classifier", {"classes": 4})]


def clause(*fields):
    return [0, *itertools.chain(*fields)]


MULTIPLEXER = [
    clause([ZERO, ONE][at // 2], [ZERO, ONE][at % 2], *(ONE if data == at else ANY for data in range(4)))
    for at in range(4)
]


def first_answer(text, row):
    """What Prolog would say, for clauses whose atoms need no quotes: a class, True, or False."""
    for line in text.splitlines():
        head, _, body = line.partition(" :- ")
        goals = re.findall(r"has\(X, (\w+), (?:V\d+\), member\(V\d+, \[(.*?)\]|(\w+))\)", body)
        assert len(goals) == body.count("has(")
        if body != "fail." and all(str(row[name]) in (some or one).split(", ") for name, some, one in goals):
            return head.rstrip(").").partition(", ")[2] or True
    return False


def lifted_into(receiver, sender):
    into, out = (search.settings.build_migration(search) for search in (receiver, sender))
    return [into.lift(out.graph_of(place)) for place in range(len(sender.population))]


def test_four_clauses_are_the_multiplexer_and_an_empty_field_never_fires():
    search, dead = search_on("logic", "multiplexer"), clause(NEITHER, *[ANY] * 5)
    genomes = [np.ravel(each) for each in (MULTIPLEXER, [dead, *MULTIPLEXER], [dead], [clause(*[ANY] * 6)])]
    programs = search.representation.express(Forest.of(genomes)).programs
    assert search.problem.errors(programs).tolist() == [0, 0, 32, 32]
    assert search.problem.by_row(search.problem.vectors(programs))[2:].sum(axis=1).tolist() == [0, 64]
    texts = [horn_clauses(genome, search.representation.attributes, "out") for genome in genomes]
    assert texts[0] == texts[1] and "out(X) :- has(X, a0, 1), has(X, a1, 0), has(X, d2, 1)." in texts[0].splitlines()
    assert texts[2:] == ["out(_) :- fail.", "out(_)."]


@pytest.mark.parametrize(("name", "own"), PROBLEMS)
def test_the_tree_and_the_text_both_mean_the_bits(name, own):
    search = search_on("logic", name, own, population=30, clauses=6)
    for _ in range(3):
        search.next_generation()
    problem, genomes, clauses = search.problem, search.population.genomes, search.representation
    found = problem.by_row(problem.vectors(search.population.programs))
    labels = list(range(1, 5)) if name == "classifier" else None
    for place in range(30):
        own_clauses = genomes[place].reshape(-1, clauses.width)
        text = horn_clauses(genomes[place], clauses.attributes, "out", labels)
        assert 1 <= len(own_clauses) <= 6
        for case, output in zip(problem.train.cases.T, found[place], strict=True):
            heads = [each[0] for each in own_clauses if each[clauses.fields[:-1] + case].all()]
            assert output == problem.first + (1 + min(heads) if heads else 0)
            assert output == int(first_answer(text, dict(zip(problem.input_names, case + problem.first, strict=True))))


@pytest.mark.parametrize(("name", "own"), PROBLEMS)
def test_programs_are_lifted_with_their_outputs(name, own):
    sender, receiver = search_on("logic", name, own, population=20), search_on("logic", name, own, clauses=40)
    sender.next_generation()
    lifted = receiver.population.genotype_map.programs(Forest.of(lifted_into(receiver, sender)))
    outputs = (sender.problem.vectors(programs) for programs in (lifted, sender.population.programs))
    np.testing.assert_array_equal(*map(sender.problem.by_row, outputs))


@pytest.mark.parametrize(
    ("name", "formula", "reason"),
    [
        ("parity", "xor(d0, xor(d1, d2))", "over engine.clauses"),
        ("classifier", "x1", "gives something other than a class"),
    ],
)
def test_a_program_without_such_clauses_is_refused(name, formula, reason):
    search = search_on("logic", name, clauses=3)
    problem = search.problem
    assert search.representation.lift(lower(Forest.of([parse(formula, problem.domain, problem.input_names)]))) == reason


@pytest.mark.parametrize("generality", [None, 0.75])
def test_by_default_first_clauses_fire_on_many_attributes_too(generality):
    search = search_on("logic", "parity", {"bits": 100, "rows": 300}, population=50, generality=generality)
    search.next_generation()
    fires = search.problem.by_row(search.problem.vectors(search.population.programs)).any(axis=1)
    assert not fires.any() if generality else fires.mean() > 0.9


def test_negation_is_spelled_in_the_problems_functions():
    sender, receiver = search_on("logic", "parity", population=10), search_on("tree", "parity", max_depth=None)
    sender.next_generation()
    assert not any(isinstance(lifted, str) for lifted in lifted_into(receiver, sender))


def test_the_record_and_the_summary_show_the_champions_clauses(tmp_path):
    given = "problem=multiplexer", "engine=logic", "engine.population=50", "budget.evaluations=333"
    printed = sgp("run", *INLINE, *given, f"out={tmp_path}")
    record = run(tmp_path, *given)
    model, text = record.model(), record.models["formula"][0]
    assert model.caption == text and all(line in printed.out + printed.err for line in text.splitlines())
    rows = pd.DataFrame(itertools.product([0, 1], repeat=6), columns=model.input_names)
    assert [first_answer(text, row) for row in rows.to_dict("records")] == model.predict(rows).tolist()


def test_a_table_of_categories_gets_clauses_that_are_its_predictions(tmp_path):
    values = {"colour": ["red", "green", "blue"], "shape": ["ball", "cube"], "wet": [0, 1], "mass": [1.5, 2, 7]}
    table = pd.DataFrame(itertools.product(*values.values()), columns=list(values))
    is_kept = ((table["colour"] != "blue") & (table["shape"] == "ball")) | (table["wet"] == 1)
    table.assign(fate=np.where(is_kept, "keep", "sell")).to_csv(path := tmp_path / "things.csv", index=False)
    given = "problem=csv", f"problem.path={path}", "problem.target=fate", "problem.test_fraction=0", "engine=logic"
    printed = sgp("run", *INLINE, *given, "budget.generations=10", f"out={tmp_path / 'out'}")
    assert "leave out 'mass'" in printed.out + printed.err and "log-odds" not in printed.out + printed.err
    model = run(tmp_path / "out", *given, "budget.generations=10").model()
    said = [first_answer(model.caption, row) for row in table.to_dict("records")]
    assert said == model.predict(table).tolist() == pd.read_csv(path)["fate"].tolist()
    assert script(model, "python", tmp_path)["predict"](table).tolist() == said


@pytest.mark.long
@pytest.mark.parametrize("column", ["7", "My x", "member", "length", "shell", ",", "class"])
def test_prolog_reads_any_name_as_an_atom(column, tmp_path):
    names = ["Red", "it's", "a\\b", "two\nlines", "007", "'). :- halt(3). %", "très"]
    text = horn_clauses(np.array([0, *[1] * len(names), 0]), [Attribute(column, [*names, "other"], [])], "name", "nY")
    facts = "".join(
        f"has({row}, C, A) :- name(C, {list(map(ord, column))}), atom_codes(A, {list(map(ord, name))}).\n"
        for row, name in enumerate([*names, "z"])
    )
    (path := tmp_path / "clauses.pl").write_text(f":- encoding(utf8).\n{facts}{text}\n", "utf-8")
    goal = "forall(between(0, 7, X), (once(class(X, Y)), write(Y)))"
    done = tool("swipl", "-q", "-g", goal, "-t", "halt", path)
    assert (done.stdout, done.stderr) == ("YYYYYYYn", "")


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        (["problem=quartic"], "engine=tree"),
        (["problem=ant"], "engine=tree"),
        (["problem=parity", "problem.bits=4000", "problem.rows=10"], "lower engine.clauses"),
    ],
)
def test_what_does_not_fit_is_refused(given, remedy, tmp_path):
    assert remedy in refusal("run", *INLINE, "engine=logic", *given, f"out={tmp_path}")
