"""What a model answered on rows that it had not seen, and the scores that follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tabscout.core.entropy import contingency
from tabscout.evaluation.examples import Floats, Indices
from tabscout.evaluation.probabilities import ClassProbabilities
from tabscout.evaluation.scoring import METRICS


@dataclass(frozen=True)
class FoldPredictions:
    """`class_counts` says how many of the table's rows the scored ones stand for.

    `train_rows` and the CPU seconds are those of one fit, averaged when folds are pooled.
    """

    y: Indices
    beliefs: ClassProbabilities
    class_counts: Floats
    train_rows: int = 0
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    groups: Indices | None = None  # Rows of one group are no independent evidence.

    @classmethod
    def pooled(cls, outcomes: Sequence[Self]) -> Self:
        """Folds are scored as one, so that a class missing from some of them does no harm."""
        groups = [outcome.groups for outcome in outcomes if outcome.groups is not None]
        return cls(
            np.concatenate([outcome.y for outcome in outcomes]),
            ClassProbabilities(
                np.concatenate([outcome.beliefs.natural for outcome in outcomes]),
                np.concatenate([outcome.beliefs.balanced for outcome in outcomes]),
            ),
            np.sum([outcome.class_counts for outcome in outcomes], axis=0),
            round(float(np.mean([outcome.train_rows for outcome in outcomes]))),
            float(np.mean([outcome.fit_seconds for outcome in outcomes])),
            float(np.mean([outcome.predict_seconds for outcome in outcomes])),
            np.concatenate(groups) if groups else None,
        )

    @property
    def class_weights(self) -> Floats:
        """How many of the table's rows one scored row of each class stands for."""
        scored = np.bincount(self.y, minlength=len(self.class_counts))
        return np.asarray(self.class_counts / scored.clip(1))

    def confusion(self, metric: str) -> Indices:
        """Scored rows by true class (down) and by the class decided for `metric` (across)."""
        table = contingency(self.y, self.beliefs.decide(metric))
        return np.pad(table, [(0, len(self.class_counts) - size) for size in table.shape])

    def score(self, metric: str) -> float:
        """Classes without a scored row are left out of the averages."""
        scored = np.bincount(self.y, minlength=len(self.class_counts))
        present, weights = scored > 0, self.class_weights
        if metric == "roc_auc":
            areas = [
                _area(self.beliefs.natural[:, c], self.y == c, weights[self.y]) for c in present.nonzero()[0]
            ]
            return float(np.mean(areas))
        table = self.confusion(metric) * weights[:, None]
        right, true, decided = (
            table.diagonal()[present],
            table.sum(axis=1)[present],
            table.sum(axis=0)[present],
        )
        if metric == "accuracy":
            return float(right.sum() / true.sum())
        return float(np.mean(2 * right / (true + decided) if metric == "f1_macro" else right / true))

    def scores(self) -> dict[str, float]:
        return {metric: self.score(metric) for metric in METRICS}

    def brier(self) -> float:
        """Half the mean squared error of the probabilities: from 0, the best, to 1."""
        errors = self.beliefs.natural.copy()
        errors[np.arange(len(self.y)), self.y] -= 1
        weights = self.class_weights[self.y]
        return float(np.average((errors**2).sum(axis=1), weights=weights) / 2)


def row_weights(y: Indices, class_counts: Floats, balance: float) -> Floats:
    """What each row counts: a `balance` of 0 restores the table's class shares, and 1 makes them even."""
    return np.asarray(class_counts[y] ** (1 - balance) / np.bincount(y)[y])


def majority_score(class_counts: Floats, metric: str) -> float:
    """What always answering the commonest class scores."""
    classes, share = np.count_nonzero(class_counts), float(class_counts.max() / class_counts.sum())
    f1 = 2 * share / (1 + share) / classes
    return float(
        {"balanced_accuracy": 1 / classes, "accuracy": share, "f1_macro": f1, "roc_auc": 0.5}[metric]
    )


def _area(scores: Floats, positive: np.ndarray, weights: Floats) -> float:
    """The chance that a row of the class outscores one of the rest, with ties counting half."""
    if positive.all():
        return 0.5
    level = np.unique(scores.round(12), return_inverse=True)[1]
    hits, others = np.bincount(level, weights * positive), np.bincount(level, weights * ~positive)
    return float(hits @ (np.cumsum(others) - others / 2) / (hits.sum() * others.sum()))
