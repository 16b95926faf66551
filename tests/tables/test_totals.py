import numpy as np
import pytest

ROWS = np.array([[1.5, 20, 3], [2.5, 10, 4], [3.0, 40, 8], [1.0, 30, 5], [2.0, 50, 7], [4.5, 20, 6]])


def table(rows):
    return "a,b,y\n" + "".join(",".join("" if np.isnan(cell) else f"{cell:g}" for cell in row) + "\n" for row in rows)


@pytest.mark.parametrize("last", [[14.5, 170, 33], [14.5, 28.3, 33], [np.nan, 170, 33], [14.6, 170, 32.9]])
def test_a_row_of_sums_needs_no_label_to_be_refused(read, refused, last):
    content = table([*ROWS, last])
    refused(lambda: read(content, missing="impute"), "sum of the others", "problem.skip_bottom=1")
    assert read(content, skip_bottom=1).train_target.tolist() == ROWS[:, 2].tolist()
    assert len(read(content, skip_bottom=0, missing="impute").train_target) == 7


def test_so_is_one_among_the_test_rows(read, write, refused):
    test = write(table([*ROWS, ROWS.sum(axis=0)]), "test.csv")
    refused(lambda: read(table(ROWS), test_path=test), "test.csv", "sum of the others")


@pytest.mark.parametrize(
    "rows",
    [
        [[n, 2 * n, 3 * n] for n in (1, 2, 3)],
        [[2**n, 2 ** (n + 1), 3 * 2**n] for n in range(15)],
        [[n, -n, 2 * n] for n in (-2, -1, 1, 2, -3, 3, 0)],
        [*ROWS, [14.5, 900, 900]],
    ],
    ids=["1, 2, 3", "doubling", "a centre point", "an outlier"],
)
def test_data_that_only_looks_like_it_is_read(read, rows):
    assert len(read(table(rows)).train_target) == len(rows)


def measured(seed, count=25):
    a, b = np.random.default_rng(seed).uniform(1, 40, (2, count)).round(2)
    return np.column_stack([a, b, a * np.sqrt(b)])


DESIGN = np.array([[a, b] for a in (10, 20, 30) for b in (-1, 0, 1) if (a, b) != (20, 0)], float)


def designed(law, rows=DESIGN):
    return np.column_stack([rows, law(*rows.T)])


@pytest.mark.parametrize("digits", [1, 2, 9])
@pytest.mark.parametrize("rows", [measured(0), measured(1, 7), measured(2, 2000), measured(3).round()])
def test_a_row_of_means_is_refused_by_its_number(read, refused, rows, digits):
    content = table([*rows, rows.mean(axis=0).round(digits)])
    refused(lambda: read(content), f"row {len(rows) + 2} holds the mean", "problem.skip_bottom=1")
    assert len(read(content, skip_bottom=0).train_target) == len(rows) + 1


def test_so_is_one_below_a_design_or_above_the_deviations(read, refused):
    rows = designed(lambda a, b: a * a / 7 + b)
    refused(lambda: read(table([*rows, rows.mean(axis=0)])), "row 10 holds the mean")
    rows = measured(4)
    refused(lambda: read(table([*rows, rows.mean(axis=0), rows.std(axis=0)])), "row 27", "problem.skip_bottom=2")


@pytest.mark.parametrize("law", [lambda a, b: a * a / 7 + b, lambda a, b: a / 7 + b], ids=["curved", "linear"])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_the_centre_point_of_a_design_is_data(read, law, noise):
    for seed in range(20):
        rows = designed(law, np.vstack([DESIGN, [20, 0]]))
        rows[:, 2] = (rows[:, 2] + np.random.default_rng(seed).normal(0, noise, 9)).round(2)
        assert len(read(table(rows)).train_target) == 9


def test_coarse_rows_that_happen_to_be_central_are_data(read):
    for seed in range(30):
        rows = np.random.default_rng(seed).integers(1, 6, (15, 3))
        assert len(read(table([*rows, rows.mean(axis=0).round()])).train_target) == 16
