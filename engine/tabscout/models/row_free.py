"""The models that `train` picks from by itself: those whose fitted form holds no training row."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from tabscout.models.kernels import cluster_centres
from tabscout.models.model import Model
from tabscout.models.predictors.distances import KernelMachine, radial_kernel
from tabscout.models.predictors.layers import MIN_AVERAGED_ROWS
from tabscout.models.trainers import BUILT_IN
from tabscout.models.variants import VARIANTS
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.labeled_data import LabeledData

RIDGE = 1e-7


def row_free(model: Model, smallest_class: float = np.inf) -> Model | None:
    """The model itself, a likeness of it that stores no row, or None if it has no such form."""
    keeps_class_means = model.name in ("naive_bayes", "lda/quadratic")
    if model.parent == "knn" or (keeps_class_means and smallest_class < MIN_AVERAGED_ROWS):
        return None
    if not model.keeps_rows:
        return model
    description = f"{model.description}, on cluster centres"
    return replace(model, description=description, keeps_rows=False, make=partial(_reduced, model.name))


def configurations(models: Sequence[Model], data: LabeledData) -> list[Model]:
    """The models and their variants, as far as they suit the data, each in the form that stores no row."""
    parents, counts = {model.name for model in models}, np.bincount(data.strata)
    offered = [*models, *(variant for variant in VARIANTS.values() if variant.parent in parents)]
    forms = (row_free(model, counts[counts > 0].min()) for model in offered if model.suits(data.target))
    return [form for form in forms if form]


def _reduced(name: str, train: LabeledData) -> "ReducedSVC":
    svm = BUILT_IN[name].make(train)
    return ReducedSVC(svm.C, svm.gamma, svm.max_iter)


class ReducedSVC(ClassifierMixin, BaseEstimator):
    """An `SVC` whose margins are fitted again on cluster centres, which replace its support vectors."""

    def __init__(self, C: float = 1.0, gamma: float | str = "scale", max_iter: int = -1) -> None:
        self.C = C
        self.gamma = gamma
        self.max_iter = max_iter

    def fit(self, X: Floats, y: Indices, sample_weight: Floats | None = None) -> Self:
        X = np.asarray(X, dtype=float)
        gamma = float(1 / (X.shape[1] * X.var() or 1) if self.gamma == "scale" else self.gamma)
        svm = SVC(C=self.C, gamma=gamma, max_iter=self.max_iter, decision_function_shape="ovo")
        margins = svm.fit(X, y, sample_weight).decision_function(X).reshape(len(X), -1) - svm.intercept_
        centres = cluster_centres(X, y)
        kernel = radial_kernel(X, centres, gamma)
        weights = np.linalg.solve(kernel.T @ kernel + RIDGE * np.eye(len(centres)), kernel.T @ margins)
        self.classes_ = svm.classes_
        self.machine_ = KernelMachine(centres, gamma, weights, svm.intercept_, keeps_rows=False)
        return self

    def decision_function(self, X: Floats) -> Floats:
        scores = self.machine_(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Floats) -> Indices:
        scores = self.decision_function(X)
        return np.asarray(
            self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
        )
