"""Each scored row's pull on a score. Two models' pulls on the same rows give a paired standard error."""

import numpy as np

from tabscout.evaluation.examples import Floats
from tabscout.evaluation.predictions import FoldPredictions


def influence(outcome: FoldPredictions, metric: str) -> Floats:
    """There is one for each row, or else for each group. Their norm is the score's standard error."""
    y, classes = outcome.y, len(outcome.class_counts)
    scored = np.bincount(y, minlength=classes)
    weights = outcome.class_weights[y]
    if metric == "roc_auc":
        areas = [_on_area(outcome.beliefs.natural[:, c], y == c, weights) for c in scored.nonzero()[0]]
        pull = np.mean(areas, axis=0)
    else:
        decided = outcome.beliefs.decide(metric)
        right = decided == y
        if metric == "accuracy":
            pull = right * weights / weights.sum()
        elif metric == "balanced_accuracy":
            pull = right / scored[y] / np.count_nonzero(scored)
        else:
            sizes = (np.bincount(y, weights, classes) + np.bincount(decided, weights, classes)).clip(1e-12)
            f1 = 2 * np.bincount(y, weights * right, classes) / sizes
            pull = weights * (2 * right / sizes[y] - (f1 / sizes)[decided]) / np.count_nonzero(scored)
    # Folds are stratified, so only what varies within a class counts.
    pull = pull - (np.bincount(y, pull, classes) / scored.clip(1))[y]
    if outcome.groups is not None:
        pull = np.bincount(np.unique(outcome.groups, return_inverse=True)[1], pull)
    return np.asarray(pull)


def _on_area(scores: Floats, positive: np.ndarray, weights: Floats) -> Floats:
    """The share of the other side that each row is ranked rightly against, as in DeLong's test."""
    if positive.all():
        return np.zeros(len(scores))
    level = np.unique(scores.round(12), return_inverse=True)[1]
    shares = weights / np.where(positive, weights[positive].sum(), weights[~positive].sum())
    hits, others = np.bincount(level, shares * positive), np.bincount(level, shares * ~positive)
    below, above = others.cumsum() - others / 2, 1 - hits.cumsum() + hits / 2
    return np.asarray(shares * np.where(positive, below[level], above[level]))
