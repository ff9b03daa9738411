import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabscout.models.residuals import MIN_BIN_ROWS, prediction_bins


def test_bins_show_a_bias_and_a_growing_spread():
    random = np.random.default_rng(0)
    predicted = random.uniform(0, 100, 20_000)
    for each in prediction_bins(1.1 * predicted + random.normal(0, 1 + predicted / 10), predicted):
        bias, reach = each.predicted / 10, 1.2816 * (1 + each.predicted / 10)
        assert each.rows == 2000 and each.actual.mean == pytest.approx(1.1 * each.predicted, abs=0.6)
        assert (each.residual.low, each.residual.high) == pytest.approx((bias - reach, bias + reach), abs=1)


@given(st.lists(st.integers(0, 6), min_size=MIN_BIN_ROWS, max_size=200))
def test_every_row_is_in_a_bin_of_several_whatever_the_ties(predicted):
    rows = [each.rows for each in prediction_bins(np.zeros(len(predicted)), np.array(predicted, dtype=float))]
    assert sum(rows) == len(predicted) and min(rows) >= MIN_BIN_ROWS
