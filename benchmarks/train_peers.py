"""The peers of `train.py`. It runs under a Python that has them installed.

    python benchmarks/train_peers.py THREADS

Each line of standard input is a JSON request: `peer`, `task`, and the paths `train` and `test`, whose last
column is the target. Each is answered by a line with the `score`, the `squared_error` and the `seconds`,
and for classes with each row's `confidences` and `hits`.
"""

import json
import sys
import tempfile
import time
import warnings
from contextlib import redirect_stdout
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

THREADS = int(sys.argv[1])
CORE_SECONDS = 120  # AutoGluon's limit: a minute on two cores.


def skrub(X, y, test_X, task):
    from skrub import tabular_pipeline

    pipeline = tabular_pipeline(task)
    if task == "classification" and y.value_counts().min() == 1:
        pipeline[-1].early_stopping = False  # Its stratified split needs two rows of each class.
    return answers_of(pipeline.fit(X, y), test_X)


def lightgbm(X, y, test_X, task):
    """Up to 2,000 trees of 63 leaves, stopped early on a tenth of the rows."""
    from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping

    X, test_X, watched = for_boosting(X, y, test_X, task)
    booster = (LGBMRegressor if task == "regression" else LGBMClassifier)(
        num_leaves=63, learning_rate=0.05, n_estimators=2000, min_child_weight=1, n_jobs=THREADS, verbose=-1
    )
    stopping = early_stopping(50, verbose=False)
    booster.fit(X[~watched], y[~watched], eval_set=[(X[watched], y[watched])], callbacks=[stopping])
    return answers_of(booster, test_X)


def xgboost(X, y, test_X, task):
    """With the settings of `lightgbm`."""
    from xgboost import XGBClassifier, XGBRegressor

    X, test_X, watched = for_boosting(X, y, test_X, task)
    classes, codes = (None, y) if task == "regression" else np.unique(y, return_inverse=True)
    booster = (XGBRegressor if task == "regression" else XGBClassifier)(
        max_leaves=63,
        max_depth=0,
        grow_policy="lossguide",
        learning_rate=0.05,
        n_estimators=2000,
        early_stopping_rounds=50,
        enable_categorical=True,
        n_jobs=THREADS,
    )
    booster.fit(X[~watched], codes[~watched], eval_set=[(X[watched], codes[watched])], verbose=False)
    answers = answers_of(booster, test_X)
    return answers if classes is None else answers.set_axis(classes, axis=1)


def catboost(X, y, test_X, task):
    from catboost import CatBoostClassifier, CatBoostRegressor

    labels = label_columns(X)
    X, test_X = (part.assign(**part[labels].fillna("").astype(str)) for part in (X, test_X))
    booster = (CatBoostRegressor if task == "regression" else CatBoostClassifier)(
        cat_features=labels, thread_count=THREADS, silent=True, allow_writing_files=False
    )
    return answers_of(booster.fit(X, y), test_X)


def autogluon(X, y, test_X, task, **settings):
    from autogluon.tabular import TabularPredictor

    problem = task if task == "regression" else "multiclass" if y.nunique() > 2 else "binary"
    with tempfile.TemporaryDirectory() as folder:
        every_class = {"label_count_threshold": 1}
        predictor = TabularPredictor(
            y.name, problem, path=f"{folder}/a", verbosity=0, learner_kwargs=every_class
        )
        predictor.fit(X.join(y), num_cpus=THREADS, time_limit=CORE_SECONDS / THREADS, **settings)
        return predictor.predict(test_X) if task == "regression" else predictor.predict_proba(test_X)


PEERS = {
    "skrub": skrub,
    "lightgbm": lightgbm,
    "xgboost": xgboost,
    "catboost": catboost,
    "autogluon": partial(autogluon, excluded_model_types=["NN_TORCH", "FASTAI"]),
    "autogluon_best": partial(autogluon, presets="best_quality"),
}


def label_columns(X):
    return list(X.select_dtypes(exclude=["number", "bool"]))


def for_boosting(X, y, test_X, task):
    """Both tables with their labels as categories, and the rows that stop the boosting."""
    types = {name: pd.CategoricalDtype(X[name].dropna().unique()) for name in label_columns(X)}
    watched = X.index < len(X) // 10
    if task == "classification":
        watched &= y.isin(y[~watched])
    return X.astype(types), test_X.astype(types), watched


def answers_of(model, X):
    if hasattr(model, "predict_proba"):
        return pd.DataFrame(model.predict_proba(X), columns=model.classes_)
    return model.predict(X)


def read(request):
    """Both files are typed together, and their columns numbered, since boosters refuse some names."""
    names = [f"x{place}" for place in range(len(pd.read_csv(request["train"], nrows=0).columns))]
    labels = {names[-1]: str} if request["task"] == "classification" else {}
    train, test = (
        pd.read_csv(request[side], header=0, names=names, dtype=labels, keep_default_na=False, na_values=[""])
        for side in ("train", "test")
    )
    X = pd.concat([train, test], ignore_index=True)
    X = X.assign(**{name: X[name].map(str, na_action="ignore") for name in label_columns(X)})
    y = X.pop(names[-1])
    return X[: len(train)], y[: len(train)], X[len(train) :], y[len(train) :].to_numpy()


def scores_of(answers, truth):
    """R² and the mean squared error, or accuracy and the Brier score."""
    if not isinstance(answers, pd.DataFrame):
        return {
            "score": r2_score(truth, answers),
            "squared_error": np.mean((np.asarray(answers) - truth) ** 2),
        }
    errors = answers.sub(pd.get_dummies(truth, dtype=float).set_axis(answers.index), fill_value=0)
    hits = answers.idxmax(axis=1).to_numpy() == truth
    rows = {"confidences": answers.max(axis=1).astype(float).round(4).tolist(), "hits": (1 * hits).tolist()}
    return {"score": hits.mean(), "squared_error": (errors**2).sum(axis=1).mean(), **rows}


def answer(request):
    X, y, test_X, truth = read(request)
    began = time.perf_counter()
    scores = scores_of(PEERS[request["peer"]](X, y, test_X, request["task"]), truth)
    return scores | {"seconds": time.perf_counter() - began}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        try:
            with redirect_stdout(sys.stderr):
                result = answer(json.loads(line))
        except Exception as error:
            result = {"failure": repr(error)[:200]}
        print(json.dumps(result), flush=True)
