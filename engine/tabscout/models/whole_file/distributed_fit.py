"""A booster on more rows than one machine holds, by LightGBM's own support for Dask."""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import numpy as np

from tabscout.core.fit_call import FitCall, FitFailure
from tabscout.core.fit_runner import TICK_SECONDS
from tabscout.models.boosting import import_lightgbm
from tabscout.models.whole_file.booster_fit import BoosterFit, BoosterPlan, answers_for
from tabscout.models.whole_file.inputs import BoosterInputs
from tabscout.tasks.priors import softmax_of

# Dask starts to spill at 60% of a worker's limit.
MEMORY_SHARE = 0.5
CHECKS = 20


def cluster_size(address: str) -> tuple[float, int]:
    """The bytes that its workers have for rows, which are dealt out evenly, and their threads."""
    with _connected(address) as client:
        workers = list(client.scheduler_info(n_workers=-1)["workers"].values())
    least = min((worker["memory_limit"] or np.inf for worker in workers), default=0)
    return MEMORY_SHARE * least * len(workers), sum(worker["nthreads"] for worker in workers)


def fit_distributed(
    address: str, plan: BoosterPlan, timeout: float, tick: Callable[[], None]
) -> BoosterFit | FitFailure:
    """Closing the connection frees the partitions. Dask cannot end a fit that has begun."""
    deadline, thread = time.monotonic() + timeout, ThreadPoolExecutor(1)
    with _connected(address) as client:
        fitting = thread.submit(FitCall(lambda: _fit(client, plan), timeout))
        thread.shutdown(wait=False)
        while not wait([fitting], TICK_SECONDS).done:
            tick()
            if time.monotonic() > deadline:
                return FitFailure.timeout(timeout)
        return fitting.result()


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    from distributed import Client

    connect: Any = Client
    with connect(address, set_as_default=False) as client:
        yield client


def _fit(client: Any, plan: BoosterPlan) -> BoosterFit:
    """It cannot stop early, so all rounds are grown, and cut back to the best for the watched rows."""
    lightgbm, inputs, watched = import_lightgbm(), BoosterInputs(plan.spools, plan.like), plan.watched
    settings = plan.settings(inputs)
    rate = settings["learning_rate"]
    rounds = min(plan.rounds, math.ceil(plan.step / rate))
    # The classifier would number the classes on each worker, by those that it happens to hold.
    estimator = lightgbm.DaskLGBMRegressor(client=client, n_estimators=rounds, **settings)
    with client.as_current(), warnings.catch_warnings(action="ignore"):
        X, y = _scattered(client, inputs)
        began = time.monotonic()
        booster = estimator.fit(X, y, categorical_feature=inputs.categorical).booster_
    round_seconds = (time.monotonic() - began) / rounds
    if watched is None:
        return BoosterFit(inputs.predictor(booster), rounds, rounds * rate, round_seconds)
    rounds = _best_rounds(booster, inputs, plan)
    booster = lightgbm.Booster(model_str=booster.model_to_string(num_iteration=rounds))
    outputs = (answers_for(rows, booster, inputs, plan.threads) for rows in (watched, plan.held))
    return BoosterFit(inputs.predictor(booster), rounds, rounds * rate, round_seconds, *outputs)


def _scattered(client: Any, inputs: BoosterInputs) -> list[Any]:
    """The cells and the labels as Dask arrays. Each batch is dealt out to all workers, and then dropped."""
    import dask.array

    arrays: Any = dask.array
    workers = sorted(client.nthreads())
    parts: tuple[list[Any], list[Any]] = [], []
    for batch in inputs.batches():
        for number, worker in enumerate(workers[: len(batch[1])]):
            dealt = [np.ascontiguousarray(array[number :: len(workers)]) for array in batch]
            sent = client.scatter(dealt, workers=[worker], hash=False)
            for own, future, array in zip(parts, sent, dealt, strict=True):
                own.append(arrays.from_delayed(future, array.shape, array.dtype))
    return [arrays.concatenate(own) for own in parts]


def _best_rounds(booster: Any, inputs: BoosterInputs, plan: BoosterPlan) -> int:
    assert plan.watched is not None
    watched, rounds = plan.watched, booster.current_iteration()
    cells, stride = inputs.new_cells(watched.X), -(-rounds // CHECKS)
    scores, errors = np.zeros((len(watched), 1)), {}
    for start in range(0, rounds, stride):
        added = booster.predict(cells, start, stride, raw_score=True, num_threads=plan.threads)
        scores = scores + added.reshape(len(cells), -1)
        outputs = inputs.outputs(softmax_of(scores) if watched.classes else scores[:, 0])
        errors[min(rounds, start + stride)] = watched.target.squared_error(watched.y, outputs)
    return int(min(errors, key=errors.__getitem__))
