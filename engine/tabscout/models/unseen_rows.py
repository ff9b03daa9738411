"""Out-of-fold predictions, from which a model's intervals, calibration and threshold are learned."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tabscout.models.fit_cache import FitCache
from tabscout.models.predictors.predictor import Combination
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.predictions import FoldPredictions

# The rows that intervals want, with the held-out ones, and that a calibration wants without them.
INTERVAL_ROWS, CALIBRATION_ROWS = 1000, 3000
# A fold's errors count if it was trained on this share of the rows that the final fits had.
MIN_TRAINED_SHARE = 0.3


class UnseenRows(NamedTuple):
    """Rows, and the predictions for them of a model that was fitted on others."""

    data: LabeledData
    predictions: FoldPredictions


def folds_wanted(held: LabeledData, cache: FitCache) -> int:
    """How many folds a model must be cross-validated on, for its calibration or its intervals."""
    missing = CALIBRATION_ROWS if held.classes else max(0, INTERVAL_ROWS - len(held))
    return min(cache.folds, math.ceil(missing / len(cache.splits[0].test)))


def out_of_fold(cache: FitCache, combination: Combination, final_rows: int) -> dict[int, FoldPredictions]:
    """By number, the folds that all members have had. Early periods and small samples err too much."""
    return dict(_folds(cache, combination, MIN_TRAINED_SHARE * final_rows))


def _folds(cache: FitCache, combination: Combination, least: float) -> Iterator[tuple[int, FoldPredictions]]:
    by_member = {name: cache.fold_predictions(name) for name in combination.weights}
    for fold, own in enumerate(zip(*by_member.values(), strict=False)):
        if max(predictions.train_rows for predictions in own) >= least:
            yield fold, combination.predictions(dict(zip(by_member, own, strict=True)))
