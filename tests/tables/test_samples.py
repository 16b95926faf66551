import numpy as np
import pytest

from sgp.tables.samples import by_weight


def test_heavy_rows_keep_their_weights_and_light_ones_fill_the_sample():
    weights = np.ones(1002)
    weights[[3, 700]] = 1e9, 500
    rows, shares = by_weight(weights, 12)
    assert sorted(shares) == [100] * 10 + [500, 1e9] and rows[shares > 100].tolist() == [3, 700]


def test_a_sample_has_the_weighted_mean_of_the_table():
    weights = np.random.default_rng(0).lognormal(sigma=3, size=50_000)
    rows, shares = by_weight(weights, 2000)
    assert len(rows) == 2000 and shares.sum() == pytest.approx(weights.sum())
    assert np.average(np.log(weights[rows]), weights=shares) == pytest.approx(
        np.average(np.log(weights), weights=weights), abs=0.02
    )
