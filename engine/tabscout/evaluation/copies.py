"""Copies of a row must share a fold, or a model is scored on rows that it has seen."""

from dataclasses import replace

import numpy as np

from tabscout.evaluation.examples import Examples, Floats, Indices

# Equal rows are natural if independent columns would give at least this share of them.
NATURAL_SHARE = 0.25


def join_copies(examples: Examples) -> Examples:
    """Put equal rows into one group, unless the columns have so few values that rows meet by chance."""
    rows = len(examples)
    same = _row_ids(examples.X)
    repeats = rows - 1 - int(same.max())
    if not repeats:
        return examples
    shuffled = np.random.default_rng(0).permuted(examples.X, axis=0)
    by_chance = rows - 1 - int(_row_ids(shuffled).max())
    if by_chance >= NATURAL_SHARE * repeats:
        return examples
    return replace(examples, groups=same if examples.groups is None else _merge(examples.groups, same))


def _row_ids(X: Floats) -> Indices:
    cells = np.ascontiguousarray(np.where(np.isnan(X), np.inf, X + 0.0))
    as_bytes = cells.view(np.dtype((np.void, cells.itemsize * cells.shape[1]))).ravel()
    return np.unique(as_bytes, return_inverse=True)[1]


def _merge(first: Indices, second: Indices) -> Indices:
    """The coarsest grouping that keeps both together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = int(first.max()) + 1
    size = offset + int(second.max()) + 1
    links = coo_array((np.ones(len(first)), (first, second + offset)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], dtype=np.intp)
