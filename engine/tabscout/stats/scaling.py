"""The centre and spread of columns that may have missing values and outliers."""

import numpy as np

from tabscout.stats.arrays import Floats

SCALED_ROWS = 500


def robust_scale(X: Floats) -> tuple[Floats, Floats]:
    """Each column's median, and half the width of its middle 68%: the deviation, if it is normal.

    They come from evenly spaced rows. Where most values are equal, the spread is the range, or else 1.
    """
    ordered = np.sort(X[:: len(X) // SCALED_ROWS + 1], axis=0)  # Missing values go last.
    last = (~np.isnan(ordered)).sum(axis=0).clip(1) - 1
    places = np.rint(np.outer([0, 0.16, 0.5, 0.84, 1], last)).astype(np.intp)
    least, low, median, high, most = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
    spread = np.where(high > low, (high - low) / 2, most - least)
    return median, np.where(spread > 0, spread, 1.0)
