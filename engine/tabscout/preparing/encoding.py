"""The encoding that most models need: no gaps, no codes, one scale."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from tabscout.evaluation.examples import Feature, Floats, Indices

MOST_LEVELS = 40
MOST_COLUMNS = 500
# A column gets a was-missing flag once this share of it is missing.
FLAGGED_SHARE = 0.02
# Standard deviations; keeps a wild value in a new file within single precision.
FURTHEST = 1e6


class Encoder(TransformerMixin, BaseEstimator):
    """Numbers are filled with their median and standardized. Categories become flags for common levels.

    It does what an imputer, a scaler and a one-hot encoder would, at a tenth of their fixed cost, which is
    most of a landmarker's. Past `most_columns`, it keeps those whose class means differ most.
    """

    def __init__(self, features: tuple[Feature, ...] = (), most_columns: int = MOST_COLUMNS) -> None:
        self.features = features
        self.most_columns = most_columns

    def fit(self, X: Floats, y: Indices) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Floats, y: Indices) -> NDArray[np.float32]:
        coded = [i for i, feature in enumerate(self.features) if feature.kind == "categorical"]
        gaps = np.isnan(X)
        missing = gaps.mean(axis=0)
        self.numeric_ = np.setdiff1d(np.flatnonzero(missing < 1), coded)
        self.flagged_ = np.flatnonzero((missing >= FLAGGED_SHARE) & (missing < 1))
        numbers = X[:, self.numeric_]
        self.fills_ = np.nanmedian(numbers, axis=0) if gaps.any() else np.median(numbers, axis=0)
        numbers = np.where(np.isnan(numbers), self.fills_, numbers)
        self.centres_ = numbers.mean(axis=0)
        self.scales_ = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1.0)
        levels = [(i, level) for i in coded for level in _common_levels(X[~gaps[:, i], i])]
        self.level_columns_, self.levels_ = np.array(levels, dtype=np.intp).reshape(-1, 2).T
        self.kept_: Indices | None = None
        encoded = self.transform(X)
        if encoded.shape[1] <= self.most_columns:
            return encoded
        self.kept_ = np.sort(np.argsort(-_between_share(encoded, y), kind="stable")[: self.most_columns])
        return encoded[:, self.kept_]

    def transform(self, X: Floats) -> NDArray[np.float32]:
        numbers = X[:, self.numeric_]
        scaled = (np.where(np.isnan(numbers), self.fills_, numbers) - self.centres_) / self.scales_
        flags = X[:, self.level_columns_] == self.levels_
        parts = [scaled.clip(-FURTHEST, FURTHEST), flags, np.isnan(X[:, self.flagged_])]
        encoded = np.concatenate(parts, axis=1, dtype=np.float32)
        if not encoded.shape[1]:
            return np.zeros((len(X), 1), dtype=np.float32)
        return np.ascontiguousarray(encoded if self.kept_ is None else encoded[:, self.kept_])


def _common_levels(codes: Floats) -> Indices:
    counts = np.bincount(codes.astype(np.intp))
    ranked = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_LEVELS)]
    return ranked[1:] if len(ranked) == 2 else np.sort(ranked)


def _between_share(X: NDArray[np.float32], y: Indices) -> Floats:
    """The share of each column's variance that lies between the classes.

    The meta-features' `between_share` is exact. This one stays in single precision, since every fit of a
    wide table pays for it.
    """
    members = (y == np.unique(y)[:, None]).astype(np.float32)
    centred = X - X.mean(axis=0)
    between = ((members @ centred) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
    return np.asarray(between / ((centred**2).sum(axis=0) + 1e-12), dtype=float)
