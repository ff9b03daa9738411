import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

from tabscout.tasks.column_screening import lookup_skills


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_a_lookup_table_is_scored_on_rows_that_it_has_not_seen(seed, classes):
    random = np.random.default_rng(seed)
    y = random.permutation(np.r_[np.arange(4 * classes) % classes, random.integers(classes, size=50)])
    codes = (y * random.integers(2, size=len(y)) + random.integers(3, size=len(y))).astype(np.uint8)
    answers = []
    for row in range(len(y)):
        others = np.arange(len(y)) != row
        shares = np.array([(codes[others & (y == label)] == codes[row]).mean() for label in range(classes)])
        is_right = (shares[y[row]] > np.delete(shares, y[row])).all()
        answers.append(y[row] if is_right else (y[row] + 1) % classes)
    expected = balanced_accuracy_score(y, answers, adjusted=True)
    assert lookup_skills(codes[None], y)[0] == pytest.approx(expected)
