"""The `rules` model: an ordered list of readable rules, as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tabscout.evaluation.examples import Feature, Floats, Indices
from tabscout.rules.bins import Binning, bin_columns
from tabscout.rules.covering import Draft, RuleList
from tabscout.rules.growing import Grower
from tabscout.rules.matrix import CodedRule, Mask, class_weights, first_match


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """Sequential covering, then `passes` of optimising the whole list. `max_rules` counts the default."""

    def __init__(
        self,
        features: Sequence[Feature] | None = None,
        random_state: int | None = None,
        *,
        passes: int = 2,
        max_rules: int = 100,
        max_conditions: int = 8,
        simplicity: float = 1.0,
    ) -> None:
        self.features = features
        self.random_state = random_state
        self.passes = passes
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.simplicity = simplicity

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        cells, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite=False)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        weights = np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        reward = (labels == np.arange(len(self.classes_))[:, None]) * (weights / weights.mean())
        self.rules_ = self._learn(cells, labels, reward) if len(self.classes_) > 1 else [CodedRule((), 0)]
        counts = class_weights(first_match(self.rules_, cells), len(self.rules_), reward)
        counts += reward.mean(axis=1)
        own = np.arange(len(counts)), [rule.label for rule in self.rules_]
        counts[own] = counts.max(axis=1) + 1e-6
        self.shares_ = counts / counts.sum(axis=1, keepdims=True)
        return self

    def _learn(self, X: Floats, y: Indices, reward: Floats) -> list[CodedRule]:
        binnings, codes = bin_columns(X, y, self.features)
        order = np.random.default_rng(self.random_state or 0).permutation(len(y))
        grower = Grower(binnings, codes[order], self.max_conditions)
        rules = RuleList(
            grower, np.ascontiguousarray(reward[:, order]), self.simplicity * (0.5 + len(y) ** 0.5 / 40)
        )
        rules.cover(self.max_rules - 1)
        for _ in range(self.passes):
            rules.revise()
            rules.add()
            rules.reorder()
        rules.shrink(self.max_rules - 1)
        return [
            *(_coded(draft, binnings) for draft in rules.rules if draft.terms),
            CodedRule((), rules.default),
        ]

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


def _coded(draft: Draft, binnings: Sequence[Binning]) -> CodedRule:
    allowed: dict[int, Mask] = {}
    for term in draft.terms:
        allowed[term.column] = term.allowed & allowed.get(term.column, True)
    return CodedRule(tuple(binnings[column].clause(bins) for column, bins in allowed.items()), draft.label)
