import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tabscout.stats.rounding import round_to_error


def test_digits_follow_the_error_or_a_smaller_value():
    values = np.array([1_000_000_000.123456, 12.3456789, 0.000123456, 0.0, -7.77777])
    assert round_to_error(values, 2.5).tolist() == [1_000_000_000.123, 12.346, 0.0001235, 0.0, -7.778]


@given(st.floats(-1e300, 1e300), st.floats(0, 1e300))
def test_no_more_than_a_thousandth_of_the_error_or_the_value_is_lost(value, error):
    lost = abs(round_to_error(np.array([value]), error)[0] - value)
    assert lost <= 1e-3 * min(error, abs(value)) + 2 * np.spacing(abs(value))
