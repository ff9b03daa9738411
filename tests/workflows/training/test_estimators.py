from functools import partial

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from house_prices import houses
from models.racing import Threads, only, rings
from tabscout import AutoClassifier, AutoRegressor, train
from tabscout.workflows.training import estimators


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [AutoClassifier(model="lda"), AutoRegressor(model="linear")], ids=str)
def test_it_passes_scikit_learns_checks(estimator, monkeypatch):
    """Its hundred fits run in a thread, which spares starting workers for each."""
    monkeypatch.setattr(estimators, "train", partial(train, cluster=Threads()))
    check_estimator(estimator)


def test_it_searches_inside_a_pipeline_under_cross_validation():
    only("lda", "tree")
    table = rings(400)
    pipeline = make_pipeline(StandardScaler(), AutoClassifier(budget=5, n_jobs=1))
    scores = cross_val_score(pipeline, table.select("x", "z").to_numpy(), table["class"].to_numpy(), cv=2)
    assert scores.min() > 0.75  # A straight line scores about 0.5.


def test_a_frame_may_hold_labels_and_classes_keep_their_own_order():
    table = rings(240)
    X, y = table.drop("class"), np.where(table["colour"] == "red", 10, 2)
    y[:20] = 2
    fitted = AutoClassifier(model="logistic", n_jobs=1).fit(X.with_columns(id=np.arange(240)), y)
    new = X[20:].with_columns(id=0)
    assert fitted.classes_.tolist() == [2, 10] and fitted.predict(new).tolist() == y[20:].tolist()
    assert (fitted.predict_proba(new)[:, 1] > 0.5).tolist() == (y[20:] == 10).tolist()
    assert [out.column for out in fitted.training_.about.left_out] == ["id"]


def test_a_regressor_takes_a_frame_and_gives_intervals(monkeypatch):
    monkeypatch.setattr(estimators, "train", partial(train, cluster=Threads()))
    old, new = houses(500), houses(500, 1)
    fitted = AutoRegressor(model="linear", metric="mae").fit(old.drop("price"), old["price"])
    low, high = fitted.predict_interval(new.drop("price"), 0.9).T
    assert fitted.score(new.drop("price"), new["price"]) > 0.9 and fitted.training_.metric == "mae"
    assert new["price"].is_between(low, high).mean() == pytest.approx(0.9, abs=0.05)
