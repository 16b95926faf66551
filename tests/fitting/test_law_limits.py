"""Where a law, or a claim about its constants, must give way to the rows and to what the user asked for."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from islands.common_ground import CommonChampion
from islands.settings import Archipelago
from sgp.engines.recipes.tree import TreeRecipe
from sgp.errors import InputError
from sgp.fitting.archive import FrontArchive
from sgp.fitting.finalists import finalists
from sgp.fitting.laws import form
from sgp.fitting.laws.best_first import BestFirst
from sgp.fitting.laws.sample import sample_of
from sgp.fitting.laws.stage import LAW_WORDS
from sgp.fitting.laws.standing import LawStanding
from sgp.fitting.postprocessing import Postprocessor
from sgp.fitting.preset import fitted_defaults
from sgp.fitting.rules import rules_for
from sgp.problems.regression import Regression, Scoring
from sgp.programs.forest import Forest
from sgp.programs.graph import lower
from sgp.programs.parser import parse
from sgp.programs.value_types import REAL
from sgp.programs.words import constant
from sgp.randomness import stream
from sgp.tables.dataset import table_from_arrays

SETTINGS = TreeRecipe(**fitted_defaults([{}], True))
X, NOISE = np.random.default_rng(0).uniform(1, 3, (200, 2)), np.random.default_rng(1).normal(0, 0.01, 200)
PLANETS = pd.DataFrame(
    {
        "mass": [0.05528, 0.8157, 1, 0.1075, 317.9, 95.14, 14.54, 17.09, 0.002178],
        "diameter": [0.3825, 0.9489, 1, 0.5325, 11.21, 9.449, 4.007, 3.883, 0.1863],
        "distance": [0.387, 0.7233, 1, 1.524, 5.204, 9.572, 19.16, 30.18, 39.48],
    }
)
PERIODS = [0.241, 0.6153, 1, 1.881, 11.86, 29.43, 83.76, 163.7, 248]


def problem_of(inputs, target, **scoring):
    data = table_from_arrays(inputs, target, [f"x{at}" for at in range(inputs.shape[1])], "y", 0, None).split(0)
    return Regression(data, Scoring(scaling=True, **scoring))


def rules_of(problem):
    return rules_for(REAL, SETTINGS.all_functions, (), problem.input_box(), problem.input_spacings())


def trees_of(problem, *texts):
    return Forest.of([parse(text, REAL, problem.input_names, SETTINGS.all_functions) for text in texts])


def test_a_tiny_rounded_table_gives_its_law_and_no_more():
    problem = problem_of(PLANETS.to_numpy(), np.array(PERIODS))
    by_chance = "x2**1.5 + 2.8447e-11 * x0 * (x0**2 + x2) * (3.662 - x2)**5"  # which a search found
    front = trees_of(problem, "x2", "x2**1.5", "x2**1.5 + x1", "x2**1.5 + x0 + x1 * x2", by_chance)
    settings = SETTINGS.model_copy(update={"noise_model": "auto"})
    members = finalists(front, problem.errors(front), None, problem, settings, rules_of(problem), 0)
    (chosen,) = [member for member in members if member.is_chosen]
    assert re.fullmatch(r"([\d.]+ \* )?x2\*\*(\(3/2\)|1\.49\d*)", chosen.model.formula)
    assert chosen.relative_above < np.inf and not chosen.outliers


def test_laws_that_have_too_many_constants_for_the_rows_still_count_as_work():
    sample = sample_of(X[:3].T, X[:3, 0], np.ones(3), np.ones(2, bool), np.inf, True)
    search = BestFirst(sample, [form.SUM], stream(0))
    search.add(form.added(form.term(1.0, np.eye(2)[0]), form.term(1.0, np.eye(2)[1])))
    assert search.passes and not search.pool.laws


def test_a_target_whose_squares_underflow_is_refused():
    with pytest.raises(InputError, match="below 1e-150"):
        Scoring().problem_of(problem_of(X, 1e-200 * X[:, 0]).data)


def test_a_law_that_is_undefined_in_a_row_outside_the_sample_is_no_candidate():
    inputs, target = X.copy(), X[:, 0] / X[:, 1] + NOISE
    inputs[0, 1] = 0
    whole = problem_of(inputs, target)
    rows, front = whole.on_rows(slice(1, None)), trees_of(whole, "x0", "x0 - x1")
    for problem, has_law in ((rows, True), (whole, False)):
        candidates, _ = LawStanding(rows, problem, SETTINGS, rules_of(whole)).candidates(
            trees_of(whole, "x0 / x1"), front
        )
        assert np.isinf(whole.errors(candidates)).any() == has_law


@pytest.mark.parametrize(
    ("choice", "scoring", "is_kept"),
    [
        ("description_length", {}, False),
        ("least_error", {}, True),
        ("description_length", {"error": "hits", "tolerance": 0.01}, True),
    ],
)
def test_a_law_displaces_longer_formulas_only_where_length_decides(choice, scoring, is_kept):
    problem = problem_of(X, X[:, 0] / X[:, 1] + NOISE, **scoring)
    front, settings = trees_of(problem, "x0 / x1 + 0.0001 * x0 * x0"), SETTINGS.model_copy(update={"choice": choice})
    standing = LawStanding(problem, problem, settings, rules_of(problem))
    assert (front.nodes in standing.candidates(trees_of(problem, "x0 / x1"), front)[0].sizes) == is_kept


def test_a_smoothed_target_does_not_resolve_a_closed_form():
    """The slope's true standard error is 5%, and that on the smoothed target is 0.5%."""
    noise = NOISE - X[:, 0] * (X[:, 0] @ NOISE) / (X[:, 0] @ X[:, 0])
    problem = problem_of(X, 3.15 * X[:, 0] + 45 * noise)
    for noise_share, is_claimed in ((1.0, True), (0.1, False)):
        tree = Postprocessor(problem, SETTINGS, rules_of(problem), noise_share)(trees_of(problem, "x0"))[0]
        assert (constant(np.pi) in tree) == is_claimed


def test_the_law_of_a_view_reaches_the_final_choice():
    """Intervals cannot bound this law, so it never enters the population."""
    a, b, c = (inputs := np.random.default_rng(3).uniform(1, 4, (300, 3))).T
    law = np.sqrt(a * a + b * b - 2 * a * b * np.cos(c))
    problem = problem_of(inputs, law + np.random.default_rng(4).normal(0, 0.001, 300))
    search = SimpleNamespace(local_search=SimpleNamespace(settings=SETTINGS))
    front = FrontArchive()
    front.add(trees := trees_of(problem, "x0", "x0 + x1"), problem.errors(trees))
    words = trees_of(problem, "sqrt(x0**2 + x1**2 - 2 * x0 * x1 * cos(x2))")[0]
    search.local_search.front = lambda: front.state() | {LAW_WORDS: words}
    common = CommonChampion(problem, Archipelago(count=1, views=["sample"]).island_views.problem(problem, 0, 0), search)
    common._program = lower(trees.take(slice(1)))
    assert next(each for each in common.finalists([common.front()], 0) if each.is_chosen).error < 0.002
