"""The `rules` model: an ordered list of readable rules, as a scikit-learn classifier or regressor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from tabscout.rules.bins import Binning, bin_columns, encode
from tabscout.rules.covering import CoveringProblem
from tabscout.rules.matrix import CodedRule, class_weights, first_match, without_idle
from tabscout.rules.methods import METHODS, covering
from tabscout.rules.thresholds import round_off, sharpen
from tabscout.rules.value_search import MIN_ROWS, ValueListSearch
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.ranks import range_edges
from tabscout.tasks.labeled_data import Feature

# Past this, a bin holds enough rows to earn a rule of its own.
COARSE_ROWS = 400


class RuleEstimator(BaseEstimator):
    """Learns `rules_`, of which the first that covers a row gives its prediction. The last is the default.

    `simplicity` multiplies what a condition must earn to stay, so a greater one gives fewer rules.
    `max_rules` counts the default. With no `passes` of optimisation, learning is several times as quick.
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

    def _fired(self, X: ArrayLike) -> Indices:
        check_is_fitted(self)
        cells = validate_data(self, X, dtype=np.float64, ensure_all_finite=False, reset=False)
        return first_match(self.rules_, cells)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class RuleClassifier(ClassifierMixin, RuleEstimator):
    """Rules for classes. `shares_` has each rule's class probabilities."""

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
            rough = covering(replace(problem, passes=0, simplicity=6.0, max_rules=20)).coded()
            binnings = _recut(binnings, X, sharpen(rough, X, reward))
            problem = replace(problem, binnings=binnings, codes=encode(binnings, X))
        return round_off(sharpen(METHODS[self.method](problem).coded(), X, reward), X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        fired = self._fired(X)
        return np.asarray(self.shares_[fired])

    def predict(self, X: ArrayLike) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class RuleRegressor(RegressorMixin, RuleEstimator):
    """Rules for a quantity. A rule's label is its place in `values_`, the means of the rules' rows."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        cells, values = validate_data(self, X, y, dtype=np.float64, ensure_all_finite=False, y_numeric=True)
        cells, values = np.asfortranarray(cells), values.astype(float)
        rules = self._learn(cells, (values - values.mean()) / (values.std() or 1.0))
        self.rules_ = [
            replace(rule, label=at) for at, rule in enumerate(without_idle(rules, cells, MIN_ROWS))
        ]
        self.values_ = _means(self.rules_, cells, values)
        return self

    def _learn(self, X: Floats, y: Floats) -> list[CodedRule]:
        binnings, _ = bin_columns(X, np.searchsorted(range_edges(y), y), self.features)
        if not self.passes:
            return self._search(binnings, X, y).coded()
        if len(y) > COARSE_ROWS:
            binnings = _recut(binnings, X, _sharpened(self._search(binnings, X, y), X))
        return round_off(_sharpened(self._search(binnings, X, y), X), X)

    def _search(self, binnings: Sequence[Binning], X: Floats, y: Floats) -> ValueListSearch:
        widen = self.passes > 0 and self.method != "tree"
        choices = [[binning] for binning in binnings] if self.method == "single" else [binnings]
        searches = (
            ValueListSearch(chosen, encode(chosen, X), y, self.simplicity, self.max_conditions)
            for chosen in choices
        )
        learned = (search.learn(self.max_rules, widen) for search in searches)
        return min(learned, key=lambda search: search.error + search.price * len(search.rules))

    def predict(self, X: ArrayLike) -> Floats:
        fired = self._fired(X)
        return np.asarray(self.values_[fired])


def _means(rules: Sequence[CodedRule], X: Floats, y: Floats) -> Floats:
    fired = first_match(rules, X)
    return np.asarray(np.bincount(fired, y, len(rules)) / np.bincount(fired, minlength=len(rules)).clip(1))


def _sharpened(search: ValueListSearch, X: Floats) -> list[CodedRule]:
    rules = search.coded()
    squared_errors = (search.y - _means(rules, X, search.y)[:, None]) ** 2
    return sharpen(rules, X, -squared_errors, search.noise_price)


def _recut(binnings: Sequence[Binning], X: Floats, rough: Sequence[CodedRule]) -> list[Binning]:
    """Cut the bins again at a rough list's exact thresholds, lest rules be spent on patching their edges."""
    clauses = [clause for rule in rough for clause in rule.clauses]
    return [binning.also_cut_for(clauses, X[:, binning.column]) for binning in binnings]


def _row_weights(sample_weight: ArrayLike | None, rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(rows)
    weights: NDArray[np.float64] = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but there are {rows} rows.")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights
