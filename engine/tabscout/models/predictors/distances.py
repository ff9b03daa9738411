"""The steps that compare a row with stored points: nearest neighbours and kernel machines."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.outputs import normalized

CHUNK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The classes of the `count` nearest rows, weighted by closeness. Of equally near ones, the earliest."""

    rows: Annotated[Floats, "rows inputs"]
    labels: Annotated[Indices, "rows < rows"]
    count: int
    manhattan: bool
    keeps_rows: ClassVar[bool] = True

    def __call__(self, X: Floats) -> Floats:
        return _in_chunks(self._vote, X, len(self.rows))

    def _vote(self, X: Floats) -> Floats:
        nearest, weights = _nearest(X, self.rows, self.count, self.manhattan)
        votes = np.zeros((len(X), self.labels.max() + 1))
        np.add.at(votes, (np.arange(len(X))[:, None], self.labels[nearest]), weights)
        return normalized(votes)


@dataclass(frozen=True, eq=False)
class NeighbourValues:
    """The mean of the `values` of the nearest rows, which are found and weighted as by `Neighbours`."""

    rows: Annotated[Floats, "rows inputs"]
    values: Annotated[Floats, "rows"]
    count: int
    manhattan: bool
    keeps_rows: ClassVar[bool] = True

    def __call__(self, X: Floats) -> Floats:
        return _in_chunks(self._mean, X, len(self.rows))

    def _mean(self, X: Floats) -> Floats:
        nearest, weights = _nearest(X, self.rows, self.count, self.manhattan)
        return np.asarray(np.average(self.values[nearest], axis=1, weights=weights, keepdims=True))


@dataclass(frozen=True, eq=False)
class RadialBasis:
    """A column for each of the `centres`: how near a row is to it, by a radial kernel."""

    centres: Annotated[Floats, "centres inputs"]
    gamma: float

    def __call__(self, X: Floats) -> Floats:
        return radial_kernel(X, self.centres, self.gamma)


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """An SVM for each pair of classes, on shared `centres`. It gives their scores, or one margin for two."""

    centres: Annotated[Floats, "centres inputs"]
    gamma: float
    weights: Annotated[Floats, "centres pairs"]
    intercepts: Annotated[Floats, "pairs"]
    keeps_rows: bool

    def __call__(self, X: Floats) -> Floats:
        return _in_chunks(self._scores, X, len(self.centres) + 2 * len(self.intercepts))

    def _scores(self, X: Floats) -> Floats:
        margins = radial_kernel(X, self.centres, self.gamma) @ self.weights + self.intercepts
        return margins if len(self.intercepts) == 1 else _class_scores(margins)


@dataclass(frozen=True, eq=False)
class SupportVectorMachine:
    """An SVM for each pair of three or more classes, on support vectors of those two. It gives their scores.

    The vectors are grouped by class, and have a weight against each of the other classes.
    """

    vectors: Annotated[Floats, "vectors inputs"]
    gamma: float
    class_sizes: Annotated[Indices, "classes"]
    weights: Annotated[Floats, "vectors others"]
    intercepts: Annotated[Floats, "pairs"]
    keeps_rows: ClassVar[bool] = True

    def __call__(self, X: Floats) -> Floats:
        classes = len(self.class_sizes)
        if (self.weights.shape[1], len(self.intercepts)) != (classes - 1, classes * (classes - 1) // 2):
            raise ValueError("its pairs do not match its classes")
        return _in_chunks(self._scores, X, len(self.vectors) + classes**2)

    def _scores(self, X: Floats) -> Floats:
        bounds, classes = self.class_sizes.cumsum()[:-1], len(self.class_sizes)
        kernels = np.split(radial_kernel(X, self.vectors, self.gamma), bounds, axis=1)
        sums = np.stack([*map(np.matmul, kernels, np.split(self.weights, bounds))], axis=1)
        first, second = np.triu_indices(classes, 1)
        return _class_scores(sums[:, first, second - 1] + sums[:, second, first] + self.intercepts)


def _nearest(X: Floats, rows: Floats, count: int, manhattan: bool) -> tuple[Indices, Floats]:
    """For each row of `X`, the numbers of the `count` nearest `rows`, and their weights."""
    if manhattan:
        from scipy.spatial.distance import cdist  # Slow to import, and seldom needed.

        distances = cdist(X, rows, "cityblock")
    else:
        distances = squared_distances(X, rows)
    furthest = np.partition(distances, count - 1, axis=1)[:, [count - 1]]
    row, candidate = np.nonzero(distances <= furthest + 1e-9)
    near = distances[row, candidate].round(10)  # So that ties do not depend on how a machine adds up.
    firsts = row.searchsorted(np.arange(len(X)))[:, None]
    chosen = np.lexsort((near, row))[firsts + np.arange(count)]
    near = near[chosen] if manhattan else np.sqrt(near[chosen])
    exact = near == 0
    return candidate[chosen], np.where(exact.any(axis=1, keepdims=True), exact, 1 / np.where(exact, 1, near))


def _class_scores(pairs: Floats) -> Floats:
    """From the margin of each pair of classes, each class's wins plus under a third for its margins."""
    classes = (1 + math.isqrt(1 + 8 * pairs.shape[1])) // 2
    first, second = np.triu_indices(classes, 1)
    margins, wins = np.zeros((len(pairs), classes, classes)), np.zeros((len(pairs), classes, classes), bool)
    margins[:, first, second], margins[:, second, first] = pairs, -pairs
    wins[:, first, second], wins[:, second, first] = pairs >= 0, pairs < 0
    total = margins.sum(axis=2)
    return np.asarray(wins.sum(axis=2) + total / (3 * (np.abs(total) + 1)))


def squared_distances(X: Floats, points: Floats) -> Floats:
    X, points = np.asarray(X, dtype=float), np.asarray(points, dtype=float)
    distances = (-2 * X) @ points.T
    distances += np.einsum("ij,ij->i", X, X)[:, None]
    distances += np.einsum("ij,ij->i", points, points)
    return np.maximum(distances, 0, out=distances)


def radial_kernel(X: Floats, centres: Floats, gamma: float) -> Floats:
    return np.exp(-gamma * squared_distances(X, centres))


def _in_chunks(work: Callable[[Floats], Floats], X: Floats, cells_per_row: int) -> Floats:
    step = max(8, CHUNK_CELLS // cells_per_row)
    return np.concatenate([work(X[start : start + step]) for start in range(0, len(X), step)])
