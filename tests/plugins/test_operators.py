"""The tree view, and operators, selections and engines that are written on it."""

import random
from collections import Counter, defaultdict, deque

import numpy as np
import pytest
from evolving import Run
from running import INLINE, SMALL, run, sgp

from islands import RunsFailed
from sgp.plugins import Language, Node
from sgp.plugins.code import user_request
from sgp.plugins.saving import Saver, restored


@pytest.fixture
def language():
    search = Run(functions=["add", "sub", "sin", "if"], max_size=20, max_depth=3)
    return Language.of(search.settings, search.problem)


def test_a_tree_is_read_and_rebuilt_by_place(language):
    tree = language.parse("if(x, sin(2.5), x - 1)")
    assert [node.name for node in tree] == ["x", "constant", "sin", "x", "constant", "sub", "if"]
    assert (tree[1].is_constant, tree.value(1), tree.root, len(tree), tree.depth) == (True, 2.5, Node("if", 3), 7, 2)
    assert list(map(str, tree.children)) == ["x", "sin(2.5)", "x - 1.0"]
    assert (tree.subtree(5), tree.subtree(-2), tree.subtree(-1)) == (tree.children[2], tree.children[2], tree)
    total = language.call("add", language.input("x"), language.constant(-3))
    assert tree.replace(2, total) == tree.replace(-5, total) == language.parse("if(x, x + -3, x - 1)")
    assert tree.replace(-1, total) == total and len({total, tree.replace(6, total)}) == 1
    assert str(tree.with_children(*tree.children[::-1])) == "if(x - 1.0, sin(2.5), x)"
    assert str(tree) == "if(x, sin(2.5), x - 1.0)"


def test_a_language_makes_only_programs_of_the_run(language):
    x, rng = language.input("x"), random.Random(0)
    for mistake in (lambda: language.call("mul", x, x), lambda: language.parse("x * x")):
        with pytest.raises(ValueError, match=r"mul is not in engine\.functions"):
            mistake()
    with pytest.raises(ValueError, match="takes 2 arguments"):
        language.call("add", x)
    with pytest.raises(ValueError, match="cannot be a constant"):
        language.constant(np.nan)
    assert {language.random_tree(rng, 2).depth for _ in range(100)} == {0, 1, 2}
    assert language.fits(language.parse("sin(sin(sin(x)))")) and not language.fits(
        language.parse("sin(sin(sin(sin(x))))")
    )


def test_attributes_come_back_as_they_were(language):
    plain = {(1, "a"): [None, True, -0.0, 2**80], language.input("x"): {3}, "c": Counter("aab"), "d": deque([1.5], 3)}
    values = {"plain": plain, "lists": defaultdict(list, a=[np.float32(2), np.inf]), "array": np.eye(2, dtype=np.int8)}
    saver = Saver("key")
    again = restored(saver.arrays({name: saver.encoded(value) for name, value in values.items()}), "key", language)
    assert repr(again) == repr(values)


@pytest.mark.parametrize("module", ["operators", pytest.param("kernels", marks=pytest.mark.long)])
def test_children_are_what_the_operator_returns(module):
    given = {"initial_programs": ["x - sin(x)"], "elites": 0, "functions": ["sub", "sin"]}
    with user_request():
        mutating = Run(**given, mutation=[f"{module}.swap"], mutation_rate=1, crossover_rate=0)
        crossing = Run(
            **given, crossover=f"{module}.graft", mutation_rate=0, crossover_rate=1, max_size=4, population=300
        )
    language, children = Language.of(mutating.settings, mutating.problem), []
    for search in (mutating, crossing):
        search.advance(2)
        children.append(set(map(str, language.trees(search.engine.population.programs))))
    assert children == [{"sin(x) - x"}, {"x", "sin(x)", "x - x", "x - sin(x)"}]  # larger ones break the limit


def test_parents_are_those_that_the_selection_returns(write):
    write("""
        def least(population, count, rng):
            return [int(population.case_errors.sum(axis=1).argmin())] * count
    """)
    given = (
        "engine.initial_programs=[x,x-x,x+x]",
        "engine.crossover_rate=0",
        "engine.mutation_rate=0",
        "engine.elites=0",
    )
    record = run("out", *SMALL, *given, "engine.selection=mine.least", "budget.generations=1", "probes=[programs]")
    assert set(record.programs.formula) == {"x - x"}


