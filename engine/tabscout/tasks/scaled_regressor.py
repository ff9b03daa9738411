"""A regressor that sees a standardized target, and cannot give wild answers."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.dummy import DummyRegressor

from tabscout.stats.arrays import Floats
from tabscout.tasks.outputs import PredictedValues

# Predictions may leave the training range by this share of its width, but do not change its sign.
MARGIN = 0.5
SMEARED_ROWS = 2000


class ScaledRegressor(RegressorMixin, BaseEstimator):
    """Wraps any regressor, so that its settings suit a target of any unit.

    With `log` it is fitted to the target's logarithm, and its predictions are scaled to the target's mean.
    """

    def __init__(self, estimator: Any, log: bool = False) -> None:
        self.estimator = estimator
        self.log = log

    def fit(self, X: Floats, y: Floats) -> Self:
        low, high = y.min(), y.max()
        margin = MARGIN * (high - low)
        self.bounds_ = np.array([low - margin if low < 0 else max(0, low - margin), high + margin])
        self.is_logged_ = bool(self.log and low >= 0 and high > low)
        # Zeros have no logarithm, so a target with any is shifted by a small one of its values.
        self.shift_ = float(np.quantile(y[y > 0], 0.1)) if self.is_logged_ and not low else 0.0
        goal = np.log(y + self.shift_) if self.is_logged_ else y
        self.centre_, self.scale_ = float(goal.mean()), float(goal.std()) or 1.0
        estimator = clone(self.estimator) if high > low else DummyRegressor()
        self.fitted_ = estimator.fit(X, (goal - self.centre_) / self.scale_)
        self.factor_ = 1.0
        if self.is_logged_:
            self.log_bounds_ = np.array([goal.min() - self.scale_, np.log(self.bounds_[1] + self.shift_)])
            shifted = y[:SMEARED_ROWS] + self.shift_
            self.factor_ = float(shifted.sum() / self._unscaled(X[:SMEARED_ROWS]).sum())
        return self

    def predict(self, X: Floats) -> Floats:
        values = self.factor_ * self._unscaled(X) - self.shift_
        if not np.isfinite(values).all():
            raise ValueError("its predictions are not numbers")
        return np.asarray(values.clip(*self.bounds_))

    def outputs(self, X: Floats) -> PredictedValues:
        return PredictedValues(self.predict(X))

    def _unscaled(self, X: Floats) -> Floats:
        values = self.centre_ + self.scale_ * np.asarray(self.fitted_.predict(X), dtype=float).ravel()
        return np.asarray(np.exp(values.clip(*self.log_bounds_)) if self.is_logged_ else values)
