"""The `rules` model: an ordered list of readable rules, as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from tabscout.rules.bins import bin_columns, encode
from tabscout.rules.covering import CoveringProblem
from tabscout.rules.matrix import CodedRule, class_weights, first_match
from tabscout.rules.methods import METHODS, covering
from tabscout.rules.thresholds import round_off, sharpen
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.labeled_data import Feature

# Past this, a bin holds enough rows to earn a rule of its own.
COARSE_ROWS = 400


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """Learns `rules_`, of which the first that covers a row gives its class. The last is the default.

    `simplicity` multiplies what a condition must earn to stay, so a greater one gives fewer rules.
    `max_rules` counts the default. With no `passes` of optimisation, learning is about ten times as quick.
    """

    def __init__(
        self,
        features: Sequence[Feature] | None = None,
        random_state: int | None = None,
        *,
        method: str = "covering",
        simplicity: float = 1.0,
        max_rules: int | None = None,
        max_conditions: int = 8,
        passes: int = 2,
    ) -> None:
        self.features = features
        self.random_state = random_state
        self.method = method
        self.simplicity = simplicity
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.passes = passes

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        cells, labels = validate_data(self, X, y, dtype=np.float64, ensure_all_finite=False)
        check_classification_targets(labels)
        weights = _row_weights(sample_weight, len(cells))
        rows = np.random.default_rng(self.random_state or 0).permutation(np.flatnonzero(weights > 0))
        self.classes_, labels = np.unique(labels, return_inverse=True)
        cells, labels, weights = np.asfortranarray(cells[rows]), labels[rows], weights[rows]
        reward = (labels == np.arange(len(self.classes_))[:, None]) * (weights / weights.mean())
        self.rules_ = self._learn(cells, labels, reward)
        counts = class_weights(first_match(self.rules_, cells), len(self.rules_), reward) + reward.mean(
            axis=1
        )
        # Smoothing can give a rule a class that is not the commonest among its few real rows.
        counts[np.arange(len(counts)), [rule.label for rule in self.rules_]] = counts.max(axis=1) + 1e-6
        self.shares_ = counts / counts.sum(axis=1, keepdims=True)
        return self

    def _learn(self, X: Floats, y: Indices, reward: Floats) -> list[CodedRule]:
        if (y == y[0]).all():
            return [CodedRule((), int(y[0]))]
        binnings, codes = bin_columns(X, y, self.features)
        problem = CoveringProblem(
            binnings,
            codes,
            reward,
            seed=self.random_state or 0,
            passes=self.passes,
            max_rules=self.max_rules,
            max_conditions=self.max_conditions,
            simplicity=self.simplicity,
        )
        if not self.passes:
            return METHODS[self.method](problem).coded()
        if len(y) > COARSE_ROWS:
            problem = _recut(problem, X)
        return round_off(sharpen(METHODS[self.method](problem).coded(), X, reward), X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        cells = validate_data(self, X, dtype=np.float64, ensure_all_finite=False, reset=False)
        return np.asarray(self.shares_[first_match(self.rules_, cells)])

    def predict(self, X: ArrayLike) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _recut(problem: CoveringProblem, X: Floats) -> CoveringProblem:
    """Cut the bins again at a rough list's exact thresholds, lest rules be spent on patching their edges."""
    rough = covering(replace(problem, passes=0, simplicity=6.0, max_rules=20)).coded()
    clauses = [clause for rule in sharpen(rough, X, problem.reward) for clause in rule.clauses]
    binnings = [binning.also_cut_for(clauses, X[:, binning.column]) for binning in problem.binnings]
    return replace(problem, binnings=binnings, codes=encode(binnings, X))


def _row_weights(sample_weight: ArrayLike | None, rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(rows)
    weights: NDArray[np.float64] = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but there are {rows} rows.")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights
