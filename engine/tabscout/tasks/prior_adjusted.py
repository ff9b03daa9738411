"""A classifier that is fitted once, and gives the right decisions for every metric."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.outputs import ClassProbabilities
from tabscout.tasks.priors import adjust_to_priors, raw_probabilities

# Classes whose sizes differ by less than this are not worth a weighted fit.
NEARLY_BALANCED = 1.25


class PriorAdjustedClassifier(ClassifierMixin, BaseEstimator):
    """Wraps any classifier, for classes numbered as in `priors`, their shares of the whole table.

    Dividing probabilities by the training shares gives the decisions for balanced accuracy. A `coarse`
    estimator, whose probabilities do not bear that, is fitted a second time with balancing weights.
    A `metric` of None keeps every metric's decisions at hand.
    """

    def __init__(
        self, estimator: Any, priors: Floats, metric: str | None = None, coarse: bool = False
    ) -> None:
        self.estimator = estimator
        self.priors = priors
        self.metric = metric
        self.coarse = coarse

    def fit(self, X: Floats, y: Indices) -> Self:
        self.classes_ = np.arange(len(self.priors))
        counts = np.bincount(y, minlength=len(self.priors))
        self.shares_ = counts.clip(1) / len(y)
        seen = counts[counts > 0]
        self.fitted_ = (clone(self.estimator) if len(seen) > 1 else DummyClassifier()).fit(X, y)
        self.weighted_ = None
        skewed = seen.max() > NEARLY_BALANCED * seen.min()
        if self.coarse and skewed and (self.metric is None or METRICS[self.metric].balance):
            last = f"{self.estimator.steps[-1][0]}__" if isinstance(self.estimator, Pipeline) else ""
            weights = 1 / (self.shares_[y] * len(seen))
            self.weighted_ = clone(self.estimator).fit(X, y, **{f"{last}sample_weight": weights})
        return self

    def outputs(self, X: Floats) -> ClassProbabilities:
        weighted = None if self.weighted_ is None else raw_probabilities(self.weighted_, X)
        plain = raw_probabilities(self.fitted_, X)
        return adjust_to_priors(plain, weighted, self.fitted_.classes_, self.shares_, self.priors)

    def predict_proba(self, X: Floats) -> Floats:
        return self.outputs(X).natural

    def predict(self, X: Floats) -> Indices:
        return self.outputs(X).decide(self.metric) if self.metric else self.predict_proba(X).argmax(axis=1)
