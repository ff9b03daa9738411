"""Turns fitted scikit-learn estimators into the steps of a `Predictor`.

It reads attributes alone, so an estimator may also be a `StoredObject`. Boosting, neighbours and SVMs have
no public view of some of their arrays, so `exporting` checks the steps against the estimator's answers.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tabscout.models.predictors.converting_boosters import (
    from_catboost,
    from_histogram_boosting,
    from_lightgbm,
    from_xgboost,
)
from tabscout.models.predictors.converting_trees import from_adaboost, from_forest
from tabscout.models.predictors.distances import (
    KernelMachine,
    Neighbours,
    NeighbourValues,
    RadialBasis,
    SupportVectorMachine,
)
from tabscout.models.predictors.layers import (
    MIN_AVERAGED_ROWS,
    Bends,
    Clip,
    DiagonalGaussians,
    Gaussians,
    Linear,
    Ranks,
    Relu,
    Softmax,
    Squash,
    TargetEncoding,
)
from tabscout.models.predictors.predictor import MatrixStep
from tabscout.models.predictors.rule_list import RuleList
from tabscout.models.predictors.skops_archive import type_name
from tabscout.rules.matrix import CodedRule
from tabscout.stats.arrays import Floats
from tabscout.tasks.priors import LOG_ODDS_PER_MARGIN

Steps = Sequence[MatrixStep] | None
LIBRARIES = ("sklearn", "tabscout", "lightgbm", "xgboost", "catboost")
MARGINS = Softmax(float(LOG_ODDS_PER_MARGIN))


def to_steps(estimator: Any) -> Steps:
    """None if this estimator, with these settings, has no array form."""
    module, _, name = type_name(estimator).rpartition(".")
    if module.partition(".")[0] not in LIBRARIES or name not in CONVERTERS:
        return None
    return CONVERTERS[name](estimator)


def _floats(values: Any) -> Floats:
    return np.ascontiguousarray(values, dtype=float)


def _pipeline(pipeline: Any) -> Steps:
    parts = [to_steps(part) for _, part in pipeline.steps]
    return None if None in parts else [step for part in parts for step in part or ()]


def _target_encoder(fitted: Any) -> Steps:
    encoder = fitted.encoder_
    overall = _floats(encoder.target_mean_).ravel()
    return [
        TargetEncoding(
            int(column),
            np.nan_to_num(_floats(levels), nan=np.finfo(float).max),
            np.column_stack(encoder.encodings_[at * len(overall) : (at + 1) * len(overall)]),
            overall,
        )
        for at, (column, levels) in enumerate(zip(fitted.columns, encoder.categories_, strict=True))
    ]


def _ranks(fitted: Any) -> Steps:
    return [Ranks(_floats(fitted.quantiles_.T))] if fitted.output_distribution == "uniform" else None


def _linear(fitted: Any) -> Linear:
    weights = _floats(np.atleast_2d(fitted.coef_).T)
    return Linear(weights, np.zeros(weights.shape[1]) + fitted.intercept_)


def _network(fitted: Any) -> Steps:
    if fitted.activation != "relu":
        return None
    layers = map(Linear, map(_floats, fitted.coefs_), map(_floats, fitted.intercepts_))
    steps: list[MatrixStep] = [step for layer in layers for step in (layer, Relu())]
    return [*steps[:-1], Softmax()] if hasattr(fitted, "classes_") else steps[:-1]


def _naive_bayes(fitted: Any) -> Steps:
    variances = _floats(fitted.var_)
    intercepts = np.log(_floats(fitted.class_prior_)) - np.log(2 * np.pi * variances).sum(axis=1) / 2
    keeps_rows = bool(fitted.class_count_.min() < MIN_AVERAGED_ROWS)
    return [DiagonalGaussians(_floats(fitted.theta_), variances, intercepts, keeps_rows), Softmax()]


def _quadratic(fitted: Any) -> Steps:
    if len({len(scalings) for scalings in fitted.scalings_}) > 1:
        return None
    scalings = _floats(fitted.scalings_)
    whitening = _floats(fitted.rotations_) / np.sqrt(scalings)[:, None]
    intercepts = np.log(_floats(fitted.priors_)) - np.log(scalings).sum(axis=1) / 2
    return [Gaussians(_floats(fitted.means_), whitening, intercepts), Softmax()]


def _neighbours(fitted: Any) -> Steps:
    metric = fitted.effective_metric_
    if fitted.weights != "distance" or metric not in ("euclidean", "manhattan"):
        return None
    rows, count, manhattan = _floats(fitted._fit_X), int(fitted.n_neighbors), metric == "manhattan"
    if hasattr(fitted, "classes_"):
        return [Neighbours(rows, np.asarray(fitted._y, dtype=np.intp), count, manhattan)]
    return [NeighbourValues(rows, _floats(fitted._y), count, manhattan)]


def _kernel_ridge(fitted: Any) -> Steps:
    projection = Linear(_floats(fitted.projection_), np.zeros(len(fitted.projection_)))
    steps: list[MatrixStep] = [
        projection,
        RadialBasis(fitted.centres_, 1.0),
        Linear(_floats(fitted.weights_), fitted.intercepts_),
    ]
    return [*steps, Softmax(fitted.sharpness_)] if hasattr(fitted, "classes_") else steps


def _svm(fitted: Any) -> Steps:
    if fitted.kernel != "rbf" or getattr(fitted, "probability", None) is True:
        return None
    vectors, gamma = _floats(fitted.support_vectors_), float(fitted._gamma)
    weights, intercepts = _floats(fitted.dual_coef_.T), _floats(fitted.intercept_)
    if len(fitted.classes_) == 2:
        return [KernelMachine(vectors, gamma, weights, intercepts, keeps_rows=True), MARGINS]
    sizes = np.asarray(fitted.n_support_, dtype=np.intp)
    return [SupportVectorMachine(vectors, gamma, sizes, weights, intercepts), MARGINS]


CONVERTERS: dict[str, Callable[[Any], Steps]] = {
    "Pipeline": _pipeline,
    "Encoder": lambda fitted: [fitted.fitted_],
    "CrossFittedTargetEncoder": _target_encoder,
    "QuantileTransformer": _ranks,
    "DummyClassifier": lambda fitted: [RuleList.of([CodedRule((), 0)], _floats([fitted.class_prior_]))],
    "RuleClassifier": lambda fitted: [RuleList.of(fitted.rules_, _floats(fitted.shares_))],
    "RuleRegressor": lambda fitted: [RuleList.of(fitted.rules_, _floats(fitted.values_[:, None]))],
    "LogisticRegression": lambda fitted: [_linear(fitted), Softmax()],
    "LinearDiscriminantAnalysis": lambda fitted: [_linear(fitted), Softmax()],
    "RidgeClassifier": lambda fitted: [_linear(fitted), MARGINS],
    "LinearSVC": lambda fitted: [_linear(fitted), MARGINS],
    "MLPClassifier": _network,
    "GaussianNB": _naive_bayes,
    "QuadraticDiscriminantAnalysis": _quadratic,
    "KNeighborsClassifier": _neighbours,
    "SVC": _svm,
    "ReducedSVC": lambda fitted: [fitted.machine_, MARGINS],
    "DecisionTreeClassifier": from_forest,
    "RandomForestClassifier": from_forest,
    "ExtraTreesClassifier": from_forest,
    "BaggingClassifier": from_forest,
    "AdaBoostClassifier": from_adaboost,
    "HistGradientBoostingClassifier": from_histogram_boosting,
    "HistGradientBoostingRegressor": from_histogram_boosting,
    "HistogramBoosting": lambda fitted: from_histogram_boosting(
        fitted.fitted_, fitted.order_, fitted.levels_
    ),
    **dict.fromkeys(
        ("LightGBM", "LGBMClassifier", "LGBMRegressor"), lambda fitted: from_lightgbm(fitted.booster_)
    ),
    **dict.fromkeys(("XGBClassifier", "XGBRegressor", "XGBRFClassifier", "XGBRFRegressor"), from_xgboost),
    **dict.fromkeys(("CatBoostClassifier", "CatBoostRegressor"), from_catboost),
    "Winsorizer": lambda fitted: [Clip(fitted.low_, fitted.high_)],
    "KernelRidgeOnCentres": _kernel_ridge,
    "Squasher": lambda _: [Squash()],
    "LinearSplines": lambda fitted: [Bends(fitted.columns_, fitted.knots_)],
    "DummyRegressor": lambda fitted: [
        Linear(np.zeros((fitted.n_features_in_, 1)), _floats(fitted.constant_[0]))
    ],
    **dict.fromkeys(
        ("LinearRegression", "Ridge", "RidgeCV", "Lasso", "ElasticNet"), lambda fitted: [_linear(fitted)]
    ),
    "MLPRegressor": _network,
    "KNeighborsRegressor": _neighbours,
    **dict.fromkeys(
        ("DecisionTreeRegressor", "RandomForestRegressor", "ExtraTreesRegressor", "BaggingRegressor"),
        from_forest,
    ),
}
