import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.stats import chi2
from sklearn.feature_selection import f_classif
from sklearn.metrics import mutual_info_score

from tabscout.stats.contingency import (
    chi_squared,
    chi_squared_tail,
    contingency,
    cramers_v,
    degrees_of_freedom,
)
from tabscout.stats.entropy import entropy, mutual_information
from tabscout.stats.sampling import quota_sample, stratified_order, stratified_sample, uniform_sample
from tabscout.stats.variance import between_class_share

seeds = st.integers(0, 10_000)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 3)), min_size=1))
def test_entropy_and_information_equal_the_libraries(pairs):
    first, second = np.array(pairs).T
    assert entropy(np.bincount(first)) == pytest.approx(stats.entropy(np.bincount(first), base=2))
    in_bits = mutual_info_score(first, second) / np.log(2)
    assert mutual_information(contingency(first, second)) == pytest.approx(in_bits, abs=1e-9)


@given(seeds)
def test_a_stack_of_tables_with_empty_rows_gives_scipys_figures(seed):
    random = np.random.default_rng(seed)
    columns, other = 50 * random.integers(5, size=(3, 80), dtype=np.uint8), random.integers(3, size=80)
    stack = contingency(columns, other)
    tables = [stats.contingency.crosstab(column, other).count for column in columns]
    tests = [stats.chi2_contingency(table, correction=False) for table in tables]
    assert chi_squared(stack) == pytest.approx([test.statistic for test in tests])
    assert degrees_of_freedom(stack).tolist() == [test.dof for test in tests]
    assert cramers_v(stack) == pytest.approx([stats.contingency.association(table) for table in tables])


@given(seeds, st.sampled_from([np.float32, np.float64]))
def test_the_between_class_share_follows_from_the_f_statistic(seed, precision):
    random = np.random.default_rng(seed)
    y = 2 * (np.arange(90) % 3)
    X = random.normal(size=(90, 3)) + np.outer(y, [0, 1, 5])
    f = f_classif(X, y)[0]
    with_constant = np.c_[X, np.full(90, 3.0)].astype(precision)
    assert between_class_share(with_constant, y) == pytest.approx([*(2 * f / (2 * f + 87)), 0], abs=1e-4)


def test_any_head_of_a_stratified_order_holds_every_class_in_proportion():
    y = np.repeat([0, 1, 2], [900, 98, 2])
    assert np.bincount(y[stratified_order(y, 0)[:100]]).tolist() == pytest.approx([88, 10, 2], abs=1)


@given(seeds, st.integers(1, 60))
def test_samples_are_distinct_rows_in_order_and_as_many_as_asked(seed, most):
    y = np.random.default_rng(seed).integers(3, size=50)
    for rows in uniform_sample(most, len(y), seed), stratified_sample(most, y, seed):
        assert len(rows) == min(most, len(y)) and (np.diff(rows) > 0).all()
    quotas = np.array([most, 2, 0])
    drawn = np.bincount(y[quota_sample(quotas, y, seed)], minlength=3)
    assert drawn.tolist() == np.minimum(quotas, np.bincount(y, minlength=3)).tolist()


@given(st.floats(0, 3000), st.integers(1, 2000))
def test_the_chi_squared_tail_equals_scipys(statistic, free):
    assert chi_squared_tail(statistic, free) == pytest.approx(chi2.sf(statistic, free), rel=1e-8, abs=1e-300)
