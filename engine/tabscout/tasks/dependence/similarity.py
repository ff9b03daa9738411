"""How alike pairs of rows are, column by column."""

from copy import copy
from typing import Self

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.ranks import rank_shares
from tabscout.stats.scaling import robust_scale
from tabscout.tasks.labeled_data import LabeledData

MAX_COLUMNS = 60
MAX_PAIRS = 1500
MAX_DEVIATIONS = 3


def compared_columns(data: LabeledData) -> Indices:
    """All columns, or evenly spaced ones of a wide table."""
    count = len(data.features)
    return np.unique(np.linspace(0, count - 1, min(count, MAX_COLUMNS)).round().astype(np.intp))


class RowSimilarity:
    """Compares rows by the `columns`: numbers in capped deviations, and categories as equal or not."""

    def __init__(self, data: LabeledData) -> None:
        self.columns = compared_columns(data)
        X = data.X[:, self.columns]
        self._categorical = data.categorical[self.columns]
        centre, spread = robust_scale(X)
        deviations = ((X - centre) / spread).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        cells = np.where(self._categorical, np.nan_to_num(X, nan=-1), np.nan_to_num(deviations))
        self.cells = np.ascontiguousarray(cells, dtype=np.float32)

    def given(self, keys: list[int]) -> Self:
        """The likeness that is left once these columns are known: of the residuals from them."""
        cells, numbers = self.cells.copy(), ~self._categorical
        known = np.c_[np.ones(len(cells)), cells[:, [key for key in keys if numbers[key]]]]
        cells[:, numbers] -= known @ np.linalg.lstsq(known, cells[:, numbers])[0]
        cells[:, keys] = 0
        left = copy(self)
        left.cells = cells
        return left

    def differences(self, first: Indices, second: Indices) -> Floats:
        """The squared difference of each pair of rows, in each column."""
        steps = self.cells[first] - self.cells[second]
        return np.asarray(np.where(self._categorical, 2 * (steps != 0), steps**2), dtype=np.float32)


def target_differences(data: LabeledData, first: Indices, second: Indices) -> Floats:
    """For each pair of rows, 1 if they differ in class, or the squared difference of a quantity's ranks."""
    if data.classes:
        return np.asarray(data.y[first] != data.y[second], dtype=float)
    ranks = rank_shares(data.y)
    return np.asarray((ranks[first] - ranks[second]) ** 2)


def correlation(near: Floats, far: Floats) -> Floats:
    """How much less the near pairs differ than the far ones, from 0 to 1 in each column, less three errors.

    For pairs within groups and across them, this is the intraclass correlation.
    """
    if min(len(near), len(far)) < 2:
        return np.zeros(near.shape[1])
    pooled = np.maximum(near.var(axis=0), far.var(axis=0))
    error = np.sqrt(pooled * (1 / len(near) + 1 / len(far)))
    usual = far.mean(axis=0)
    return np.asarray(((usual - near.mean(axis=0) - 3 * error) / usual.clip(1e-9)).clip(0, 1))


def thinned(rows: Indices) -> Indices:
    """Evenly spaced ones, enough to compare as pairs."""
    return rows[:: len(rows) // MAX_PAIRS + 1]
