"""Kernel ridge regression on cluster centres, which is quick and stores no row."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator

from tabscout.models.predictors.distances import radial_kernel
from tabscout.models.predictors.layers import MIN_AVERAGED_ROWS
from tabscout.stats.arrays import Floats

MAX_CENTRES = 500
PENALTIES = np.logspace(-4, 1.5, 12)
JITTER = 1e-6
MAX_SHARPNESS = 20
# The rows and outputs whose gradients give the learned metric.
GRADIENT_ROWS, GRADIENT_OUTPUTS = 500, 12


class KernelFit(NamedTuple):
    """The `weights` of the `centres`, which lie where the `projection` takes the rows."""

    projection: Floats
    centres: Floats
    weights: Floats
    residuals: Floats  # Each training row's, had it been left out.


class KernelRidgeOnCentres(BaseEstimator):
    """A radial kernel, whose gamma is `reach` over the rows' variance. Leave-one-out sets the penalty.

    If it `learns_metric`, it is fitted again with the directions stretched in which its answers change most,
    as a recursive feature machine is (Radhakrishnan and others, 2024). For classes it is a least-squares
    SVM, whose scores are scaled to probabilities on the left-out rows.
    """

    def __init__(self, reach: float = 0.25, centres: int = 250, learns_metric: bool = False) -> None:
        self.reach = reach
        self.centres = centres
        self.learns_metric = learns_metric

    def fit(self, X: Floats, y: NDArray[Any]) -> Self:
        X, goal = np.asarray(X, dtype=float), y[:, None]
        if y.dtype.kind != "f":
            self.classes_ = np.unique(y)
            goal = (goal == self.classes_).astype(float)
        self.intercepts_ = goal.mean(axis=0)
        fits = [self._fit(X, goal - self.intercepts_, np.eye(X.shape[1]))]
        if self.learns_metric:
            fits.append(self._fit(X, goal - self.intercepts_, _learned_metric(X[:GRADIENT_ROWS], fits[0])))
        self.projection_, self.centres_, self.weights_, residuals = min(
            fits, key=lambda fit: (fit.residuals**2).sum()
        )
        if hasattr(self, "classes_"):
            self.sharpness_ = _sharpness(goal - residuals, goal)
        return self

    def predict(self, X: Floats) -> NDArray[Any]:
        scores = self._scores(X)
        return np.asarray(self.classes_[scores.argmax(axis=1)] if hasattr(self, "classes_") else scores[:, 0])

    def predict_proba(self, X: Floats) -> Floats:
        return np.asarray(softmax(self.sharpness_ * self._scores(X), axis=1))

    def _scores(self, X: Floats) -> Floats:
        kernel = radial_kernel(X @ self.projection_, self.centres_, 1.0)
        return np.asarray(kernel @ self.weights_ + self.intercepts_)

    def _fit(self, X: Floats, goal: Floats, metric: Floats) -> KernelFit:
        projection = metric * np.sqrt(self.reach / ((X @ metric).var(axis=0).sum() or 1))
        rows = X @ projection
        centres = cluster_centres(rows, np.zeros(len(rows), np.intp), min(self.centres, len(rows)))
        kernel = radial_kernel(rows, centres, 1.0)
        # In this basis every penalty only shrinks each coefficient, so one decomposition serves them all.
        values, basis = eigh(
            kernel.T @ kernel, radial_kernel(centres, centres, 1.0) + JITTER * np.eye(len(centres))
        )
        features = kernel @ basis
        shrinkage = 1 / (values.clip(0)[:, None] + PENALTIES)
        products, leverages = features.T @ goal, features**2 @ shrinkage

        def left_out(penalty: int) -> Floats:
            residuals = goal - features @ (products * shrinkage[:, [penalty]])
            return np.asarray(residuals / (1 - leverages[:, [penalty]]).clip(1e-3))

        best = min(range(len(PENALTIES)), key=lambda penalty: (left_out(penalty) ** 2).sum())
        return KernelFit(projection, centres, basis @ (products * shrinkage[:, [best]]), left_out(best))


def _learned_metric(X: Floats, fit: KernelFit) -> Floats:
    """The fourth root of the sum of the outer products of the fit's gradients."""
    rows = X @ fit.projection
    kernel, products = radial_kernel(rows, fit.centres, 1.0), np.zeros((X.shape[1], X.shape[1]))
    for weights in fit.weights.T[:GRADIENT_OUTPUTS]:
        gradients = (kernel * weights) @ fit.centres - (kernel @ weights)[:, None] * rows
        products += gradients.T @ gradients
    values, vectors = np.linalg.eigh(products)
    return np.asarray(vectors * values.clip(0) ** 0.25)


def _sharpness(scores: Floats, truth: Floats) -> float:
    """The factor with which the scores' softmax has the lowest log loss."""

    def loss(factor: float) -> float:
        return float(-(truth * log_softmax(factor * scores, axis=1)).sum())

    return float(minimize_scalar(loss, bounds=(0, MAX_SHARPNESS), options={"xatol": 0.05}).x)


def cluster_centres(X: Floats, y: NDArray[Any], most: int = MAX_CENTRES) -> Floats:
    """The means of separate clusters of several rows, and random points around them where those are few."""
    size = max(MIN_AVERAGED_ROWS, -(-len(X) // most))
    by_class = [X[y == label] for label in np.flatnonzero(np.bincount(y) >= size)] or [X]
    clusters = [cluster for rows in by_class for cluster in _clusters(rows, size)]
    means = np.array([cluster.mean(axis=0) for cluster in clusters])
    offsets = np.vstack([cluster - mean for cluster, mean in zip(clusters, means, strict=True)])
    more = max(0, min(most, 3 * len(X)) - len(means))
    noise = np.random.default_rng(0).multivariate_normal(
        np.zeros(X.shape[1]), offsets.T @ offsets / len(offsets), more, check_valid="ignore", method="eigh"
    )
    return np.vstack([means, means[np.arange(more) % len(means)] + noise])


def _clusters(rows: Floats, size: int) -> list[Floats]:
    """Halve the rows across their widest direction, until no half would have `size` rows."""
    if len(rows) < 2 * size:
        return [rows]
    centred = rows - rows.mean(axis=0)
    widest = centred[(centred**2).sum(axis=1).argmax()]
    for _ in range(2):  # Power iterations.
        widest = (centred @ widest) @ centred
    halves = np.split(rows[np.argsort(centred @ widest, kind="stable")], [len(rows) // size // 2 * size])
    return [cluster for half in halves for cluster in _clusters(half, size)]
