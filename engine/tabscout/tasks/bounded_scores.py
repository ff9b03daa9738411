"""Scores on a bounded scale, on which those of many datasets can be averaged.

R² has no lower bound, and one wild fold can take it to -1000. Below 0 a model is worse than always guessing,
and by how much matters little, so such a score r counts as r / (1 - r). That lies above -1, keeps the order
of the models, and can be undone. Scores from 0 to 1 stay as they are.
"""

import numpy as np
from numpy.typing import ArrayLike

from tabscout.stats.arrays import Floats


def bounded(scores: ArrayLike) -> Floats:
    return np.asarray(scores / (1 - np.minimum(scores, 0)))


def unbounded(scores: ArrayLike) -> Floats:
    return np.asarray(scores / (1 + np.minimum(scores, 0)))
