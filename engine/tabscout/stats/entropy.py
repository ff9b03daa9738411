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


def mutual_information(table: NDArray[Any]) -> float:
    """The mutual information of a contingency table's rows and columns."""
    shared = entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)) - entropy(table.ravel())
    return max(0.0, float(shared))


def gain_ratio(table: NDArray[Any]) -> float:
    split = float(entropy(table.sum(axis=1)))
    return mutual_information(table) / split if split > 1e-12 else 0.0


def symmetric_uncertainty(table: NDArray[Any]) -> float:
    both = float(entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)))
    return 2 * mutual_information(table) / both if both > 1e-12 else 0.0
