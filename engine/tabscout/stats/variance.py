"""How much of a column's variance the classes explain."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from tabscout.stats.arrays import Floats, Indices

NO_VARIANCE = 1e-12


def class_sums(X: NDArray[Any], y: Indices) -> Floats:
    """A row for each class, with the sum of each column. Single precision is not widened on the way."""
    members = csc_array((np.ones(len(y), X.dtype), y, np.arange(len(y) + 1)))
    return np.asarray(members @ X, dtype=float)


def between_class_share(X: NDArray[Any], y: Indices) -> Floats:
    """The share of each column's variance that lies between the classes: eta squared."""
    centred = X - X.mean(axis=0)
    between = (class_sums(centred, y) ** 2 / np.bincount(y).clip(1)[:, None]).sum(axis=0)
    total = (centred**2).sum(axis=0)
    return np.asarray((between / np.where(total > NO_VARIANCE, total, np.inf)).clip(0, 1))
