"""Groups the copies of a row, which must share a fold or a model is scored on rows that it has seen."""

from dataclasses import replace

import numpy as np

from tabscout.profiling.hash_counter import scramble
from tabscout.stats.arrays import Indices
from tabscout.stats.duplicates import has_copies
from tabscout.tasks.labeled_data import LabeledData


def join_copies(data: LabeledData) -> LabeledData:
    """Put equal rows into one group, unless the columns have so few values that rows meet by chance."""
    X = data.X
    cells = np.ascontiguousarray(np.where(np.isnan(X), np.inf, X + 0.0))  # Equal values need equal bits.
    bits = cells.view(np.uint64)
    if data.text_hashes is not None:
        bits = np.column_stack([bits, data.text_hashes])
    if not has_copies(scramble(bits)):
        return data
    as_bytes = bits.view(np.dtype((np.void, bits.itemsize * bits.shape[1])))
    same = np.unique(as_bytes.ravel(), return_inverse=True)[1]
    return replace(data, groups=same if data.groups is None else _merge(data.groups, same))


def _merge(first: Indices, second: Indices) -> Indices:
    """The coarsest grouping that keeps both together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = int(first.max()) + 1
    size = offset + int(second.max()) + 1
    links = coo_array((np.ones(len(first)), (first, second + offset)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], dtype=np.intp)
