"""Permutation importance: what a model's score loses when a column is shuffled among unseen rows."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.feature_selection import f_classif

from tabscout.evaluation.examples import LabeledData
from tabscout.evaluation.folds import Split, stratified_order
from tabscout.evaluation.predictions import FoldPredictions
from tabscout.models.curves import Estimate
from tabscout.models.fit_cache import Standing
from tabscout.models.model import Model

MAX_COLUMNS = 100
MAX_ROWS = 2000
# Few rows are shuffled several times, so that about this many are scored.
SHUFFLED_ROWS = 600


def permutation_losses(
    model: Model, split: Split, groups: Sequence[Sequence[int]], metric: str, seed: int
) -> dict[int, Estimate]:
    """The loss for each of the `groups`, whose columns move together. Of very many, only the likeliest."""
    warnings.simplefilter("ignore")
    fitted, random = model.fit(split.train, seed, metric), np.random.default_rng(seed)
    test = split.test.take(stratified_order(split.test.y, seed, least=30)[:MAX_ROWS])
    repeats = max(1, SHUFFLED_ROWS // len(test))
    repeated = test.take(np.tile(np.arange(len(test)), repeats))

    def standing(rows: LabeledData) -> Standing:
        return Standing(
            len(split.train), 1, FoldPredictions(rows.y, fitted.beliefs(rows.X), rows.class_counts), metric
        )

    whole, losses = standing(repeated), {}
    for index in _likeliest(split.train, groups):
        X, columns = repeated.X.copy(), list(groups[index])
        X[:, columns] = random.permutation(X[:, columns])
        shuffled = standing(replace(repeated, X=X))
        by_row = (whole.pull - shuffled.pull).reshape(repeats, -1).sum(axis=0)
        losses[index] = Estimate(whole.score - shuffled.score, float(np.linalg.norm(by_row)))
    return losses


def _likeliest(train: LabeledData, groups: Sequence[Sequence[int]]) -> list[int]:
    if len(groups) <= MAX_COLUMNS:
        return list(range(len(groups)))
    strength = np.nan_to_num(f_classif(np.nan_to_num(train.X), train.y)[0])
    return sorted(range(len(groups)), key=lambda index: -strength[list(groups[index])].max())[:MAX_COLUMNS]
