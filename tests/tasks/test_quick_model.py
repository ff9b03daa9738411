import numpy as np

from tabscout.tasks.folds import stratified_splits
from tabscout.tasks.labeled_data import Feature, LabeledData
from tabscout.tasks.quick_model import quick_predictions
from tabscout.tasks.target import ClassTarget


def score(X, y, features=None):
    features = features or tuple(Feature(str(at)) for at in range(X.shape[1]))
    data = LabeledData(X, y, features, ClassTarget.of_codes(y))
    return quick_predictions(stratified_splits(data, 3, 0)).score("balanced_accuracy")


def test_it_finds_a_signal_under_long_tails_and_missing_values_and_none_in_noise():
    random = np.random.default_rng(0)
    X = random.normal(size=(900, 4))
    y = (X[:, 0] > 0.8).astype(int)
    X[random.random(X.shape) < 0.02] = np.nan
    assert score(np.exp(4 * X), y) > 0.9
    assert abs(score(X, random.permutation(y)) - 0.5) < 0.06


def test_it_learns_a_category_of_many_levels():
    random = np.random.default_rng(0)
    shop = random.integers(0, 100, 1500)
    X = np.c_[shop, random.normal(size=(1500, 8))]
    features = (Feature("shop", "categorical", tuple(map(str, range(100)))), *[Feature("x")] * 8)
    assert score(X, random.integers(0, 2, 100)[shop], features) > 0.95


def test_it_tells_more_classes_apart_than_its_trees_are_grown_on():
    random = np.random.default_rng(0)
    y = np.arange(1200) % 60
    assert score(random.normal(size=(60, 6))[y] + random.normal(scale=0.05, size=(1200, 6)), y) > 0.95
