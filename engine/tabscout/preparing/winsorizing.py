"""Winsorizing: wild values are pulled in, so that they sway neither a fit nor its predictions."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from tabscout.stats.arrays import Floats

# A column's usual range leaves out this share of the rows at each end. Values may pass it by its width.
TAIL = 0.005
UNBOUNDED = np.finfo(float).max


class Winsorizer(TransformerMixin, BaseEstimator):
    """Clips each column to bounds well outside its usual range. The `categorical` ones stay as they are."""

    def __init__(self, categorical: tuple[int, ...] = ()) -> None:
        self.categorical = categorical

    def fit(self, X: Floats, y: object = None) -> Self:
        ordered, last = np.sort(X, axis=0), (~np.isnan(X)).sum(axis=0).clip(1) - 1
        tail = np.minimum(np.ceil(TAIL * last), last // 10).astype(np.intp)
        places = np.stack([0 * last, tail, last - tail, last])
        least, low, high, most = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
        width = high - low
        self.low_ = np.nan_to_num(np.where(width > 0, low - width, least))
        self.high_ = np.nan_to_num(np.where(width > 0, high + width, most))
        self.low_[list(self.categorical)], self.high_[list(self.categorical)] = -UNBOUNDED, UNBOUNDED
        return self

    def transform(self, X: Floats) -> Floats:
        return X.clip(self.low_, self.high_)
