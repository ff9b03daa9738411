"""Permutation importance: what a model's score loses when a column is shuffled among unseen rows."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.feature_selection import f_classif

from tabscout.models.curves import ScoreEstimate
from tabscout.tasks.cross_validation import Trainer
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.measured_score import MeasuredScore
from tabscout.tasks.predictions import FoldPredictions

MAX_COLUMNS = 100
MAX_ROWS = 2000
# Few rows are shuffled several times, so that about this many are scored.
SHUFFLED_ROWS = 600


def permutation_losses(
    trainer: Trainer, split: Split, groups: Sequence[Sequence[int]], metric: str, seed: int
) -> dict[int, ScoreEstimate]:
    """The loss for each of the `groups`, whose columns move together. Of very many, only the likeliest."""
    warnings.simplefilter("ignore")  # This runs in a worker.
    fitted, random = trainer(split.train), np.random.default_rng(seed)
    test = split.with_test_sample(MAX_ROWS, seed).test
    repeats = max(1, SHUFFLED_ROWS // len(test))
    repeated = test.take(np.tile(np.arange(len(test)), repeats))

    def measured(rows: LabeledData) -> MeasuredScore:
        return MeasuredScore(FoldPredictions(rows.y, fitted.outputs(rows.X), rows.target), metric)

    whole, losses = measured(repeated), {}
    for index in likeliest_groups(split.train, groups):
        X, columns = repeated.X.copy(), list(groups[index])
        X[:, columns] = random.permutation(X[:, columns])
        shuffled = measured(repeated.with_matrix(X))
        by_row = (whole.influence - shuffled.influence).reshape(repeats, -1).sum(axis=0)
        losses[index] = ScoreEstimate(whole.gain_over(shuffled)[0], float(np.linalg.norm(by_row)))
    return losses


def likeliest_groups(train: LabeledData, groups: Sequence[Sequence[int]]) -> list[int]:
    if len(groups) <= MAX_COLUMNS:
        return list(range(len(groups)))
    strength = np.nan_to_num(f_classif(np.nan_to_num(train.X), train.strata)[0])
    return sorted(range(len(groups)), key=lambda index: -strength[list(groups[index])].max())[:MAX_COLUMNS]