def test_each_island_and_seed_has_its_own_random_numbers(write):
    write("def noise(tree, rng): return tree.language.constant(rng.random() + rng.numpy.random())")
    given = "engine.mutation=[mine.noise]", "engine.mutation_rate=1", "engine.elites=0", "budget.generations=1"
    record = run("out", *SMALL, *given, "islands.count=2", "repeats=2", "probes=[programs]")
    assert record.programs.formula.nunique() == 80
    shared = run("shared", *SMALL, *given, "islands.count=2", "islands.shared_stream=true", "probes=[programs]")
    assert shared.programs.formula.nunique() == 20


def test_an_engine_keeps_to_an_evaluation_budget_and_takes_migrants(write):
    write("""
        from sgp.plugins import Engine

        class Brooding(Engine):
            def step(self):
                best = self.trees[self.errors.index(min(self.errors))]
                rivals = self.crossed(self.mutated([best] * 7, "point"), self.trees[:7])
                self.errors[:7], self.trees[:7] = self.evaluate(rivals), rivals
    """)
    islands = "islands.count=3", "islands.interval=2", "islands.engines=[mine.Brooding,tree]"
    record = run("out", *SMALL, "engine=mine.Brooding", *islands, "budget.evaluations=250")
    assert record.runs.evaluations.tolist() == [250]
    assert set(record.migrations.query("accepted").destination) == {0, 1, 2}


@pytest.mark.parametrize(
    ("setting", "text", "expected"),
    [
        ("engine.mutation=[mine.f]", "def f(tree, rng): return tree.children[0]", "when tried on x: IndexError"),
        ("engine.mutation=[mine.f]", "def f(tree, rng): return tree,", "must return one tree, not (x,)"),
        ("engine.mutation=[mine.f]", "def f(tree, rng): return tree.language.constant(random.random())", "its `rng`"),
        (
            "engine.mutation=[mine.f]",
            "class f:\n def __call__(self, tree, rng):\n  self.x = object()\n  return tree",
            "self.x",
        ),
        ("engine.mutation=[mine.f]", "f = 3", "a function or a class"),
        ("engine.mutation=[mine.f]", "@kernel\ndef f(tree, symbols, rng): return tree[1:]", "one postfix tree"),
        (
            "engine.mutation=[mine.f]",
            "@kernel\ndef f(tree, symbols, rng):\n tree[5] = 0\n return tree",
            "mine.py:2: IndexError",
        ),
        ("engine.crossover=mine.f", "def f(tree, rng): return tree", "(parent, donor, rng)"),
        ("engine.selection=mine.f", "def f(population, count, rng): return [20] * count", "numbers from 0 to 19"),
        ("engine.selection=mine.f", "def f(p, count, rng): return [int(1 / e) for e in p.errors]", "ZeroDivisionError"),
        ("islands.topology=mine.f", "def f(count): return [(0, count)]", "islands from 0 to 1, not (0, 2)"),
        ("engine=mine.f", "class f(Engine):\n def step(self): pass", "must evaluate a tree"),
        ("engine=mine.f", "class f(Engine):\n def step(self): self.evaluate([self.trees.pop()])", "must keep"),
        ("engine=mine.f", "class f(Engine): pass", "needs the method step"),
        ("engine=mine.f", "class f: pass", "must be a subclass"),
        ("probes=[mine.f]", "def f(population): return {}", "must state its table's columns"),
        ("probes=[mine.f]", "@probe(n=int)\ndef f(population): return {'n': 0.5}", "n: int, not {'n': 0.5}"),
    ],
)
def test_a_plug_in_that_fails_its_trial_is_refused_before_the_run(write, folder, setting, text, expected):
    write(f"import random; from sgp.plugins import Engine, kernel, probe\n{text}")
    reply = sgp("run", *SMALL, *INLINE, "islands.count=2", setting)
    assert reply.status == 2 and expected in reply.err, reply.err
    assert not (folder / "results").exists()


def test_under_gsgp_a_probe_gets_errors_but_no_programs(write):
    write("""
        from sgp.plugins import probe

        @probe(least=float)
        def least(population):
            return {"least": min(population.errors)}

        @probe(first=float)
        def first(population):
            return {"first": population.outputs[0, 0]}
    """)
    given = "problem=sextic", "engine=gsgp", "engine.population=10", "budget.generations=2"
    record = run("out", *given, "probes=[mine.least]")
    assert record["mine.least"]["least"].tolist() == record.generations.best_error.tolist()
    with pytest.raises(RunsFailed, match="only errors and sizes"):
        run("other", *given, "probes=[mine.first]")
