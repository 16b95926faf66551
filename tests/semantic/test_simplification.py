from random import Random

import numpy as np
import pytest
import semantic_runs
from oracles import BOOLEAN, arities, evaluate, random_tree, words_of
from semantic_runs import advanced, built, outputs_of

from sgp.errors import InputError
from sgp.problems.finite_valued import all_cases
from sgp.programs.model import Model
from sgp.programs.parser import parse
from sgp.semantic.algebra import polynomial, weighted_sum
from sgp.semantic.covers import binary_diagram, disjunctive_form
from sgp.semantic.simplification import simplified


def model_of(text, domain, names=("x", "y")):
    return Model(domain, parse(text, domain, names), list(names), "target")


@pytest.mark.parametrize(
    ("domain", "text", "simple"),
    [
        ("boolean", "or(and(x, y), and(x, not(y)))", "x"),
        ("boolean", "nand(xor(y, y), nor(x, y))", "or(x, not(x))"),
        ("real", "0.5*(1 + 2*x) + 0.5*(3 - 2*x)", "2"),
        ("real", "0.25*sin(x) + (1 - 0.25)*(sin(x) + 4*cos(y))", "sin(x) + 3 * cos(y)"),
        ("real", "(x + y)*(x - y) + y*y", "x * x"),
        ("real", "sin(x)", "sin(x)"),
    ],
)
def test_exact_small_cases(domain, text, simple):
    assert simplified(model_of(text, domain)).formula == simple


def terms_of(model):
    """Each conjunction, as {input: value}."""
    words = model.formula.replace("not(", "~").replace("or(", "").replace(")", "").replace(" ", "")
    terms, rest = [], words.split(",")
    while rest:
        count = rest[0].count("and(") + 1
        literals, rest = [literal.replace("and(", "") for literal in rest[:count]], rest[count:]
        terms.append({int(literal.lstrip("~x")): literal[0] != "~" for literal in literals})
    return terms


def test_boolean_forms_keep_the_function_and_the_cover_is_prime_and_irredundant():
    random, cases = Random(0), all_cases(5).astype(bool)

    def covered(*terms):
        rows = [np.all([cases[at] == value for at, value in term.items()] or [np.ones(32)], axis=0) for term in terms]
        return np.any(rows or [np.zeros(32)], axis=0)

    for _ in range(100):
        tree = random_tree(random, arities(BOOLEAN), range(5), 5)
        model = Model("boolean", np.array(words_of(tree, "boolean")), [f"x{at}" for at in range(5)], "y")
        truth = evaluate(tree, cases, BOOLEAN)
        for form in (binary_diagram, disjunctive_form):
            assert outputs_of(form(model), cases).tolist() == truth.tolist()
        terms = terms_of(disjunctive_form(model)) if 0 < truth.sum() < 32 else []
        for term in terms:
            assert (covered(*(other for other in terms if other is not term)) != truth).any()
            assert all((covered({k: v for k, v in term.items() if k != at}) & ~truth).any() for at in term)


def test_parity_of_many_inputs_has_a_small_diagram_and_no_cover():
    names = [f"x{at}" for at in range(40)]
    model = model_of("xor(" * 39 + "x0, " + "), ".join(names[1:]) + ")", "boolean", names)
    assert (
        len(binary_diagram(model).graph.words) - 1 == 40 + 2 * 40 - 2
    )  # the inputs, and 2n - 1 tests of which one is x
    with pytest.raises(InputError, match="disjunctive form needs more"):
        disjunctive_form(model)
    assert simplified(model) is model


@pytest.mark.parametrize(
    ("name", "given", "settings"),
    [
        ("gsgp", {"name": "dnf", "bits": 8, "rows": 30}, {}),
        ("gsgp", {"name": "dnf", "bits": 18, "rows": 30}, {"population": 10, "initial_depth": [1, 2]}),
        ("gsgp", {"name": "classifier", "classes": 4}, {}),
        ("tree", {"name": "classifier", "variables": 4, "classes": 4}, {"population": 50}),
        ("sshc", {"name": "classifier", "variables": 4, "classes": 3}, {"block": "multiple_size", "steps": 20}),
    ],
)
def test_a_champion_keeps_its_function_on_all_inputs(name, given, settings):
    engine, problem = built(name, given, **settings)
    model = advanced(engine, 20).model()
    cases = all_cases(len(problem.input_names), problem.values) + problem.first
    assert (simplified(model).predict(cases.T) == model.predict(cases.T)).all()
    assert simplified(model).size < model.size or name == "tree"


def test_a_solved_classifier_tests_only_the_inputs_that_matter():
    engine, _ = built("sshc", {"name": "classifier", "variables": 4})
    assert simplified(advanced(engine, 5).model()).used_inputs == [0, 1]


def test_a_euclidean_ancestry_of_exponential_size_is_a_short_sum():
    given = {"name": "formula", "formula": "x*y + x", "scaling": False}
    settings = {
        "functions": ["add", "sub", "mul"],
        "variant": "euclidean",
        "crossover_rate": 1,
        "initial_depth": [1, 2],
    }
    engine, _ = built("gsgp", given, population=10, elites=0, tournament_size=2, step=0.01, random_depth=2, **settings)
    model = semantic_runs.model_of(advanced(engine, 80), 0)
    points = np.random.default_rng(0).uniform(-5, 5, (100, 2))
    for form, most in ((weighted_sum, 10_000), (polynomial, 200)):
        assert form(model).size < most < 10**20 < model.size
        np.testing.assert_allclose(form(model).predict(points), model.predict(points), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    "text", ["square(" * 40 + "x + y" + ")" * 40, "square(" * 40 + "x" + ")" * 40, "1e300*(1e300*x)"]
)
def test_a_form_that_would_explode_is_passed_over(text):
    model = model_of(text, "real")
    with pytest.raises(InputError):
        polynomial(model)
    assert simplified(model).size <= model.size
