"""Entropy and mutual information of counts, in bits."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def entropy(counts: ArrayLike) -> Any:
    """The entropy of the counts along the last axis: a number for a vector, an array otherwise."""
    counts = np.asarray(counts, dtype=float)
    totals = counts.sum(axis=-1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    return 0.0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def contingency(first: NDArray[np.integer], second: NDArray[np.integer]) -> NDArray[np.intp]:
    """How often each pair of non-negative codes occurs: a row for each code of `first`."""
    height, width = int(first.max(initial=0)) + 1, int(second.max(initial=0)) + 1
    pairs = first.astype(np.intp) * width + second
    return np.bincount(pairs, minlength=height * width).reshape(height, width)


def mutual_information(table: NDArray[Any]) -> float:
    """What the rows of a contingency table tell of its columns."""
    shared = entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)) - entropy(table.ravel())
    return max(0.0, float(shared))
