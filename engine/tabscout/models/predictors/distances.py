"""The steps that compare a row with stored points: nearest neighbours and kernel machines."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.probabilities import normalized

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
        if self.manhattan:
            from scipy.spatial.distance import cdist  # Slow to import, and seldom needed.

            distances = cdist(X, self.rows, "cityblock")
        else:
            distances = squared_distances(X, self.rows)
        furthest = np.partition(distances, self.count - 1, axis=1)[:, [self.count - 1]]
        row, candidate = np.nonzero(distances <= furthest + 1e-9)
        near = distances[row, candidate].round(10)  # So that ties do not depend on how a machine adds up.
        firsts = row.searchsorted(np.arange(len(X)))[:, None]
        chosen = np.lexsort((near, row))[firsts + np.arange(self.count)]
        near = near[chosen] if self.manhattan else np.sqrt(near[chosen])
        exact = near == 0
        weights = np.where(exact.any(axis=1, keepdims=True), exact, 1 / np.where(exact, 1, near))
        votes = np.zeros((len(X), self.labels.max() + 1))
        np.add.at(votes, (row[chosen], self.labels[candidate[chosen]]), weights)
        return normalized(votes)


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
