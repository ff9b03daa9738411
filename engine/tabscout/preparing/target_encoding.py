"""Target encoding: a category of very many levels becomes each level's class shares, or its mean."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from tabscout.stats.arrays import Floats, Indices

FOLDS = 5


class CrossFittedTargetEncoder(TransformerMixin, BaseEstimator):
    """Appends, for each of the `columns`, the smoothed share of each class among the rows of a level.

    A training row's shares come from the other folds, so that they do not hold its own class.
    """

    def __init__(self, columns: tuple[int, ...] = ()) -> None:
        self.columns = columns

    def fit(self, X: Floats, y: Indices) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Floats, y: Indices) -> Floats:
        folds = KFold(min(FOLDS, len(X)), shuffle=True, random_state=0)
        self.encoder_ = TargetEncoder(target_type="continuous" if y.dtype.kind == "f" else "auto", cv=folds)
        shares = self.encoder_.fit_transform(X[:, self.columns], y)
        return np.hstack([X, shares])

    def transform(self, X: Floats) -> Floats:
        return np.hstack([X, self.encoder_.transform(X[:, self.columns])])
