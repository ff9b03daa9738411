"""The basis functions as steps of a scikit-learn pipeline."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from tabscout.stats.arrays import Floats
from tabscout.stats.basis_functions import squash, with_bends

KNOT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
MAX_KNOTS = 600


class Squasher(TransformerMixin, BaseEstimator):
    """`squash`, as a step of a pipeline."""

    def fit(self, X: Floats, y: object = None) -> Self:
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: Floats) -> Floats:
        return squash(X)


class LinearSplines(TransformerMixin, BaseEstimator):
    """Lets a linear model bend at each column's quantiles, which makes it an additive model."""

    def fit(self, X: Floats, y: object = None) -> Self:
        knots = np.quantile(
            X, KNOT_QUANTILES if X.shape[1] * len(KNOT_QUANTILES) <= MAX_KNOTS else [0.5], axis=0
        )
        places, self.columns_ = np.nonzero((knots > X.min(axis=0)) & (knots < X.max(axis=0)))
        self.knots_ = knots[places, self.columns_].astype(float)
        return self

    def transform(self, X: Floats) -> Floats:
        return with_bends(X, self.columns_, self.knots_)
