import subprocess
import sys

import numpy as np
import pytest

from models.racing import Threads, add_models, rings
from tabscout.models.predictors.boosted_trees import BoostedTrees
from tabscout.models.predictors.exporting import to_predictor
from tabscout.models.user_models import added_model
from tabscout.tasks.labeled_data import Feature, LabeledData
from tabscout.tasks.target import ClassTarget, QuantityTarget
from tabscout.workflows.training.train import train

BOOSTERS = [
    ("lightgbm.LGBM", {}),
    ("lightgbm.LGBM", {"boosting_type": "rf", "subsample": 0.5, "subsample_freq": 1, "sigmoid": 0.7}),
    ("xgboost.XGB", {"gamma": 0.5}),
    ("xgboost.XGB", {"booster": "dart", "rate_drop": 0.3, "num_parallel_tree": 2}),
    ("xgboost.XGBRF", {}),
    ("catboost.CatBoost", {}),
    ("catboost.CatBoost", {"grow_policy": "Lossguide"}),
]


def rows(classes, seed):
    X = np.random.default_rng(seed).normal(size=(300, 3)).round(1)
    y, features = X[:, 0] + X[:, 1] * X[:, 2], tuple(map(Feature, "abc"))
    if not classes:
        return LabeledData(X, y, features, QuantityTarget.of(y))
    y = np.digitize(y, [0.5, 1.2][: classes - 1])
    return LabeledData(X, y, features, ClassTarget.of_codes(y))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(("family", "settings"), BOOSTERS)
def test_the_stored_trees_answer_as_the_library_does(family, settings, classes, tmp_path, monkeypatch):
    pytest.importorskip(family.partition(".")[0])
    monkeypatch.chdir(tmp_path)
    path, data = family + ("Classifier" if classes else "Regressor"), rows(classes, 0)
    model = added_model("added", path, {"n_estimators": 8, **settings})
    assert data.target.task in model.tasks
    fitted, new = model.fit(data), rows(classes, 1).X
    predictor = to_predictor(fitted, data.X)
    assert any(isinstance(step, BoostedTrees) for step in predictor.steps)
    assert predictor.outputs(new).matrix == pytest.approx(fitted.outputs(new).matrix, abs=1e-5)
    assert not list(tmp_path.iterdir())


def test_an_added_booster_is_trained_and_applied_without_its_library(tmp_path):
    pytest.importorskip("xgboost")
    add_models(xgb="xgboost.XGBClassifier")
    training = train(rings(300), tmp_path / "a.model", "xgb", cluster=Threads())
    rings(200, 1).write_csv(tmp_path / "new.csv")
    program = (
        "import sys, tabscout; sys.modules['xgboost'] = None; "
        "print(tabscout.predict(sys.argv[1], sys.argv[2], sys.argv[3]).score)"
    )
    command = [sys.executable, "-c", program, training.path, tmp_path / "new.csv", tmp_path / "out.csv"]
    assert float(subprocess.run(command, capture_output=True, check=True).stdout) > 0.85


@pytest.mark.parametrize(
    ("path", "settings"),
    [("lightgbm.LGBMClassifier", {}), ("sklearn.ensemble.BaggingClassifier", {"n_jobs": -1})],
)
def test_an_added_model_gets_one_thread(path, settings):
    assert added_model("added", path, settings).estimator(rows(2, 0), 0).n_jobs == 1
