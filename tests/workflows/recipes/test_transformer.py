"""A recipe as a scikit-learn transformer."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tabscout import ArgumentError, Recipe, RecipeTransformer

X, y = load_wine(return_X_y=True)
X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
PEOPLE = {"age": [20.0, None, 40, 60], "town": ["Brno", "Oslo", None, "Brno"]}


def test_it_learns_from_the_training_rows_what_scikit_learn_does():
    theirs = make_pipeline(SimpleImputer(strategy="mean"), StandardScaler()).fit(X[::2])
    ours = Recipe("impute mean", "scale zscore").fit(X[::2])
    np.testing.assert_allclose(ours.transform(X[1::2]), theirs.transform(X[1::2]), atol=1e-9)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).transform(X), ours.transform(X))


def test_it_is_cross_validated_and_searched_in_a_pipeline():
    pipeline = make_pipeline(
        Recipe("impute median", "scale zscore", "select info_gain=6"), LogisticRegression()
    )
    assert cross_val_score(pipeline, X, y, cv=3, error_score="raise").mean() > 0.85
    grid = [("impute median", "scale zscore", f"select info_gain={count}") for count in (1, 8)]
    search = GridSearchCV(pipeline, {"recipe__steps": grid}, cv=3, error_score="raise").fit(X, y)
    assert search.best_estimator_[0] == Recipe(*grid[1])
    assert len(search.best_estimator_[:-1].get_feature_names_out()) == 8


@pytest.mark.parametrize("convert", [dict, pl.DataFrame, lambda c: pd.DataFrame(c, index=list("wxyz"))])
def test_categories_become_flags(convert):
    recipe = Recipe("impute median").set_output(transform="polars")
    assert clone(recipe).fit_transform(convert(PEOPLE)).to_dict(as_series=False) == {
        "age": [20, 40, 40, 60],
        "town_Brno": [1, 0, 1, 1],
        "town_Oslo": [0, 1, 0, 0],
    }


def test_pandas_output_keeps_the_index_in_a_column_transformer():
    people = pd.DataFrame(PEOPLE, index=[7, 5, 3, 1])
    both = make_column_transformer((Recipe("impute mean"), ["age"]), remainder="passthrough")
    assert both.set_output(transform="pandas").fit_transform(people).loc[5].tolist() == [40, "Oslo"]


def test_a_step_that_uses_the_class_never_sees_that_of_the_rows_that_it_fills():
    filled = Recipe("impute class_mean").fit_transform(X, y)
    assert len(set(filled[np.isnan(X[:, 0]), 0])) == 1
    with pytest.raises(ArgumentError, match="requires y"):
        Recipe("impute class_mean").fit(X)


def test_other_steps_serve_a_regression():
    quantity = np.nan_to_num(X[:, 0], nan=np.nanmean(X[:, 0]))
    assert make_pipeline(Recipe("impute mean"), Ridge(1e-6)).fit(X, quantity).score(X, quantity) > 0.999


@pytest.mark.filterwarnings("ignore")
def test_its_transformer_passes_scikit_learns_checks():
    check_estimator(RecipeTransformer(("impute mean",)))


def test_misuse_is_refused():
    with pytest.raises(ArgumentError, match="drops rows"):
        Recipe("impute drop").fit(X)
    with pytest.raises(NotFittedError):
        clone(Recipe("impute mean").fit(X)).transform(X)
    with pytest.raises(ValueError, match="expecting 13 features"):
        Recipe("impute mean").fit(X).transform(X[:, :5])
