"""Tables, an executor that costs nothing to start, and estimators that misbehave."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from sklearn.naive_bayes import GaussianNB

from tabscout.core.places import data_folder
from tabscout.store.additions import Additions, write_additions
from tabscout.workflows.base.registry import Registry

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


def only(*names):
    shelf = Registry.load()
    shelf.base.switch("model", shelf.models.keys() - set(names), on=False)


def add_models(**estimators):
    data_folder().mkdir(exist_ok=True)
    write_additions(
        Additions({name: {"estimator": path, "settings": {}} for name, path in estimators.items()})
    )


class Hangs(GaussianNB):
    def fit(self, X, y):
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
