"""Tables, an executor that costs nothing to start, and estimators that misbehave."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.naive_bayes import GaussianNB

from tabscout.core.fit_runner import FitRunner
from tabscout.core.folders import data_folder
from tabscout.models.fit_cache import FitCache
from tabscout.store.additions import UserAdditions, write_additions
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task

QUICK = ["tree", "naive_bayes", "knn", "logistic", "lda"]


class Threads(ThreadPoolExecutor):
    def __init__(self, width=1):
        super().__init__(width)
        self.width = width


def rings(rows, seed=0):
    """No straight line tells the classes apart."""
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    outside = x**2 + z**2 + random.normal(0, 0.3, rows) > 1.4
    return pl.DataFrame(
        {
            "x": x.round(3),
            "z": z.round(3),
            "colour": random.choice(["red", "green", "blue"], rows),
            "class": np.where(outside, "outer", "inner"),
        }
    )


def fit_cache(table, width=1, metric="balanced_accuracy"):
    splits = make_task(Dataset(table), Scoring()).splits
    return FitCache(splits, metric, 0, FitRunner(width), lambda: None)


def only(*names):
    registry = Registry.load()
    registry.base.switch("model", registry.models.keys() - set(names), on=False)


def add_models(**estimators):
    data_folder().mkdir(exist_ok=True)
    write_additions(
        UserAdditions({name: {"estimator": path, "settings": {}} for name, path in estimators.items()})
    )


class Hangs(GaussianNB):
    def fit(self, X, y):
        Path(os.environ.get("FITTED_NOTE", os.devnull)).write_text(str(os.getpid()))
        time.sleep(600)


class HangsOnManyRows(GaussianNB):
    def fit(self, X, y):
        time.sleep(600 if len(X) > 1000 else 0)
        return super().fit(X, y)


class HoldsAPipe(GaussianNB):
    """Keeps the pipe `alive` open for as long as its process lives."""

    def fit(self, X, y):
        os.write(os.open("alive", os.O_WRONLY), b"x")
        time.sleep(600)


class Dies(GaussianNB):
    def fit(self, X, y):
        os._exit(9)


class Greedy(GaussianNB):
    def fit(self, X, y):
        raise MemoryError


class Own(GaussianNB):
    """Behaves."""


class Hoards(GaussianNB):
    def fit(self, X, y):
        self.command_ = os.system
        return super().fit(X, y)
