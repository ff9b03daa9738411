"""Landmarkers: each model's cheap stand-in, scored on a sample under a fold seed of its own."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean

from threadpoolctl import ThreadpoolController

from tabscout.core.jobs import job_count, run_calls
from tabscout.core.progress import Step
from tabscout.evaluation.folds import Split, stratified_order
from tabscout.evaluation.outcome import Outcome
from tabscout.evaluation.scoring import METRICS
from tabscout.evaluation.validation import failure_reason, try_split
from tabscout.metafeatures.feature import Context, MetaFeature, Undefined
from tabscout.models.model import Model

VERSION = 1
TRAIN_ROWS = 2000
SCORED_ROWS = 1500
FIVE_FOLD_ROWS = 600
SEED_OFFSET = 7919


def landmark_splits(table: Context) -> list[Split]:
    """Every fold of a small table, and of a larger one as many as it takes to score enough rows."""
    seed = table.seed + SEED_OFFSET
    splits: list[Split] = []
    for split in reversed(table.split(5 if len(table.examples) <= FIVE_FOLD_ROWS else 3, seed)):
        if sum(len(taken.test) for taken in splits) < 0.8 * SCORED_ROWS:
            scored = stratified_order(split.test.y, seed, least=30)[:SCORED_ROWS]
            splits.append(Split(split.head(TRAIN_ROWS).train, split.test.take(scored)))
    return splits


def _try_stand_ins(table: Context, models: tuple[Model, ...]) -> dict[str, Outcome | str]:
    """These fits are short and bounded, so threads serve, and spare the start of processes."""
    splits = table.shared(landmark_splits)
    calls = [
        (
            (model.name, fold),
            partial(try_split, partial(model.fit, seed=table.seed, metric=table.metric, cheap=True), split),
        )
        for model in reversed(models)
        for fold, split in enumerate(splits)
    ]
    outcomes: dict[tuple[str, int], Outcome] = {}
    failures: dict[str, str] = {}
    pools = ThreadpoolController()
    jobs = job_count(table.jobs)
    with (
        warnings.catch_warnings(action="ignore"),
        pools.limit(limits=1),
        ThreadPoolExecutor(jobs, initializer=lambda: pools.limit(limits=1, user_api="openmp")) as threads,
    ):
        for key, future in run_calls(
            threads, calls, lambda: table.progress(Step("Landmarking", len(outcomes), len(calls), "fits"))
        ):
            if error := future.exception():
                failures[key[0]] = failure_reason(error)
            else:
                outcomes[key] = future.result()
    return {
        model.name: failures.get(model.name)
        or Outcome.pooled([outcomes[model.name, i] for i in range(len(splits))])
        for model in models
    }


def stand_in_outcome(table: Context, models: tuple[Model, ...], name: str) -> Outcome:
    """How the stand-in of one of the `models` did. All of them are tried at the first request."""
    outcome = table.shared(_try_stand_ins, models)[name]
    if isinstance(outcome, str):
        raise Undefined(f"the stand-in failed: {outcome}")
    return outcome


def stand_in_features(models: Sequence[Model]) -> list[MetaFeature]:
    """`tree_accuracy`, `tree_brier`, `tree_seconds` and so on, for each model."""

    def feature(model: Model, suffix: str, what: str, read: Callable[[Outcome], float]) -> MetaFeature:
        return MetaFeature(
            f"{model.name}_{suffix}",
            "landmarking",
            f"{what} of the stand-in for {model.name}",
            lambda table: read(stand_in_outcome(table, tuple(models), model.name)),
            version=f"{VERSION}.{model.version}",
            metric=suffix if suffix in METRICS else None,
            hidden=suffix == "seconds",
        )

    readings: list[tuple[str, str, Callable[[Outcome], float]]] = [
        *((metric, "Score", partial(Outcome.score, metric=metric)) for metric in METRICS),
        ("brier", "Brier score (lower is better)", Outcome.brier),
        ("seconds", "CPU time of one fit", lambda outcome: outcome.fit_seconds),
    ]
    rows = MetaFeature(
        "landmark_rows",
        "landmarking",
        "Rows that each stand-in is trained on",
        lambda table: round(fmean(len(split.train) for split in table.shared(landmark_splits))),
        version=str(VERSION),
    )
    return [rows, *(feature(model, *reading) for reading in readings for model in models)]
