"""A support vector machine whose kernel rests on means of rows, so that it stores no row."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC

from tabscout.models.predictors.distances import KernelMachine, radial_kernel
from tabscout.tasks.labeled_data import Floats, Indices

MIN_GROUP_ROWS, MAX_CENTRES = 3, 500


class ReducedSVC(ClassifierMixin, BaseEstimator):
    """A linear SVM on Nyström features of a radial kernel. `C` and `gamma` are as in `SVC`."""

    def __init__(self, C: float = 1.0, gamma: float | str = "scale") -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: Floats, y: Indices, sample_weight: Floats | None = None) -> Self:
        X = np.asarray(X, dtype=float)
        gamma = 1 / (X.shape[1] * X.var() or 1) if self.gamma == "scale" else self.gamma
        centres = group_means(X, y, max(MIN_GROUP_ROWS, len(X) // MAX_CENTRES))
        strengths, directions = np.linalg.eigh(radial_kernel(centres, centres, float(gamma)))
        kept = strengths > 1e-6 * strengths.max()
        whitening = directions[:, kept] / np.sqrt(strengths[kept])
        features = radial_kernel(X, centres, float(gamma)) @ whitening
        linear = LinearSVC(C=self.C, tol=0.01, random_state=0).fit(features, y, sample_weight)
        weights = whitening @ linear.coef_.T
        self.classes_ = linear.classes_
        self.machine_ = KernelMachine(centres, float(gamma), weights, linear.intercept_, keeps_rows=False)
        return self

    def decision_function(self, X: Floats) -> Floats:
        margins = self.machine_(X)
        return margins[:, 0] if len(self.classes_) == 2 else margins

    def predict(self, X: Floats) -> Indices:
        margins = self.decision_function(X)
        return np.asarray(
            self.classes_[(margins > 0).astype(int) if margins.ndim == 1 else margins.argmax(1)]
        )


def group_means(X: Floats, y: Indices, size: int) -> Floats:
    """The means of separate groups of at least `size` near rows of one class. Smaller classes get none."""
    waiting = [X[y == label] for label in np.flatnonzero(np.bincount(y) >= size)] or [X]
    means = []
    while waiting:
        rows = waiting.pop()
        if len(rows) < 2 * size:
            means.append(rows.mean(axis=0))
            continue
        centred = rows - rows.mean(axis=0)
        widest = centred[(centred**2).sum(axis=1).argmax()]
        for _ in range(2):  # Power iterations, towards the direction of most variance.
            widest = (centred @ widest) @ centred
        order = np.argsort(centred @ widest, kind="stable")
        waiting += np.split(rows[order], [len(rows) // size // 2 * size])
    return np.array(means)
