"""Landmarkers: each model's cheap stand-in, scored on a sample under a fold seed of its own."""

import hashlib
import math
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean

import numpy as np
from threadpoolctl import ThreadpoolController

from tabscout.core.jobs import job_count, run_calls
from tabscout.core.progress import Step
from tabscout.evaluation.folds import Split
from tabscout.evaluation.metrics import METRICS
from tabscout.evaluation.predictions import FoldPredictions
from tabscout.evaluation.validation import failure_reason, try_split
from tabscout.metafeatures.feature import Context, MetaFeature, Undefined
from tabscout.models.model import Model

# Raise it whenever the splits or a built-in stand-in change.
VERSION = 2
SEED_OFFSET = 7919
FIVE_FOLD_ROWS = 2500
# A stand-in is trained on this share of the table, within these bounds, and on fewer rows of a wide one.
TRAINED_SHARE, MIN_TRAINED, MAX_TRAINED, MAX_CELLS = 0.4, 3000, 10_000, 300_000
MAX_SCORED = 3000
# The rows that each stand-in is trained on in all, which a small table spends on more splits.
EFFORT = 5500
MAX_SPLITS = 10
SLOPE_SPLITS, SLOPE_DOUBLINGS = 3, 2

Reading = Callable[[tuple[Model, ...], str, Context], float]
Tried = dict[str, list[FoldPredictions] | str]  # Each model's outcome on each split, or why it failed.


def landmark_splits(table: Context, effort: int = EFFORT, most_rows: int = MAX_TRAINED) -> list[Split]:
    """From two rounds of cross-validation on a small table to one split of a large one."""
    seed, folds = table.seed + SEED_OFFSET, 5 if len(table.examples) <= FIVE_FOLD_ROWS else 3
    affordable = min(round(TRAINED_SHARE * table.rows), MAX_CELLS // len(table.examples.features))
    rows = min(most_rows, max(MIN_TRAINED, affordable))
    splits = table.split(folds, seed)[::-1]  # In a time series, the latest period comes first.
    wanted = int(np.clip(effort // min(rows, len(splits[0].train)), 1, MAX_SPLITS))
    if wanted >= 2 * len(splits) > 2:
        splits += table.split(folds, seed + 1)
    return [split.head(rows).with_test_sample(MAX_SCORED, seed) for split in splits[:wanted]]


def _digest(table: Context) -> str:
    """Of all that the stand-ins are given."""
    digest = hashlib.sha256(repr((table.seed, table.examples.features)).encode())
    for split in table.shared(landmark_splits):
        for side in (split.train, split.test):
            for array in (side.X, side.y, side.target.counts):
                digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _recall_or_try(table: Context, models: tuple[Model, ...], smaller: bool) -> Tried:
    asked = table.shared(_digest), [(model.name, model.version) for model in models]
    last: tuple[object, Tried] | None = table.tried.get(smaller)
    if last is None or last[0] != asked:
        last = table.tried[smaller] = asked, _try_stand_ins(table, models, smaller)
    return last[1]


def _try_stand_ins(table: Context, models: tuple[Model, ...], smaller: bool) -> Tried:
    """The `smaller` fits are those for the slopes."""
    splits, metric = table.shared(landmark_splits), None
    if smaller:
        splits = [split.head(max(2, len(split.train) >> SLOPE_DOUBLINGS)) for split in splits[:SLOPE_SPLITS]]
        metric = "accuracy"
    calls = [
        (
            (model.name, fold),
            partial(try_split, partial(model.fit, seed=table.seed, metric=metric, cheap=True), split),
        )
        for model in reversed(models)
        for fold, split in enumerate(splits)
    ]
    outcomes: dict[tuple[str, int], FoldPredictions] = {}
    failures: dict[str, str] = {}
    pools = ThreadpoolController()

    def tick() -> None:
        table.progress(Step("Landmarking", len(outcomes), len(calls), "fits"))

    # These fits are short and bounded, so threads serve, and spare the start of processes.
    with (
        warnings.catch_warnings(record=True, action="ignore"),  # The forests reset the shared filters.
        pools.limit(limits=1),
        ThreadPoolExecutor(job_count(table.jobs), initializer=lambda: pools.limit(limits=1)) as threads,
    ):
        for key, future in run_calls(threads, calls, tick):
            if error := future.exception():
                failures[key[0]] = failure_reason(error)
            else:
                outcomes[key] = future.result()
    return {
        model.name: failures.get(model.name) or [outcomes[model.name, fold] for fold in range(len(splits))]
        for model in models
    }


def _outcomes(
    table: Context, models: tuple[Model, ...], name: str, smaller: bool = False
) -> list[FoldPredictions]:
    outcomes = table.shared(_recall_or_try, models, smaller)[name]
    if isinstance(outcomes, str):
        raise Undefined(f"the stand-in failed: {outcomes}")
    return outcomes


def stand_in_outcome(table: Context, models: tuple[Model, ...], name: str) -> FoldPredictions:
    """How the stand-in of one of the `models` did. All of them are tried at the first request."""
    return FoldPredictions.pooled(_outcomes(table, models, name))


def _slope(models: tuple[Model, ...], name: str, table: Context) -> float:
    """The Brier score is steadier than any count of right answers, which matters for a difference."""
    small = FoldPredictions.pooled(_outcomes(table, models, name, smaller=True))
    large = FoldPredictions.pooled(_outcomes(table, models, name)[:SLOPE_SPLITS])
    if large.train_rows <= small.train_rows:
        raise Undefined("there are too few rows for two sizes")
    return (small.brier() - large.brier()) / math.log2(large.train_rows / small.train_rows)


def stand_in_features(models: Sequence[Model]) -> list[MetaFeature]:
    """`tree_accuracy`, `tree_brier`, `tree_slope` and so on, for each model."""

    def of_outcome(read: Callable[[FoldPredictions], float]) -> Reading:
        return lambda models, name, table: read(stand_in_outcome(table, models, name))

    stored = [metric.name for metric in METRICS.values() if metric.fallback is None]
    readings: list[tuple[str, str, Reading]] = [
        *((metric, "Score", of_outcome(partial(FoldPredictions.score, metric=metric))) for metric in stored),
        ("brier", "Brier score (lower is better)", of_outcome(FoldPredictions.brier)),
        ("slope", "Brier gain for twice the rows", _slope),
        ("seconds", "CPU time of one fit", of_outcome(lambda outcome: outcome.fit_seconds)),
    ]
    rows = MetaFeature(
        "landmark_rows",
        "landmarking",
        "Rows that each stand-in is trained on",
        lambda table: round(fmean(len(split.train) for split in table.shared(landmark_splits))),
        version=str(VERSION),
    )
    return [rows] + [
        MetaFeature(
            f"{model.name}_{suffix}",
            "landmarking",
            f"{what} of the stand-in for {model.name}",
            partial(read, tuple(models), model.name),
            version=f"{VERSION}.{model.version}",
            metric=suffix if suffix in METRICS else None,
            hidden=suffix == "seconds",
        )
        for suffix, what, read in readings
        for model in models
    ]
