import json
import math
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import forest_of, random_tree
from running import INLINE, refusal, run, sgp
from searching import search_on

from sgp.engines.graphs.pado_machine import FOOD, MOVE, NONE, RIGHT, WIDTH
from sgp.engines.graphs.pado_model import PadoModel
from sgp.errors import InputError
from sgp.problems.built_in.ant import trail
from sgp.problems.finite_valued import all_cases
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.model import Model
from sgp.programs.primitives import primitive

FIXTURE = Path(__file__).parents[1] / "fixtures" / "pado_3" / "model.json"
FUNCTIONS = {
    **{"add": lambda a, b: a + b, "sub": lambda a, b: a - b, "mul": lambda a, b: a * b},
    **{"pdiv": lambda a, b: a / b if b else 1.0, "eq": lambda a, b: float(a == b)},
    **{"and": min, "or": max, "not": lambda a: 1 - a, "if": lambda a, b, c: b if a > 0 else c},
}


def answer(saved, row):
    """A slow reading of a saved graph, for a row or an ant."""
    own, food, place, heading = saved["pado"], trail(), 0j, 1 + 0j
    stack, memory, at, steps = [], [0.0] * own["memory"], 0, own["steps"]

    def ahead():
        return int((place + heading).imag) % 32, int((place + heading).real) % 32

    for _ in range(own["visits"]):
        action, operand, test, yes, no = own["nodes"][at]
        if action == "stop" or (action in ("move", "left", "right") and (steps := steps - 1) < 0):
            break
        if action == "move":
            memory[0] += food[ahead()]
            food[ahead()], place = False, place + heading
        heading *= {"left": -1j, "right": 1j}.get(action, 1)
        if action == "push":
            stack.append(float(row[operand["input"]]) if isinstance(operand, dict) else operand)
        elif action == "apply" and len(stack) >= (arity := primitive(saved["domain"], operand).arity):
            stack[-arity:] = [FUNCTIONS[operand](*stack[-arity:])]
        elif action == "answer" and stack:
            memory[0] = stack[-1]
        elif len(stack) >= {"read": 1, "write": 2}.get(action, math.inf):
            index = stack.pop()
            cell = (operand + (int(index) if abs(index) < 2**52 else 0)) % len(memory)
            if action == "read":
                stack.append(memory[cell])
            else:
                memory[cell] = stack.pop()
        holds = food[ahead()] if test == "food" else test == "always" or (stack and stack[-1] > 0)
        at = yes if holds else no
    return memory[0]


def test_three_nodes_eat_eleven_pellets():
    graph = np.array([[NONE, 0, FOOD, 1, 2], [MOVE, 0, FOOD, 0, 0], [RIGHT, 0, FOOD, 0, 0]]).ravel()
    model = search_on("pado", "ant").problem.model(graph)
    assert Model.from_json(model.to_json()).pellets() == 11
    assert model.formula == "0: none; go to 1 if food is ahead, else 2\n1: move; go to 0\n2: right; go to 0"


@pytest.mark.parametrize("name", ["sextic", "multiplexer", "classifier", "ant"])
def test_the_interpreter_agrees_with_a_slow_one_on_whole_genomes(name):
    own = {"steps": 60} if name == "ant" else {}
    search = search_on("pado", name, own, population=60, memory=3, visits=None if own else 30)
    for _ in range(3):
        search.next_generation()
    problem, programs, genomes = search.problem, search.population.programs, search.population.genomes
    rows = {"sextic": np.linspace(-3, 3, 7)[:, None], "multiplexer": all_cases(6).T[::5]}.get(
        name, [[1, 2, 3], [3, 3, 1]]
    )
    seen = set()
    for place in range(60):
        whole, model = (json.loads(problem.model(each[place]).to_json()) for each in (genomes, programs))
        model = Model.from_json(json.dumps(model))
        found = [model.pellets()] if own else model.predict(rows).tolist()
        assert found == [answer(whole, row) for row in ([None] if own else rows)]
        assert search.population.errors[place] == (89 - found[0] if own else problem.train_error(model))
        seen.add(tuple(found))
    assert len(seen) > 3


def test_operators_keep_arcs_and_sizes_in_range():
    pado = search_on("pado", "sextic", max_nodes=9).representation
    graphs, sizes = pado.first_genomes(300), set()
    for _ in range(5):
        graphs = pado.mutations[0][1](pado.crossover[1](graphs, graphs.take(np.roll(np.arange(300), 1))))
        for nodes in (graphs[place].reshape(-1, WIDTH) for place in range(300)):
            assert nodes[:, 3:].min() >= 0 and nodes[:, 3:].max() < len(nodes)
            sizes.add(len(nodes))
    assert sizes == set(range(2, 10))


