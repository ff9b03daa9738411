import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import recall_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from tabscout.rules.learner import RuleClassifier, RuleRegressor
from tabscout.rules.thresholds import roundest_cut
from tabscout.tasks.labeled_data import Feature


@parametrize_with_checks(
    [RuleClassifier(passes=0), RuleRegressor()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "bins and prices go by rows, not by their weights"
    },
)
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_finds_an_exact_range_in_a_large_table():
    X = np.random.default_rng(0).uniform(0, 1000, (8000, 3))
    model = RuleClassifier().fit(X, (X[:, 1] > 237) & (X[:, 1] <= 412))
    assert len(model.rules_) <= 3
    probes = np.array([[500, cell, 500] for cell in (236.5, 237.5, 411.5, 412.5)])
    assert model.predict(probes).tolist() == [False, True, True, False]


def test_noise_gives_no_rules():
    random = np.random.default_rng(1)
    model = RuleClassifier().fit(random.random((4000, 6)), random.random(4000) < 0.2)
    assert len(model.rules_) == 1


def test_weights_buy_recall_of_a_rare_class():
    random = np.random.default_rng(2)
    X = random.random((4000, 2))
    y = random.random(4000) < np.where(X[:, 0] > 0.8, 0.3, 0.01)
    plain, weighted = (RuleClassifier().fit(X, y, weights) for weights in (None, np.where(y, 14, 1)))
    assert recall_score(y, plain.predict(X)) < 0.2 < 0.8 < recall_score(y, weighted.predict(X))


@pytest.mark.parametrize("method", ["covering", "tree", "single"])
def test_bounds_hold(method):
    random = np.random.default_rng(3)
    X = random.random((400, 5))
    y = (X[:, :3] > 0.5) @ [1, 2, 4]
    rules = RuleClassifier(method=method, max_rules=4, max_conditions=2).fit(X, y).rules_
    assert 2 <= len(rules) <= 4
    assert max(len(rule.clauses) for rule in rules) <= 2
    assert not rules[-1].clauses


@pytest.mark.parametrize("method", ["covering", "tree", "single"])
@pytest.mark.parametrize("rows", [2, 3, 40])
def test_odd_columns_and_tiny_tables(method, rows):
    y = np.arange(rows) % 2
    X = np.c_[np.full(rows, np.nan), np.ones(rows), np.where(y, 1e308, -np.inf), np.arange(rows), y]
    features = (Feature("gap"), Feature("one"), Feature("huge"), Feature("id", "categorical"), Feature("y"))
    model = RuleClassifier(features, method=method).fit(X, y)
    assert model.predict_proba(np.full((1, 5), 99.0)).sum() == pytest.approx(1)
    assert rows < 40 or model.score(X, y) == 1


def test_a_telling_column_is_found_among_thousands():
    X = np.random.default_rng(4).integers(0, 2, (150, 1500)).astype(float)
    rules = RuleClassifier().fit(X, X[:, 1234]).rules_
    assert [clause.column for rule in rules for clause in rule.clauses] == [1234]


@pytest.mark.parametrize(
    ("low", "high", "cut"), [(1.9, 3.0, 2), (48_713, 51_002, 50_000), (-0.3, 0.2, 0), (0.6512, 0.6587, 0.655)]
)
def test_round_thresholds(low, high, cut):
    assert roundest_cut(low, high) == cut


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True))
def test_a_round_threshold_moves_no_row(pair):
    low, high = sorted(pair)
    assert low <= roundest_cut(low, high) < high
    assert roundest_cut(low, math.nextafter(low, math.inf)) == low


def test_screening_agrees_with_scipy_and_finds_what_tells():
    from scipy.stats import chi2_contingency
    from scipy.stats.contingency import crosstab

    from tabscout.rules.screening import association, most_associated

    random = np.random.default_rng(0)
    y, bins = random.integers(0, 3, 300), random.integers(0, 6, (300, 4))
    tests = [chi2_contingency(crosstab(column, y).count) for column in bins.T]
    assert association(bins, y) == pytest.approx([(t.statistic - t.dof) / (2 * t.dof) ** 0.5 for t in tests])

    X, hinted = random.normal(size=(300, 500)), (y == 1) & (random.random(300) < 0.3)
    X[:, 7] = np.abs(X[:, 7] + 3) * (y == 0) * random.choice([-1, 1], 300)  # The classes' means are equal.
    X[:, 20], X[:, 21], X[:, 22] = hinted, ~hinted, np.where(hinted, np.nan, X[:, 22])
    X[:, 40], X[:, 41] = random.integers(0, 15, 300) + 15 * (y == 1), np.nan
    assert most_associated(X, y, np.arange(500) == 40, 5).tolist() == [7, 20, 21, 22, 40]


def test_weighted_noise_earns_no_rules_of_its_own():
    sizes = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        X = random.random((2500, 6))
        y = ((X[:, 0] < 0.33) & (X[:, 1] < 0.33) | (random.random(2500) < 0.1)).astype(int)
        sizes.append(len(RuleClassifier().fit(X, y, 1 / np.bincount(y)[y]).rules_))
    assert np.median(sizes) <= 3


@pytest.mark.parametrize("method", ["covering", "tree"])
def test_finds_the_exact_steps_of_a_quantity(method):
    random = np.random.default_rng(0)
    X = np.c_[random.integers(1000, size=3000), random.integers(6, size=3000), random.random(3000)]
    X[:300, 0] = np.nan
    truth = np.select([np.isin(X[:, 1], (1, 4)), X[:, 0] > 237], [5000, 1200], 300)
    features = Feature("size"), Feature("kind", "categorical"), Feature("noise")
    model = RuleRegressor(features, method=method).fit(X, truth + random.normal(0, 30, 3000))
    assert [len(rule.clauses) for rule in model.rules_] == [1, 1, 0]
    assert model.predict(X) == pytest.approx(truth, abs=5)


def test_noise_and_a_lone_outlier_get_only_the_mean():
    random = np.random.default_rng(0)
    X, y = random.random((2000, 4)), random.normal(size=2000)
    assert RuleRegressor().fit(X, y).values_ == pytest.approx([y.mean()])
    y[X[:, 0].argmax()] = 1e6
    model = RuleRegressor().fit(X, y)
    assert np.unique(model.predict(X), return_counts=True)[1].min() >= 5


@pytest.mark.parametrize("method", ["covering", "tree", "single"])
def test_the_settings_bound_the_rules_of_a_quantity(method):
    X = np.random.default_rng(0).random((600, 4))
    y = X @ [4, 3, 2, 1]
    rules = RuleRegressor(method=method, max_rules=4, max_conditions=1).fit(X, y).rules_
    assert [len(rule.clauses) for rule in rules] == [1, 1, 1, 0]
    few, many = (RuleRegressor(method=method, simplicity=s).fit(X, y).rules_ for s in (8, 0.5))
    assert len(few) < len(many)
    assert (len({clause.column for rule in many for clause in rule.clauses}) == 1) == (method == "single")
