"""Partial dependence: the mean prediction when one column is set to each of some values."""

from collections.abc import Callable

import numpy as np

from tabscout.stats.arrays import Floats
from tabscout.stats.sampling import uniform_sample

AVERAGED_ROWS = 100


def partial_dependence(predict: Callable[[Floats], Floats], X: Floats, column: int, grid: Floats) -> Floats:
    rows = X[uniform_sample(AVERAGED_ROWS, len(X), 0)]
    varied = np.tile(rows, (len(grid), 1))
    varied[:, column] = grid.repeat(len(rows))
    return np.asarray(predict(varied).reshape(len(grid), -1).mean(axis=1))
