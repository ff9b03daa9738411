from itertools import combinations
from math import comb

import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree import DecisionTreeClassifier

from tabscout.models.explaining.tree_shap import TreeExplainer
from tabscout.models.predictors.converting_boosters import from_lightgbm
from tabscout.models.predictors.converting_trees import from_forest


def expected_output(tree, row, known, node=0):
    """Where a feature is not known, both branches count by their training rows."""
    left, right = tree.children_left[node], tree.children_right[node]
    if left < 0:
        return tree.value[node, 0]
    if tree.feature[node] in known:
        goes_left = np.float32(row[tree.feature[node]]) <= tree.threshold[node]
        return expected_output(tree, row, known, left if goes_left else right)
    sizes = tree.weighted_n_node_samples
    return sum(
        sizes[child] / sizes[node] * expected_output(tree, row, known, child) for child in (left, right)
    )


def by_definition(tree, row, feature):
    others = [at for at in range(len(row)) if at != feature]
    return sum(
        (expected_output(tree, row, {*known, feature}) - expected_output(tree, row, set(known)))
        / (len(row) * comb(len(others), size))
        for size in range(len(row))
        for known in combinations(others, size)
    )


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(2, 40))
def test_values_are_those_of_shapleys_definition(seed, columns, rows):
    random = np.random.default_rng(seed)
    X, y = random.integers(5, size=(rows, columns)).astype(float), random.integers(3, size=rows)
    tree = DecisionTreeClassifier(random_state=0).fit(X, y)
    explainer, multipliers = TreeExplainer(from_forest(tree)[0]), random.normal(size=(2, tree.n_classes_))
    new = random.integers(-1, 6, size=(2, columns)).astype(float)
    expected = [
        [own @ by_definition(tree.tree_, row, at) for at in range(columns)]
        for row, own in zip(new, multipliers, strict=True)
    ]
    np.testing.assert_allclose(explainer(new, multipliers), expected, atol=1e-5)
    np.testing.assert_allclose(explainer.base, expected_output(tree.tree_, new[0], set()))


@pytest.mark.parametrize("classes", [1, 3])
def test_values_are_lightgbms_own_with_categories_and_missing_values(classes):
    random = np.random.default_rng(0)
    X = np.c_[random.integers(12, size=1500), random.normal(size=(1500, 7))]
    y = X[:, 0] % 3 + X[:, 1] * X[:, 2] + random.normal(size=1500)
    X[random.random(X.shape) < 0.1] = np.nan
    settings = {"objective": "multiclass", "num_class": 3} if classes > 1 else {}
    data = lightgbm.Dataset(X, y if classes == 1 else np.digitize(y, [0, 2]), categorical_feature=[0])
    booster = lightgbm.train(settings | {"verbose": -1, "min_data_per_group": 5, "num_threads": 1}, data, 60)
    theirs = booster.predict(X[:200], pred_contrib=True).reshape(200, classes, -1)
    explainer, output = TreeExplainer(from_lightgbm(booster)[0]), random.integers(classes, size=200)
    ours = explainer(X[:200], np.eye(classes)[output])
    np.testing.assert_allclose(ours, theirs[np.arange(200), output, :-1], atol=1e-5)
    np.testing.assert_allclose(explainer.base, theirs[0, :, -1], atol=1e-9)


def test_values_add_up_in_trees_that_are_deeper_than_the_quadrature_is_exact_for():
    random = np.random.default_rng(0)
    X = random.lognormal(size=(3000, 60))
    forest = ExtraTreesRegressor(3, max_features=1, random_state=0).fit(X, X[:, 0] + random.normal(size=3000))
    explainer = TreeExplainer(from_forest(forest)[0])
    assert forest.estimators_[0].get_depth() > 32
    totals = explainer(X[:50], np.ones((50, 1))).sum(axis=1) + explainer.base
    np.testing.assert_allclose(totals, forest.predict(X[:50]), atol=1e-4)
