"""The quick model on some splits, as the checks of validation and of leaks judge it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tabscout.stats.ranks import rank_shares
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.measured_score import MeasuredScore
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.quick_model import quick_predictions
from tabscout.tasks.target import QuantityTarget

# The RMSE of ranks spans more than balanced accuracy does between chance and a perfect score.
RMSE_WEIGHT = 0.75


@dataclass(frozen=True)
class QuickTrial:
    """Predictions that are made when first asked for."""

    splits: Sequence[Split]
    seed: int

    @cached_property
    def predictions(self) -> FoldPredictions:
        return quick_predictions(self.splits, self.seed)

    @cached_property
    def judged(self) -> FoldPredictions:
        """What decisions rest on. A quantity goes by its ranks, which a few extreme rows cannot sway."""
        if self.splits[0].train.classes:
            return self.predictions
        return quick_predictions(_on_ranks(self.splits), self.seed)

    def score(self, metric: str) -> float:
        return self.predictions.score(metric)


def judged_gain(first: FoldPredictions, second: FoldPredictions) -> tuple[float, float]:
    """By how much the first are better, in balanced accuracy or its like for ranks, and its standard error.

    The metric that is shown plays no part, so that no option changes a decision.
    """
    metric, weight = ("rmse", RMSE_WEIGHT) if first.target.task == "regression" else ("balanced_accuracy", 1)
    gain, error = MeasuredScore(first, metric).gain_over(MeasuredScore(second, metric))
    return weight * gain, weight * error


def _on_ranks(splits: Sequence[Split]) -> list[Split]:
    """The ranks are those among the last split's rows, and have a standard deviation of 1."""
    ascending = np.sort(np.r_[splits[-1].train.y, splits[-1].test.y])
    shares = rank_shares(ascending)
    ranks = shares / (shares.std() or 1)

    def ranked(data: LabeledData) -> LabeledData:
        y = ranks[np.searchsorted(ascending, data.y).clip(max=len(ranks) - 1)]
        return replace(data, y=y, target=QuantityTarget.of(y))

    return [Split(ranked(split.train), ranked(split.test)) for split in splits]
