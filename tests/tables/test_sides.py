"""Which rows fall on which side of a split. The input `row` says which row of the file each is."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from sgp.errors import InputError
from sgp.tables.dataset import read_table, table_from_arrays
from sgp.tables.frames import encoded
from sgp.tables.matching import read_inputs
from sgp.tables.settings import TableSettings

ROWS = np.arange(120)


@pytest.fixture
def table(write):
    def table(columns, **settings):
        frame = pd.DataFrame({"at": np.arange(len(next(iter(columns.values())))), **columns})
        frame = frame if "y" in frame else frame.assign(y=frame["at"] % 7 + 0.5)
        inputs = [name for name in frame if name not in ("y", *map(settings.get, ("group", "time", "weight")))]
        settings = {"target": "y", "inputs": inputs, **settings}  # listed, since `at` counts the rows
        return read_table(TableSettings(path=write(frame.to_csv(index=False)), **settings))

    return table


def sides(table, seed=0, fold=None):
    data = table.split(seed, fold)
    return data.train_inputs[0].astype(int), data.test_inputs[0].astype(int)


@pytest.mark.parametrize("settings", [{}, {"folds": 4}])
def test_a_group_stays_on_one_side_and_is_no_input(table, settings):
    patients = np.random.default_rng(0).integers(0, 25, 120)
    grouped = table({"patient": [f"p{patient}" for patient in patients]}, group="patient", **settings)
    assert grouped.input_names == ["at"]
    tested = set()
    for seed in range(40):
        train, test = sides(grouped, seed)
        assert sorted([*train, *test]) == ROWS.tolist() and 12 <= len(test) <= 50
        assert set(patients[train]).isdisjoint(patients[test])
        tested |= set(test)
    assert tested == set(ROWS)


def test_a_column_with_a_role_is_an_input_or_the_target_only_if_named(table, write, refused):
    for role in ("time", "group", "weight"):
        assert table({"day": ROWS + 1}, inputs=None, **{role: "day"}).input_names == ["at"]
    assert table({"day": ROWS * 2}, time="day", inputs=["at", "day"]).input_names == ["at", "day"]
    path = write("a,y,site\n1,2,1\n2,3,1\n3,5,2\n4,6,2\n")
    assert read_table(TableSettings(path=path, group="site")).target_name == "y"
    refused(lambda: table({"day": ROWS}, time="y"), "cannot also be problem.time")


def test_groups_larger_than_the_test_share_still_split(table, refused):
    assert len(sides(table({"site": ROWS // 60}, group="site"))[1]) == 60
    refused(lambda: table({"site": ROWS * 0}, group="site"), "2 different values of problem.group")
    refused(lambda: table({"site": ROWS % 3}, group="site", folds=5), "has 3", "problem.folds")


@pytest.mark.parametrize("sizes", [[31, 31, 31, 27], [40, 40, 39, 1]])
def test_large_groups_have_their_turn_and_a_tiny_one_is_no_test(table, sizes):
    sites = np.repeat(range(4), sizes)
    grouped = table({"site": sites}, group="site")
    tests = [sides(grouped, seed)[1] for seed in range(80)]
    assert min(map(len, tests)) >= 27 and max(map(len, tests)) <= 41
    assert min(Counter(site for test in tests for site in set(sites[test])).values()) >= 10


@pytest.mark.parametrize("settings", [{}, {"folds": 3}])
def test_groups_in_time_are_tested_whole_on_what_came_before_them(table, refused, settings):
    patients = ROWS // 6
    days = patients * 2 + ROWS % 6
    timed = table({"patient": patients, "day": days}, group="patient", time="day", **settings)
    for seed in range(3):
        train, test = sides(timed, seed)
        assert len(test) == 30 and set(patients[train]).isdisjoint(patients[test])
        assert sorted(train) == ROWS[days < days[test].min()].tolist()
    refused(lambda: table({"patient": patients, "day": ROWS % 6}, group="patient", time="day"), "a group begins")


def test_a_category_of_test_rows_alone_is_no_input_but_can_be_predicted(table, write, refused):
    kinds = np.where(ROWS < 118, np.array(["b", "c"])[ROWS % 2], "a")
    data = table({"kind": kinds, "day": ROWS}, time="day").split(0)
    plain = table({"kind": np.where(kinds == "a", "b", kinds), "day": ROWS}, time="day").split(0)
    assert data.input_names == plain.input_names == ["at", "kind=b", "kind=c"]
    assert np.array_equal(data.train_inputs, plain.train_inputs) and data.test_inputs[1:].sum() == 28
    expected = [[1, 2], [0, 0], [0, 1]]
    assert read_inputs(write("at,kind\n1,a\n2,c\n", "new.csv"), data.encoding, range(3)).tolist() == expected
    assert encoded(pd.DataFrame({"at": [1, 2], "kind": ["a", "c"]}), data.encoding).T.tolist() == expected
    refused(lambda: read_inputs(write("at,kind\n1,d\n2,c\n", "new.csv"), data.encoding, range(3)), "'d'")


def test_a_frame_may_say_yes_and_no_as_its_file_did(table):
    encoding = table({"member": np.array(["yes", "no"])[ROWS % 2], "kind": np.array(["a", "b"])[ROWS // 60]})
    encoding = encoding.split(0).encoding
    frame = pd.DataFrame({"at": 0, "kind": "a", "member": ["Yes", "no", "0.5", "NA", None]})
    np.testing.assert_array_equal(encoded(frame, encoding)[:, 1], [1, 0, 0.5, np.nan, np.nan])
    with pytest.raises(InputError, match=r"'member' had numbers.*'maybe'"):
        encoded(frame.assign(member="maybe"), encoding)


@pytest.mark.parametrize("form", [None, "%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y", "%m/%d/%Y %H:%M", "%d %b %Y"])
def test_the_latest_rows_are_tested_and_equal_times_stay_together(table, form):
    days = np.random.default_rng(1).permutation(ROWS // 4) * 9
    when = (pd.Timestamp("2023-11-20") + pd.to_timedelta(days, "D")).strftime(form) if form else days
    timed = table({"when": when}, time="when", test_fraction=0.26)
    train, test = sides(timed)
    assert timed.input_names == ["at"] and (len(train), len(test)) == (88, 32)
    assert days[train].max() < days[test].min()


@pytest.mark.parametrize(
    ("times", "complaint"),
    [(["01/02/2024", "02/01/2024", "03/03/2024"], "day or the month first"), (["2024-01-01", "soon", "x"], "row 3")],
)
def test_times_that_have_no_certain_order_are_refused(table, refused, times, complaint):
    refused(lambda: table({"when": times}, time="when"), "column 'when'", complaint)


def test_folds_in_time_learn_from_the_past_alone(table):
    timed = table({"day": ROWS[::-1]}, time="day", folds=3)
    for fold in (1, 2, 3):
        train, test = (sorted(119 - side) for side in sides(timed, fold=fold))
        assert (train, test) == (list(range(30 * fold)), list(range(30 * fold, 30 * fold + 30)))


def test_folds_test_every_row_once_by_setting_or_by_seed(table):
    folded = table({"a": ROWS[:23] ** 2}, folds=5)
    by_setting = [set(sides(folded, 0, fold)[1]) for fold in range(1, 6)]
    by_seed = [set(sides(folded, seed)[1]) for seed in range(10)]
    reshuffled = [set(sides(folded, 1, fold)[1]) for fold in range(1, 6)]
    assert by_seed[:5] == by_setting != reshuffled
    for tests in (by_setting, by_seed[3:8], reshuffled):
        assert sorted(row for test in tests for row in test) == list(range(23))
        assert sorted(map(len, tests)) == [4, 4, 5, 5, 5]


@pytest.mark.parametrize("folds", [None, 4])
def test_copies_of_a_row_stay_on_one_side(folds):
    rows = np.concatenate([ROWS[:80], ROWS[:30], ROWS[:10]])
    inputs = np.column_stack([rows, np.where(ROWS < 80, 0.0, -0.0)])

    def shared(seed, **options):
        train, test = sides(table_from_arrays(inputs, rows, ["a", "b"], "y", 0.25, None, folds=folds, **options), seed)
        assert len(train) + len(test) == 120 and (folds or len(test) == 30)
        return set(train) & set(test)

    assert not any(shared(seed) for seed in range(20))
    assert shared(0, keeps_copies_together=False)


@pytest.mark.parametrize("settings", [{}, {"folds": 4}])
def test_each_class_gives_its_share(table, settings):
    labels = np.array(["rare"] * 4 + ["some"] * 36 + ["most"] * 80)
    stratified = table({"y": labels}, **settings)
    for seed in range(8):
        assert Counter(labels[sides(stratified, seed)[1]]) == {"rare": 1, "some": 9, "most": 20}


def test_a_class_of_one_row_is_learnt_from_or_else_unknown(table):
    labels = ["a"] + ["b", "c"] * 10
    assert all(0 in sides(table({"y": labels}, test_fraction=0.6), seed)[0] for seed in range(10))
    data = table({"y": labels, "day": -ROWS[:21]}, time="day").split(0)
    assert data.labels == ["b", "c"]
    assert dict(zip(data.test_inputs[0], data.test_target, strict=True)) == {0: -1, 1: 0, 2: 1, 3: 0, 4: 1}


def test_weights_follow_their_rows(table, refused, write):
    weighted = table({"w": ROWS % 5}, weight="w")
    data = weighted.split(3)
    assert weighted.input_names == ["at"] and "Dropped 24 rows with a weight of 0." in data.notes
    assert np.array_equal(data.train_weights, data.train_inputs[0] % 5)
    assert np.array_equal(data.test_weights, data.test_inputs[0] % 5)
    other = table({"w": ROWS + 1}, weight="w", test_path=write("y,w,at\n1,5,2\n3,6,4\n", "test.csv")).split(0)
    assert (other.test_target.tolist(), other.test_weights.tolist()) == ([1, 3], [5, 6])
    refused(lambda: table({"w": 2 - ROWS}, weight="w"), "column 'w', row 5", "negative")


@pytest.mark.parametrize(
    ("weights", "observations"), [(None, 3), ([1, 2, 4], 7), ([100, 200, 400], 7), ([5, 5, 5], 3), ([0.5, 9, 4], 3)]
)
def test_copies_and_whole_weights_count_as_observations(weights, observations):
    data = table_from_arrays(
        [[1], [2], [2]], [1, 2, 2], ["a"], "y", 0, None, weights=weights and np.array(weights, float)
    ).split(0)
    assert data.observations == observations == data.canonical().observations


def test_all_that_decides_a_split_is_in_the_digest(table):
    columns = {"a": ROWS % 9 + 1, "b": ROWS % 11 + 1}
    choices = [{}, {"folds": 4}, {"task": "classification"}]
    choices += [{role: name} for role in ("weight", "group", "time") for name in columns]
    assert len({table(columns, inputs=["at"], **choice).digest for choice in choices}) == len(choices)


@pytest.mark.parametrize("settings", [{"fold": 2}, {"fold": 4, "folds": 3}, {"folds": 2, "test_path": "t"}])
def test_settings_that_contradict_each_other_are_refused(settings):
    with pytest.raises(ValueError, match=f"problem.{next(iter(settings))}"):
        TableSettings(path="t.csv", **settings)
