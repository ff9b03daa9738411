"""Landmarkers: a quick version of each model, scored on a sample under a fold seed of its own."""

import hashlib
import math
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

import numpy as np

from tabscout.core.fit_call import FitFailure
from tabscout.core.progress import ProgressStep
from tabscout.metafeatures.feature import MetaFeature, MetaFeatureInputs, Undefined
from tabscout.models.measuring import CrossValidation, run_cross_validations
from tabscout.models.model import Model
from tabscout.tasks.folds import Split
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.predictions import FoldPredictions

# Raise it whenever the splits or a built-in landmarker change.
VERSION = 2
SEED_OFFSET = 7919
FIVE_FOLD_ROWS = 2500
# A landmarker is trained on this share of the table, within these bounds, and on fewer rows of a wide one.
TRAINED_SHARE, MIN_TRAINED, MAX_TRAINED, MAX_CELLS = 0.4, 3000, 10_000, 300_000
MAX_SCORED = 3000
# The rows that each landmarker is trained on in all, which a small table spends on more splits.
EFFORT = 5500
MAX_SPLITS = 10
SLOPE_SPLITS, SLOPE_DOUBLINGS = 3, 2

Reading = Callable[[tuple[Model, ...], str, MetaFeatureInputs], float]
Results = dict[str, list[FoldPredictions] | FitFailure]  # Each model's predictions for each split.


def landmark_splits(
    table: MetaFeatureInputs, effort: int = EFFORT, max_rows: int = MAX_TRAINED
) -> list[Split]:
    """From two rounds of cross-validation on a small table to one split of a large one."""
    seed, folds = table.seed + SEED_OFFSET, 5 if len(table.data) <= FIVE_FOLD_ROWS else 3
    affordable = min(round(TRAINED_SHARE * table.rows), MAX_CELLS // len(table.data.features))
    rows = min(max_rows, max(MIN_TRAINED, affordable))
    splits = table.split(folds, seed)[::-1]  # In a time series, the latest period comes first.
    wanted = int(np.clip(effort // min(rows, len(splits[0].train)), 1, MAX_SPLITS))
    if wanted >= 2 * len(splits) > 2:
        splits += table.split(folds, seed + 1)
    return [split.head(rows).with_test_sample(MAX_SCORED, seed) for split in splits[:wanted]]


def _digest(table: MetaFeatureInputs) -> str:
    """A hash of all that the landmarkers are given."""
    digest = hashlib.sha256(repr((table.seed, table.data.features)).encode())
    for split in table.shared(landmark_splits):
        for side in (split.train, split.test):
            for array in (side.X, side.y, side.class_target.counts):
                digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _run_landmarkers(table: MetaFeatureInputs, models: tuple[Model, ...], smaller: bool) -> Results:
    """Fit those that are not in the cache. The `smaller` fits are those for the slopes."""
    splits = table.shared(landmark_splits)
    if smaller:
        splits = [split.head(max(2, len(split.train) >> SLOPE_DOUBLINGS)) for split in splits[:SLOPE_SPLITS]]
    digest = table.shared(_digest)
    if (cached := table.landmarks.get(digest)) is None:
        table.landmarks.clear()
        cached = table.landmarks[digest] = {}

    def key(model: Model) -> tuple[object, ...]:
        return model.name, model.version, smaller, table.timeout

    def tick(done: int, total: int) -> None:
        table.progress(ProgressStep("Trying each model on a sample", done, total, "fits"))

    wanted = [model for model in models if model.name not in table.skipped]
    if smaller:
        larger = table.shared(_run_landmarkers, models, False)
        wanted = [model for model in wanted if not isinstance(larger[model.name], FitFailure)]
    metric = "accuracy" if smaller else None
    due = [
        CrossValidation(model, splits, table.seed, metric=metric, landmarker=True, timeout=table.timeout)
        for model in reversed(wanted)  # The slow ones are listed last, and should start first.
        if key(model) not in cached
    ]
    for validation, result in run_cross_validations(due, table.runner, tick):
        cached[key(validation.model)] = result
    return {model.name: cached[key(model)] for model in wanted}


def _predictions(
    table: MetaFeatureInputs, models: tuple[Model, ...], name: str, smaller: bool = False
) -> list[FoldPredictions]:
    if name in table.skipped:
        raise Undefined("the model was not asked for")
    result = table.shared(_run_landmarkers, models, smaller)[name]
    if isinstance(result, FitFailure):
        raise Undefined(f"its quick trial failed: {result}")
    return result


def landmarker_predictions(table: MetaFeatureInputs, models: tuple[Model, ...], name: str) -> FoldPredictions:
    """The pooled predictions of one of the `models`. All of them are fitted at the first request."""
    return FoldPredictions.pooled(_predictions(table, models, name))


def _slope(models: tuple[Model, ...], name: str, table: MetaFeatureInputs) -> float:
    """The gain for twice the rows, in the Brier score, which is steadier than a count of right answers."""
    large = FoldPredictions.pooled(_predictions(table, models, name)[:SLOPE_SPLITS])
    small = FoldPredictions.pooled(_predictions(table, models, name, smaller=True))
    if large.train_rows <= small.train_rows:
        raise Undefined("there are too few rows for two sizes")
    return (small.squared_error() - large.squared_error()) / math.log2(large.train_rows / small.train_rows)


def landmarker_features(models: Sequence[Model]) -> list[MetaFeature]:
    """`tree_accuracy`, `tree_brier`, `tree_slope` and so on, for each model."""

    def of_predictions(read: Callable[[FoldPredictions], float]) -> Reading:
        return lambda models, name, table: read(landmarker_predictions(table, models, name))

    stored = [metric.name for metric in METRICS.values() if metric.fallback is None]
    readings: list[tuple[str, str, Reading]] = [
        *(
            (metric, "Score", of_predictions(partial(FoldPredictions.score, metric=metric)))
            for metric in stored
        ),
        ("brier", "Brier score (lower is better)", of_predictions(FoldPredictions.squared_error)),
        ("slope", "Brier gain for twice the rows", _slope),
        ("seconds", "CPU time of one fit", of_predictions(lambda predictions: predictions.fit_seconds)),
    ]
    rows = MetaFeature(
        "landmark_rows",
        "landmarking",
        "Rows that each quick trial is trained on",
        lambda table: round(fmean(len(split.train) for split in table.shared(landmark_splits))),
        version=str(VERSION),
    )
    return [rows] + [
        MetaFeature(
            f"{model.name}_{suffix}",
            "landmarking",
            f"{what} in a quick trial of {model.name}",
            partial(read, tuple(models), model.name),
            version=f"{VERSION}.{model.version}",
            metric=suffix if suffix in METRICS else None,
            hidden=suffix == "seconds",
        )
        for suffix, what, read in readings
        for model in models
    ]
