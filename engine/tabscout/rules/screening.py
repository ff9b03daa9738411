"""Picks the columns of a wide table that are worth a search for rules, many columns at a time."""

import numpy as np

from tabscout.stats.arrays import Floats, Indices, Mask
from tabscout.stats.contingency import chi_squared, contingency, degrees_of_freedom

QUANTILES = np.arange(1, 8) / 8
# A number has a bin for each quantile and each stretch beside one, so that a very common value stands alone.
# A category's levels have one each, up to about as many as a rule tells apart. The last is for missing.
BINS = 54
CELLS_AT_ONCE = 1_000_000


def most_associated(X: Floats, y: Indices, nominal: Mask, most: int) -> Indices:
    """The positions of all the columns, or of the `most` most associated with the class, in order."""
    if X.shape[1] <= most:
        return np.arange(X.shape[1])
    step = max(1, CELLS_AT_ONCE // max(len(y), BINS * (int(y.max()) + 1)))
    parts = (slice(start, start + step) for start in range(0, X.shape[1], step))
    evidence = np.concatenate([association(_rough_bins(X[:, part], nominal[part]), y) for part in parts])
    return np.sort(np.argsort(-evidence, kind="stable")[:most])


def association(bins: Indices, y: Indices) -> Floats:
    """Each column's chi-squared, in deviations above what chance gives a table of its shape."""
    tables = contingency(bins.T, y)
    freedom = degrees_of_freedom(tables)
    return np.where(freedom > 0, (chi_squared(tables) - freedom) / np.sqrt(2 * freedom.clip(1)), -np.inf)


def _rough_bins(X: Floats, nominal: Mask) -> Indices:
    missing = np.isnan(X)
    places = (QUANTILES[:, None] * (len(X) - missing.sum(axis=0))).astype(np.intp)
    bins = np.zeros_like(X, dtype=np.uint8)
    for edges in np.take_along_axis(np.sort(X, axis=0), places, axis=0):
        bins += edges < X
        bins += edges <= X
    bins[:, nominal] = np.nan_to_num(X[:, nominal]) % (BINS - 1)
    bins[missing] = BINS - 1
    return bins.astype(np.intp)
