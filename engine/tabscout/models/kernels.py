"""Radial basis functions on cluster centres, which give a linear model a kernel and store no row."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from tabscout.models.predictors.distances import radial_kernel
from tabscout.models.predictors.layers import MIN_AVERAGED_ROWS
from tabscout.stats.arrays import Floats

MAX_CENTRES = 500
MIN_EIGENVALUE = 1e-6


class RadialFeatures(TransformerMixin, BaseEstimator):
    """The Nyström approximation of a radial kernel. Its gamma is `reach` over the rows' total variance."""

    def __init__(self, reach: float = 0.5, centres: int = 300) -> None:
        self.reach = reach
        self.centres = centres

    def fit(self, X: Floats, y: object = None) -> Self:
        X = np.asarray(X, dtype=float)
        self.gamma_ = float(self.reach / (X.var(axis=0).sum() or 1))
        self.centres_ = cluster_centres(X, np.zeros(len(X), np.intp), min(self.centres, len(X)))
        values, vectors = np.linalg.eigh(radial_kernel(self.centres_, self.centres_, self.gamma_))
        kept = values > MIN_EIGENVALUE
        self.whitening_ = vectors[:, kept] / np.sqrt(values[kept])
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(radial_kernel(X, self.centres_, self.gamma_) @ self.whitening_)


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