@pytest.mark.parametrize("name", ["sextic", "multiplexer", "ant"])
def test_a_tree_is_lifted_with_its_error(name):
    search, draws, reasons = search_on("pado", name), random.Random(0), set()
    plain, genotype_map = search.problem.plain, search.population.genotype_map
    functions = {each: primitive(plain.domain, each).arity for each in search.settings.functions}
    leaves = [*range(len(plain.input_names)), *[0.25] * (name == "sextic")]
    for _ in range(60):
        tree = forest_of([random_tree(draws, functions, leaves, draws.randrange(8))], plain.domain)
        if isinstance(lifted := genotype_map.lift(lower(tree)), str):
            reasons.add(lifted)
            assert tree.nodes > 30
        else:
            assert search.problem.errors(genotype_map.programs(Forest.of([lifted]))) == plain.errors(tree)
    assert reasons == {"over engine.max_nodes"}


@pytest.mark.parametrize("selection", ["tournament", "downsampled_lexicase", "novelty"])
def test_a_table_is_scaled_tested_and_predicted_through_the_machine(selection, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).uniform(-2, 2, (60, 2)), columns=["a", "b"])
    table.assign(y=3 * table.a * table.b + 5).to_csv(path := tmp_path / "table.csv", index=False)
    given = f"problem.path={path}", "problem.target=y", f"problem.test_path={path}", f"engine.selection={selection}"
    record = run(tmp_path / "out", "problem=csv", "engine=pado", *given, "engine.population=50", "budget.generations=3")
    printed = np.array(sgp("predict", record.out, path).out.split()[1:], float)
    error = np.sqrt(np.mean((printed - pd.read_csv(path).y) ** 2))
    assert isinstance(record.model(), PadoModel) and printed.std() > 0
    assert record.runs[["best_error", "test_error"]].iloc[0].tolist() == pytest.approx([error, error], abs=1e-9)
    assert "no export" in refusal("export", record.out)


def test_trees_migrate_in_and_graphs_stay(tmp_path):
    mixed = "islands.count=2", "islands.engines=[tree,pado]", "islands.interval=2", "budget.generations=5"
    moves = run(tmp_path, "problem=multiplexer", "engine.population=30", "engine.max_size=20", *mixed).migrations
    assert moves.loc[moves["destination"] == 1, "accepted"].all()
    assert set(moves.loc[moves["destination"] == 0, "refusal"]) <= {"has no graph to travel as", "over engine.max_size"}


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ("problem=lid", "engine=tree"),
        ("engine.selection=behavioural", "expressions"),
        ("engine.max_size=9", "max_size"),
    ],
)
def test_what_does_not_fit_is_refused(given, remedy, tmp_path):
    problem = [] if given.startswith("problem") else ["problem=parity"]
    assert remedy in refusal("run", *INLINE, "engine=pado", *problem, given, f"out={tmp_path}")


@pytest.mark.parametrize("given", ["engine.functions=[prog2]", "engine.memory=3", "engine.visits=50"])
def test_settings_that_an_ant_does_not_read_are_named(given, tmp_path):
    reply = sgp("run", *INLINE, "engine=pado", "problem=ant", given, "budget.evaluations=9", f"out={tmp_path}")
    named = [line.split()[0] for line in (reply.out + reply.err).splitlines() if "no effect" in line]
    assert named == ([] if "visits" in given else [given.partition("=")[0]])


def test_a_model_of_format_3_loops_through_its_memory():
    """It counts n down in cell 1, and multiplies cell 0 by it."""
    model = Model.from_json(FIXTURE.read_text())
    assert model.predict([[n] for n in range(1, 7)]).tolist() == [2 * math.factorial(n) + 1 for n in range(1, 7)]
    assert model.to_json() == FIXTURE.read_text().strip()


@pytest.mark.parametrize(
    "node",
    [
        *(["none", 0, "always", 0, 99], ["none", 0, "food", 0, 0], ["move", 0, "always", 0, 0]),
        *(["push", {"input": 1}, "always", 0, 0], ["read", -1, "always", 0, 0], ["apply", 3, "always", 0, 0]),
    ],
    ids=str,
)
def test_a_damaged_graph_is_not_run(node):
    saved = json.loads(FIXTURE.read_text())
    saved["pado"]["nodes"][0] = node
    with pytest.raises(InputError, match="damaged"):
        Model.from_json(json.dumps(saved))
