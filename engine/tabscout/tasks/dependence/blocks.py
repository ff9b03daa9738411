"""Neighbouring rows that belong together, as in recordings and sliding windows, and contiguous blocks."""

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.dependence.similarity import RowSimilarity, correlation, thinned
from tabscout.tasks.dependence.trial import LARGE_DROP, MIN_DROP, SplitTrial, try_groups
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.quick_model import QUICK_ROWS

BLOCKS_PER_FOLD, TRIED_BLOCKS = 2, 18
STRETCH_ROWS = 40
# Neighbours are compared with rows that are this share of their class further on.
FAR = 1 / 12
# The correlations of all columns between neighbours must add up to this.
MIN_CORRELATION = 0.3
MANY_VALUES = 16
# A file is sorted by a column if so many of its steps go one way.
ONE_WAY = 0.95
MAX_SORT_KEYS, SORTED_ROWS = 16, 3000
# A file with at most so many runs of each class is sorted by class.
RUNS_OF_A_CLASS = 3


def drop_needed(data: LabeledData, likeness: RowSimilarity) -> float | None:
    """How much lower blocks must score to be chosen. None unless rows resemble the next of their class.

    What the file is sorted by is no evidence, and columns of few values are little: a list of all their
    combinations has alike neighbours too.
    """
    order = data.strata.argsort(kind="stable")
    strata = data.strata[order]
    lags = np.ceil(FAR * np.bincount(strata)).astype(np.intp).clip(2)[strata]
    ahead = (np.arange(len(order)) + lags).clip(max=len(order) - 1)
    places = np.flatnonzero(strata[ahead] == strata)[:-1]
    if data.groups is not None:  # Copies are alike for a plainer reason.
        places = places[data.groups[order[places]] != data.groups[order[places + 1]]]
    places = thinned(places)
    first, others = order[places], (order[places + 1], order[ahead[places]])

    def alike(likeness: RowSimilarity) -> Floats:
        return correlation(*(likeness.differences(first, other) for other in others))

    if alike(likeness).sum() < MIN_CORRELATION:
        return None
    unexplained = alike(likeness.given(_sort_keys(data, likeness.columns)))
    varied = [len(np.unique(cells)) >= MANY_VALUES for cells in likeness.cells[first].T]
    if unexplained[varied].sum() >= MIN_CORRELATION:
        return MIN_DROP
    return LARGE_DROP if unexplained.sum() >= MIN_CORRELATION else None


def try_blocks(data: LabeledData, likeness: RowSimilarity, seed: int) -> SplitTrial:
    """The trial on stretches of neighbouring rows."""
    stretch = np.arange(len(data)) // STRETCH_ROWS
    drawn = np.random.default_rng(seed).permutation(stretch[-1] + 1)[: QUICK_ROWS // STRETCH_ROWS]
    rows = np.flatnonzero(np.isin(stretch, drawn))
    return try_groups(data.take(rows), contiguous_blocks(data, likeness, TRIED_BLOCKS)[rows], seed)


def contiguous_blocks(data: LabeledData, likeness: RowSimilarity, count: int) -> Indices:
    """Each row's block. A file that is sorted by class has as many blocks of each class."""
    strata, rows = data.strata, np.arange(len(data))
    is_sorted = np.count_nonzero(np.diff(strata)) < RUNS_OF_A_CLASS * len(np.unique(strata))
    parts = [rows[strata == stratum] for stratum in np.unique(strata)] if is_sorted else [rows]
    blocks = np.empty(len(rows), np.intp)
    for number, part in enumerate(parts):
        steps = likeness.differences(part[:-1], part[1:]).sum(axis=1)
        blocks[part] = number * count + _cut(steps, count)
    if data.groups is None:
        return blocks
    _, first, member = np.unique(data.groups, return_index=True, return_inverse=True)
    return np.asarray(blocks[first][member])  # Copies go to the block of the first.


def _cut(steps: Floats, count: int) -> Indices:
    """Number the rows by block. Each cut is at the largest step near it, where a recording may end."""
    size = (len(steps) + 1) / count
    starts = np.zeros(len(steps) + 1, np.intp)
    for cut in range(1, count):
        first, last = round((cut - 0.4) * size), round((cut + 0.4) * size)
        if len(nearby := steps[max(0, first - 1) : last]):
            starts[max(1, first) + nearby.argmax()] = 1
    return starts.cumsum()


def _sort_keys(data: LabeledData, columns: Indices) -> list[int]:
    """Which of the columns the file is sorted by, each within the ties of earlier ones or of the class."""
    rows = slice(None, None, 1 if len(data) <= 5 * SORTED_ROWS else len(data) // SORTED_ROWS)
    cells = np.nan_to_num(np.c_[data.X[rows][:, columns], data.strata[rows]], nan=-1e300)
    is_ordered = np.r_[[data.features[at].kind == "numeric" for at in columns], False]
    steps = np.sign(np.diff(cells, axis=0))
    tied, keys = np.ones(len(steps), bool), list[int]()
    while len(keys) < MAX_SORT_KEYS and tied.sum() > len(tied) / 4:
        ups, changes = (steps[tied] > 0).sum(axis=0), (steps[tied] != 0).sum(axis=0)
        one_way = np.maximum(ups, changes - ups) >= ONE_WAY * changes
        runs = np.r_[0, np.cumsum(~tied)]
        untried = (at for at in changes.argsort(kind="stable").tolist() if at not in keys and changes[at])
        sorted_by = (
            at for at in untried if one_way[at] or (not is_ordered[at] and _comes_once(cells[:, at], runs))
        )
        if (key := next(sorted_by, None)) is None:
            break
        keys.append(key)
        tied &= steps[:, key] == 0
    return [key for key in keys if key < len(columns)]


def _comes_once(codes: Floats, runs: Indices) -> bool:
    """Whether each level has its rows together within every run, whatever the order of the levels."""
    pairs = runs * (len(codes) + 2) + codes.clip(-1, len(codes))
    stretches = 1 + np.count_nonzero(np.diff(pairs))
    return bool(len(np.unique(pairs)) >= ONE_WAY * stretches)
