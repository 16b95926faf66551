"""Equal rows: copies stay on one side of the split, and independent rows that coincide do not have to."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest

from sgp.tables.dataset import read_table
from sgp.tables.settings import TableSettings

SEEDS = range(12)


@pytest.fixture
def splits(write):
    def splits(frame, **settings):
        table = read_table(TableSettings(path=write(frame.to_csv(index=False)), **settings))
        return [table.split(seed) for seed in SEEDS]

    return splits


def rows(inputs, target):
    return list(zip(map(tuple, inputs.T), target, strict=True))


def memorised(data):
    """The test predictions of a look-up table, which gains most from a copy and loses most from a label held out."""
    seen = defaultdict(list)
    for case, target in rows(data.train_inputs, data.train_target):
        seen[case].append(target)
    summary = (lambda targets: Counter(targets).most_common(1)[0][0]) if data.labels else np.mean
    return np.array([summary(seen.get(case, data.train_target)) for case in map(tuple, data.test_inputs.T)])


def accuracy(datasets):
    return np.mean([(memorised(data) == data.test_target).mean() for data in datasets])


def factors(random, count, levels, columns):
    return pd.DataFrame({f"f{index}": random.choice(levels, count) for index in range(columns)})


def repeated(frame, how, random):
    again = {"twice": [frame], "thrice": [frame, frame], "partly": [frame.sample(frac=0.4, random_state=1)]}
    again["unevenly"] = [frame.sample(frac=4, replace=True, random_state=2)]
    return pd.concat([frame, *again[how]]).sample(frac=1, random_state=random.integers(100))


@pytest.mark.parametrize("settings", [{}, {"folds": 4}])
@pytest.mark.parametrize("pastings", [1, 2])
@pytest.mark.parametrize(("levels", "columns"), [(["u", "v", "w"], 1), (["u", "v", "w"], 2), ([0, 1], 3)])
def test_independent_rows_of_few_cases_score_as_their_rule_does(splits, levels, columns, pastings, settings):
    random = np.random.default_rng(5)
    frame = factors(random, 900, levels, columns)
    is_right = random.random(900) < 0.8
    frame["y"] = np.where((frame.f0 == levels[0]) == is_right, "up", "down")
    assert accuracy(splits(pd.concat([frame] * pastings), **settings)) == pytest.approx(is_right.mean(), abs=0.03)


@pytest.mark.parametrize("noise", [0, 1])
def test_so_do_those_with_a_coarse_numeric_target(splits, noise):
    random = np.random.default_rng(6)
    frame = factors(random, 700, ["u", "v", "w", "x"], 1)
    errors = noise * random.integers(-1, 2, 700)
    frame["y"] = frame.f0.map({"u": 1, "v": 5, "w": 2, "x": 9}) + errors
    squared = [((memorised(data) - data.test_target) ** 2).mean() for data in splits(frame)]
    assert np.mean(squared) == pytest.approx(errors.var(), rel=0.06)


@pytest.mark.parametrize("how", ["twice", "thrice", "partly", "unevenly"])
@pytest.mark.parametrize("inputs", ["measured", "one measured", "many factors", "few factors"])
@pytest.mark.parametrize("has_classes", [False, True])
def test_no_copy_reaches_the_test_rows(splits, how, inputs, has_classes):
    random = np.random.default_rng(7)
    frame = {
        "measured": pd.DataFrame(random.normal(size=(150, 3)), columns=list("abc")),
        "one measured": pd.DataFrame({"a": random.normal(size=150)}),
        "many factors": factors(random, 150, ["u", "v", "w"], 8),
        "few factors": factors(random, 150, ["u", "v"], 2),
    }[inputs]
    frame["y"] = random.choice(["up", "down"], 150) if has_classes else random.normal(size=150)
    datasets = splits(repeated(frame, how, random))
    if has_classes and inputs == "few factors":  # equal rows need not be copies, but memorising must not pay
        assert accuracy(datasets) < 0.6
        return
    for data in datasets:
        assert set(rows(data.train_inputs, data.train_target)).isdisjoint(rows(data.test_inputs, data.test_target))


@pytest.mark.parametrize("how", [None, "twice", "partly"])
def test_random_labels_score_one_half_where_copies_and_chance_are_mixed(splits, how):
    random = np.random.default_rng(8)
    frame = factors(random, 1200, [0, 1], 9).assign(y=random.choice(["up", "down"], 1200))
    assert accuracy(splits(repeated(frame, how, random) if how else frame)) == pytest.approx(0.5, abs=0.04)


def test_a_small_truth_table_repeated_many_times_is_tested_on_all_its_cases(splits):
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": ["off", "on", "on", "off"]})
    assert accuracy(splits(pd.concat([frame] * 30))) == 1
