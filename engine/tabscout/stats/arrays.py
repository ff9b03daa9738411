"""The types of arrays, in which NaN is a missing value."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def present(values: Floats) -> Floats:
    """The values that are not missing."""
    return values[~np.isnan(values)]
