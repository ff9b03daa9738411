"""What goes by the order of values alone: Spearman's correlation, mid-ranks, ranges and winsorising."""

import numpy as np
from numpy.typing import NDArray

from tabscout.stats.arrays import Floats

Ranks = NDArray[np.unsignedinteger]


def pairwise_spearman(first: Ranks, others: Ranks) -> tuple[Floats, NDArray[np.intp]]:
    """A column's correlation with each row of `others`, and the number of complete pairs behind it.

    Each holds small whole numbers in the order of its values, and 0 for missing.
    """
    complete = (first > 0) & (others > 0)
    ours, theirs = (_centred_ranks(ranks, complete) for ranks in (first, others))
    lengths = np.sqrt((ours**2).sum(axis=1) * (theirs**2).sum(axis=1))
    return (ours * theirs).sum(axis=1) / np.where(lengths > 0, lengths, np.inf), complete.sum(axis=1)


def _centred_ranks(ranks: Ranks, complete: NDArray[np.bool_]) -> Floats:
    """Mid-ranks among the complete cells of each row, by counting and without sorting. The rest are 0."""
    width = int(ranks.max(initial=0)) + 1
    places = ranks + width * np.arange(len(complete))[:, None]
    counts = np.bincount(places[complete], minlength=width * len(complete)).reshape(-1, width)
    centred = counts.cumsum(axis=1) - counts / 2 - counts.sum(axis=1, keepdims=True) / 2
    return np.asarray(centred.ravel()[places] * complete)


def rank_shares(values: Floats) -> Floats:
    """Each value's mid-rank, from 0 to 1."""
    _, member, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((sizes.cumsum() - sizes / 2)[member] / len(values))


def winsorized(values: Floats, share: float = 0.01) -> Floats:
    """The values with this share at each end pulled in, unless no variation would be left."""
    ascending, tail = np.sort(values), int(np.ceil(share * len(values))) * (len(values) >= 20)
    low, high = ascending[tail], ascending[-1 - tail]
    return values.clip(low, high) if low < high else values


def range_edges(values: Floats, ranges: int = 5) -> Floats:
    """The upper ends of all but the last of so many ranges of like size. Ties may leave fewer."""
    edges = np.unique(np.quantile(values, np.arange(1, ranges) / ranges, method="lower"))
    edges = edges[edges < values.max()]
    return np.asarray(edges if len(edges) else np.unique(values)[-2:-1])
