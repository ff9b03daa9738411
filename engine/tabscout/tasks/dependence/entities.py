"""Rows of one patient or machine must share a fold, also where no column names it."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from tabscout.stats.arrays import Indices
from tabscout.stats.ranks import rank_shares
from tabscout.tasks.dependence.similarity import target_differences
from tabscout.tasks.labeled_data import LabeledData

MAX_COLUMNS = 12
MIN_VALUES, MIN_ENTITIES, MIN_ROWS_EACH = 20, 50, 3
# Independent columns would give this many times more pairs of values.
MIN_DEPENDENCE = 2.0
# The share of the classes' variety, or of the variance of a quantity's ranks, left within entities.
MAX_MIXING, MAX_VARIANCE = 0.05, 0.2


def find_entities(data: LabeledData) -> tuple[str, str, Indices] | None:
    """Two numeric columns whose pairs recur far beyond chance and settle the target, and the groups.

    A model that has seen one such row knows the target of the others, and nothing of a new entity.
    """
    rows = len(data)
    shuffled = np.random.default_rng(0).permutation(rows)
    if data.classes:
        allowed = MAX_MIXING * (1 - ((np.bincount(data.y) / rows) ** 2).sum())
    else:
        allowed = MAX_VARIANCE * 2 * rank_shares(data.y).var()
    columns = sorted(_recurring(data), key=lambda column: -column[1].max())[:MAX_COLUMNS]
    for (first, a), (second, b) in combinations(columns, 2):
        pairs = a * (b.max() + 1) + b
        entities = _distinct(pairs)
        if not MIN_ENTITIES <= entities <= rows / MIN_ROWS_EACH:
            continue
        if _distinct(a * (b.max() + 1) + b[shuffled]) < MIN_DEPENDENCE * entities:
            continue
        order = pairs.argsort(kind="stable")
        if target_differences(data, order[:-1], order[1:])[np.diff(pairs[order]) == 0].mean() <= allowed:
            return first, second, np.unique(pairs, return_inverse=True)[1]
    return None


def _recurring(data: LabeledData) -> Iterator[tuple[str, Indices]]:
    """The names and value codes of the columns that could describe entities. No value has most rows."""
    if len(data) < MIN_ENTITIES * MIN_ROWS_EACH:
        return
    for feature, values in zip(data.features[:200], data.X.T, strict=False):
        if feature.kind == "numeric" and MIN_VALUES <= _distinct(values) <= len(values) / MIN_ROWS_EACH:
            _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
            if counts.max() < len(values) / 5:
                yield feature.name, codes


def _distinct(values: np.ndarray) -> int:
    ordered = np.sort(values)
    return 1 + int(np.count_nonzero(ordered[1:] > ordered[:-1]))
