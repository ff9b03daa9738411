import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tabscout import Dataset, TabscoutError
from tabscout.models.catalogue import CATALOGUE
from tabscout.preparing.encoding import Encoder
from tabscout.tasks.cross_validation import cross_validate
from tabscout.tasks.duplicate_groups import join_copies
from tabscout.tasks.folds import assign_folds, stratified_splits
from tabscout.tasks.labeled_data import Feature, LabeledData
from tabscout.tasks.prior_adjusted import PriorAdjustedClassifier
from tabscout.tasks.scoring import Scoring
from tabscout.tasks.target import ClassTarget
from tabscout.workflows.data.task_builder import make_task

seeds = st.integers(0, 10_000)


def examples_of(X, y, groups=None, features=None):
    features = features or tuple(Feature(f"x{i}") for i in range(X.shape[1]))
    return LabeledData(X.astype(float), y, features, ClassTarget.of_codes(y), groups)


def numbered(y, groups=None):
    return examples_of(np.arange(len(y))[:, None], y, groups)


@given(st.lists(st.integers(0, 4), min_size=2, max_size=80), st.integers(2, 7), seeds)
def test_folds_score_each_row_once_and_spread_each_class(labels, folds, seed):
    y = np.array(labels)
    splits = stratified_splits(numbered(y), folds, seed)
    assert sorted(np.concatenate([split.test.X[:, 0] for split in splits])) == list(range(len(y)))
    for split in splits:
        assert sorted(np.r_[split.train.X[:, 0], split.test.X[:, 0]]) == list(range(len(y)))
    per_fold = [np.bincount(split.test.y, minlength=5) for split in splits]
    assert np.ptp(per_fold, axis=0).max() <= 1


@given(seeds)
def test_a_group_is_never_on_both_sides(seed):
    random = np.random.default_rng(seed)
    for split in stratified_splits(
        numbered(random.integers(3, size=60), random.integers(12, size=60)), 5, seed
    ):
        assert not set(split.train.groups) & set(split.test.groups)


def test_copies_share_a_fold_but_naturally_equal_rows_do_not():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(50, 3)), random.integers(2, size=50)
    fold = assign_folds(join_copies(examples_of(np.r_[X, X], np.r_[y, y])), 5, 0)
    assert (fold[:50] == fold[50:]).all()
    assert join_copies(examples_of(random.integers(2, size=(100, 3)), np.r_[y, y])).groups is None


def test_cross_validation_equals_scikit_learns_with_gaps():
    random = np.random.default_rng(1)
    X = random.normal(size=(400, 4)) * [1, 10, 100, 1] + [0, 1e6, 0, 0]
    y = (X[:, 0] + random.normal(size=400) > 0).astype(int)
    X[:3, 0] = np.nan
    data = examples_of(X, y)
    theirs = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression())
    expected = cross_val_predict(theirs, X, y, cv=PredefinedSplit(assign_folds(data, 5, 0)))
    predictions = cross_validate(CATALOGUE["logistic"].fit, stratified_splits(data, 5, 0))
    assert predictions.score("accuracy") == pytest.approx(np.mean(expected == y))


def test_one_fit_decides_for_each_metric_and_undoes_a_topped_up_sample():
    """Two unit normals at 0 and 2, one in ten rare: the boundaries are 1 and 1 + ln(9) / 2."""
    random = np.random.default_rng(0)
    y = np.repeat([0, 1], 20_000)
    classifier = PriorAdjustedClassifier(LogisticRegression(), np.array([0.9, 0.1])).fit(
        random.normal(2 * y)[:, None], y
    )
    probabilities = classifier.outputs(np.array([[0.9], [1.1], [2.0], [2.2]]))
    assert probabilities.decide("balanced_accuracy").tolist() == [0, 1, 1, 1]
    assert probabilities.decide("accuracy").tolist() == [0, 0, 0, 1]


def test_the_encoder_flags_levels_and_ignores_an_unseen_one():
    features = (Feature("colour", "categorical", ("a", "b", "c", "d")),)
    encoder = Encoder(features).fit(np.array([[0.0], [1], [2], [2]]), np.array([0, 0, 1, 1]))
    assert encoder.transform(np.array([[1.0], [3], [np.nan]])).tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize("name", [name for name in CATALOGUE if "classification" in CATALOGUE[name].tasks])
def test_every_model_learns_despite_gaps_categories_and_a_class_of_one_row(name):
    random = np.random.default_rng(0)
    y = np.r_[random.integers(2, size=120), 2]
    X = np.c_[random.normal(4 * y), random.integers(3, size=121), np.full(121, np.nan)]
    X[::17, :2] = np.nan
    features = Feature("x"), Feature("c", "categorical", ("a", "b", "c")), Feature("empty")
    predictions = cross_validate(
        CATALOGUE[name].fit, stratified_splits(examples_of(X, y, features=features), 2, 0)
    )
    assert predictions.score("accuracy") > 0.8


@pytest.fixture
def visits():
    random = np.random.default_rng(0)
    columns = {
        "day": random.integers(30, size=200),
        "ward": random.integers(8, size=200),
        "x": random.normal(size=200),
    }
    return pl.DataFrame(columns).with_columns(ill=pl.Series(random.choice(["yes", "no"], 200)))


def test_a_time_column_trains_on_earlier_rows_only(visits):
    task = make_task(Dataset(visits), Scoring(time="day"))
    day = dict(zip(visits["x"], visits["day"], strict=True))
    assert [feature.name for feature in task.data.features] == ["ward", "x"] and len(task.splits) == 5
    for split in task.splits:
        assert max(day[x] for x in split.train.X[:, 1]) < min(day[x] for x in split.test.X[:, 1])


def test_a_group_column_decides_the_folds(visits):
    ward = dict(zip(visits["x"], visits["ward"], strict=True))
    for split in make_task(Dataset(visits), Scoring(group="ward")).splits:
        assert not {ward[x] for x in split.train.X[:, 1]} & {ward[x] for x in split.test.X[:, 1]}


def test_a_test_file_is_all_that_is_scored_and_may_bring_a_new_class(visits, tmp_path):
    test = visits.tail(3).with_columns(ill=pl.Series(["yes", "no", "maybe"]))
    test.select("ill", "x", "ward", "day").write_csv(tmp_path / "test.csv")
    dataset = Dataset(visits.head(100), rename={"x": "reading"})
    (split,) = make_task(dataset, Scoring(test=tmp_path / "test.csv")).splits
    assert len(split.train) == 100 and split.test.X[:, 2] == pytest.approx(test["x"].to_numpy())
    assert [split.test.classes[code] for code in split.test.y] == ["yes", "no", "maybe"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"folds": 1}, "from 2"),
        ({"group": "ill"}, "the target"),
    ],
)
def test_bad_scoring_options_name_the_cure(visits, options, message):
    with pytest.raises(TabscoutError, match=message):
        make_task(Dataset(visits), Scoring(**options))
