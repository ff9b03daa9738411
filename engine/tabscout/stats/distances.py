"""Distances between two distributions, from 0 to 1, and how large sampling noise alone can make them.

Each is the largest difference between the two shares of some set of values: any set for the total variation,
and the values below a threshold for the Kolmogorov-Smirnov distance.
"""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from tabscout.stats.arrays import Floats

FALSE_ALARM_RATE = 0.001


def ks_distance(first: Floats, second: Floats) -> float:
    """The Kolmogorov-Smirnov distance between two samples, which hold no NaN."""
    first, second = np.sort(first), np.sort(second)
    gaps = (
        np.searchsorted(first, points, side="right") / len(first)
        - np.searchsorted(second, points, side="right") / len(second)
        for points in (first, second)
    )
    return max(float(np.abs(gap).max()) for gap in gaps)


def ks_noise(first_rows: float, second_rows: float, rate: float = FALSE_ALARM_RATE) -> float:
    """The distance that two samples of one distribution exceed at about this rate, or less with ties."""
    return math.sqrt(math.log(2 / rate) / 2 * (1 / first_rows + 1 / second_rows))


def total_variation(first: ArrayLike, second: ArrayLike) -> float:
    """The share of rows that would have to change level. Give the counts or shares of the same levels."""
    return float(np.abs(_shares(first) - _shares(second)).sum() / 2)


def total_variation_noise(first: ArrayLike, second: ArrayLike, rate: float = FALSE_ALARM_RATE) -> float:
    """The total variation that such counts exceed at most at this rate, if they have one distribution.

    It is the expected value, which grows with the number of levels, plus McDiarmid's bound.
    """
    pooled = _shares(np.add(first, second))
    scale = 1 / float(np.sum(first)) + 1 / float(np.sum(second))
    expected = np.sqrt(pooled * (1 - pooled) * scale / (2 * math.pi)).sum()
    return float(expected + math.sqrt(math.log(1 / rate) / 2 * scale))


def share_noise(shares: tuple[float, float], rows: tuple[int, int], rate: float = FALSE_ALARM_RATE) -> float:
    """The difference between two samples' shares that chance exceeds at about this rate.

    It is the normal approximation, with an allowance for the skew of small counts.
    """
    pooled = (shares[0] * rows[0] + shares[1] * rows[1]) / sum(rows)
    scale, z = 1 / rows[0] + 1 / rows[1], -NormalDist().inv_cdf(rate / 2)
    return z * math.sqrt(pooled * (1 - pooled) * scale) + z**2 / 6 * scale


def _shares(counts: ArrayLike) -> Floats:
    counts = np.asarray(counts, dtype=float)
    return np.asarray(counts / counts.sum())
