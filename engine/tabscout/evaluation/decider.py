"""Fit once, decide for each metric."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from tabscout.evaluation.examples import Floats, Indices
from tabscout.evaluation.metrics import METRICS
from tabscout.evaluation.probabilities import ClassProbabilities, normalized

# Classes whose sizes differ by less than this are not worth a weighted fit.
NEARLY_BALANCED = 1.25


class Decider(ClassifierMixin, BaseEstimator):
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

    def beliefs(self, X: Floats) -> ClassProbabilities:
        likelihood = self._probabilities(self.fitted_, X) / self.shares_
        natural = normalized(likelihood * self.priors)
        if self.weighted_ is not None:
            return ClassProbabilities(natural, self._probabilities(self.weighted_, X))
        return ClassProbabilities(natural, normalized(likelihood))

    def predict_proba(self, X: Floats) -> Floats:
        return self.beliefs(X).natural

    def predict(self, X: Floats) -> Indices:
        return self.beliefs(X).decide(self.metric) if self.metric else self.predict_proba(X).argmax(axis=1)

    def _probabilities(self, fitted: Any, X: Floats) -> Floats:
        if hasattr(fitted, "predict_proba"):
            known = fitted.predict_proba(X)
        elif hasattr(fitted, "decision_function"):
            # A margin of one, where an SVM stops caring, becomes odds of about seven to one.
            margins = fitted.decision_function(X)
            known = softmax(np.c_[-margins, margins] if margins.ndim == 1 else 2 * margins, axis=1)
        else:
            known = fitted.predict(X)[:, None] == fitted.classes_
        if not np.isfinite(known).all():
            raise ValueError("its probabilities are not numbers")
        probabilities = np.zeros((len(X), len(self.priors)))
        probabilities[:, fitted.classes_] = known
        return probabilities
