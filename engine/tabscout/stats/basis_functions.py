"""Functions of standardized columns, for the models that are smooth in them."""

import numpy as np

from tabscout.stats.arrays import Floats, Indices

# A bend is so much smaller than its column, and so is penalized more than a slope.
BEND = 0.4
SQUASHED_TO = 3


def squash(X: Floats) -> Floats:
    """Pulls long tails in smoothly, to within a few standard deviations."""
    return np.asarray(X / np.sqrt(1 + (X / SQUASHED_TO) ** 2))


def with_bends(X: Floats, columns: Indices, knots: Floats) -> Floats:
    """The columns, and each row's distance from each of the `knots`, along that knot's column."""
    return np.hstack([X, BEND * np.abs(X[:, columns] - knots)], dtype=X.dtype)
