"""Rounding that keeps what an estimate knows, and drops the digits that are noise."""

import numpy as np

from tabscout.stats.arrays import Floats

DIGITS = 4
MAX_DECIMALS = 22  # Higher powers of ten are not exact.


def round_to_error(values: Floats, error: float, digits: int = DIGITS, least: float = 0.0) -> Floats:
    """Values to so many significant digits of their typical `error`, or of themselves if they are smaller.

    Neither counts as less than `least`.
    """
    with np.errstate(all="ignore"):
        decimals = digits - 1 - np.floor(np.log10(np.minimum(np.abs(values), error).clip(least)))
        power = 10.0 ** np.abs(decimals)
        rounded = np.where(decimals > 0, np.rint(values * power) / power, np.rint(values / power) * power)
    return np.where((np.abs(decimals) <= MAX_DECIMALS) & np.isfinite(rounded), rounded, values)
