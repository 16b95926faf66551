"""A column that numbers the rows is refused among other inputs, and a designed or measured one is not."""

import numpy as np
import pandas as pd
import pytest

from sgp.tables.dataset import read_table
from sgp.tables.settings import TableSettings

N = 80
ROWS, RANDOM = np.arange(N), np.random.default_rng(11)
NOISE = RANDOM.normal(size=N)
COUNTERS = {
    "from 0": ROWS,
    "from 1": ROWS + 1,
    "descending": N - ROWS,
    "in steps": 5000 + 25 * ROWS,
    "with gaps": np.sort(RANDOM.choice(3 * N, N, replace=False)),
    "as floats": ROWS + 1.0,
    "as large as years": ROWS + 1901,
    "as large as Unix times": ROWS + 10**9,
}
SORTED_TARGETS = {
    "numbers": np.sort(RANDOM.normal(size=N)),
    "ties": np.sort(RANDOM.integers(1, 6, N))[::-1],
    "classes": np.repeat(["oak", "ash", "elm", "fir"], N // 4),
}


@pytest.fixture
def load(write):
    def load(columns, shuffled=False, **settings):
        frame = pd.DataFrame(columns).sample(frac=1, random_state=3) if shuffled else pd.DataFrame(columns)
        return read_table(TableSettings(path=write(frame.to_csv(index=False)), **settings))

    return load


@pytest.mark.parametrize("counter", COUNTERS.values(), ids=COUNTERS)
def test_a_counter_is_refused_and_each_setting_named_resolves_it(load, refused, counter):
    columns = {"x": NOISE, "batch": counter, "y": NOISE[::-1]}
    refused(lambda: load(columns), "problem.exclude=[batch]", "problem.time=batch", "problem.inputs=[x,batch]")
    assert load(columns, exclude=["batch"]).input_names == load(columns, time="batch").input_names == ["x"]
    assert load(columns, inputs=["x", "batch"]).input_names == ["x", "batch"]


@pytest.mark.parametrize("target", SORTED_TARGETS.values(), ids=SORTED_TARGETS)
@pytest.mark.parametrize("counter", [*COUNTERS.values(), ROWS / 4], ids=[*COUNTERS, "in fractions"])
def test_shuffling_does_not_hide_a_counter_of_sorted_rows(load, refused, counter, target):
    refused(lambda: load({"k": counter, "x": NOISE, "y": target}, shuffled=True), "'k' counts the rows")


@pytest.mark.parametrize(
    "columns",
    [
        {"k": np.cumsum(RANDOM.integers(1, 900, N)), "x": NOISE, "y": SORTED_TARGETS["numbers"]},
        {"k": np.tile(ROWS, 2), "x": np.tile(NOISE, 2), "y": np.tile(SORTED_TARGETS["ties"], 2)},
        {"k": np.where(ROWS == 7, np.nan, ROWS), "x": NOISE, "y": SORTED_TARGETS["ties"]},
        {"k": np.arange(3000), "x": RANDOM.normal(size=3000), "y": RANDOM.normal(size=3000)},
        {"k": np.arange(240) / 10, "x": np.tile(NOISE, 3), "y": np.random.default_rng(0).normal(size=240).cumsum()},
    ],
    ids=["wide gaps", "pasted twice", "a missing cell", "a long table", "the clock of a random walk"],
)
def test_other_counters(load, refused, columns):
    refused(lambda: load(columns, missing="impute"), "'k' counts the rows")


SPARSE, GRID = np.sort(RANDOM.choice(10**6, N, replace=False)), np.linspace(-1, 3, N)
FIRST, SECOND = RANDOM.permutation(N), RANDOM.permutation(N)
ORDINARY = {
    "a sequence": {"n": ROWS + 1, "y": (ROWS + 1) ** 2},
    "a sequence by index": {"index": ROWS, "y": ROWS**3},
    "a linspace": {"x": GRID, "y": np.exp(GRID)},
    "a linspace among others": {"x": GRID, "z": NOISE, "y": np.exp(GRID)},
    "a hinge": {"x": GRID, "z": NOISE, "y": np.maximum(GRID, 0)},
    "a factorial": {"a": ROWS // 4, "b": ROWS % 4, "y": ROWS * 2},
    "a Latin hypercube": {"a": FIRST, "b": SECOND, "y": 9 * FIRST + SECOND},
    "sorted by a measurement": {"people": SPARSE, "z": NOISE, "y": np.sqrt(SPARSE)},
    "sorted ages": {"age": np.sort(RANDOM.integers(18, 90, N)), "z": NOISE, "y": ROWS + NOISE},
    "ranks in no order": {"rank": FIRST, "z": NOISE, "y": NOISE * FIRST},
}


@pytest.mark.parametrize("columns", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_tables_keep_their_inputs_and_a_random_split(load, columns):
    table = load(columns)
    assert table.input_names == list(columns)[:-1] and table.times is None
