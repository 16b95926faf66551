"""The benchmark `everything`: its caps, its arithmetic, and that it reaches what the catalogues list."""

import os
from functools import partial

import numpy as np
import pytest

from benchmarks.costs.axes import Point
from benchmarks.costs.capping import MOST_BYTES, TOO_SLOW, Cost, capped
from benchmarks.costs.searching import search
from benchmarks.costs.series import CostSeries
from benchmarks.costs.subjects import subjects
from sgp.search.recipe import ENGINES

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def spin():
    while True:
        pass


def holding(size):
    return lambda: Cost({"all": np.ones(size, np.uint8).sum()}, (1.0,))


def test_a_case_is_capped_and_its_peak_is_its_own():
    assert capped(spin, 0.1) == TOO_SLOW
    assert capped(holding(2 * MOST_BYTES), 60) == "over the cap on memory"
    assert capped(lambda: os._exit(3), 60) == "died with status 3"
    assert capped(holding(100_000_000), 60).peak == pytest.approx(1e8, rel=0.3)


def test_quadratic_growth_is_found_and_not_followed_past_the_cap():
    def case(size):
        return Cost({"linear": size / 500, "square": size**2 / 1e4, "brief": size**3 / 1e9}, (1.0,))

    series = CostSeries("subject", "axis")
    for size in (10, 100, 1000):
        series.measure(size, partial(case, size), seconds=30)
    assert series.growth() == (pytest.approx(2), "square")
    assert series.ending == (1000, "would take about 102 s")


def test_distance_is_over_the_generations_that_both_made():
    reference = CostSeries("tree", "axis", costs={10: Cost({}, (4.0, 2.0, 1.0))})
    series = CostSeries("other", "axis", reference, costs={10: Cost({}, (9.0, 6.0)), 20: Cost({}, (1.0,))})
    assert series.distances() == {10: 3}


def test_every_engine_is_a_subject_and_a_search_has_the_size_asked_for():
    tree, *_ = everything = subjects()
    assert {subject.engine["name"] for subject in everything if subject.part == "engines"} == set(ENGINES)
    assert 250 < search(tree, Point(nodes=500, islands=3), seconds=0).nodes <= 500
