"""Copies of a row must share a fold, or a model is scored on rows that it has seen."""

from dataclasses import replace

import numpy as np

from tabscout.profiling.hash_counter import scramble
from tabscout.tasks.labeled_data import Floats, Indices, LabeledData

# Equal rows are natural if independent columns would give at least this share of them.
NATURAL_SHARE = 0.25


def join_copies(examples: LabeledData) -> LabeledData:
    """Put equal rows into one group, unless the columns have so few values that rows meet by chance."""
    X = examples.X
    cells = np.where(np.isnan(X), np.inf, X + 0.0)  # Equal values need equal bits.
    repeats = _repeats(cells)
    if not repeats or _repeats(np.random.default_rng(0).permuted(cells, axis=0)) >= NATURAL_SHARE * repeats:
        return examples
    as_bytes = np.ascontiguousarray(cells).view(np.dtype((np.void, cells.itemsize * cells.shape[1])))
    same = np.unique(as_bytes.ravel(), return_inverse=True)[1]
    return replace(examples, groups=same if examples.groups is None else _merge(examples.groups, same))


def _repeats(cells: Floats) -> int:
    """By the rows' hashes, which is ten times as quick as sorting the rows."""
    weights = scramble(np.arange(1, cells.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
    return len(cells) - len(np.unique(weights @ scramble(np.ascontiguousarray(cells.T).view(np.uint64))))


def _merge(first: Indices, second: Indices) -> Indices:
    """The coarsest grouping that keeps both together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = int(first.max()) + 1
    size = offset + int(second.max()) + 1
    links = coo_array((np.ones(len(first)), (first, second + offset)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], dtype=np.intp)
