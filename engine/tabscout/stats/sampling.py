"""Seeded samples of rows: uniform, or stratified so that each class keeps its share."""

import numpy as np

from tabscout.stats.arrays import Floats, Indices

# A sample holds this many rows of a rare class, if the table has them.
RARE_CLASS_ROWS = 50


def uniform_sample(most: int, among: int, seed: int) -> Indices:
    """Positions in order: all of them, or `most` drawn at random."""
    return np.sort(np.random.default_rng(seed).permutation(among)[:most])


def stratified_sample(most: int, strata: Indices, seed: int) -> Indices:
    """Rows in order: all of them, or `most` that keep the strata's shares."""
    # A few classes with many rows each tell more than one row of every class.
    least = 2 if 4 * len(np.unique(strata)) <= most else 0
    return np.sort(stratified_order(strata, seed, least)[:most])


def stratified_order(strata: Indices, seed: int, least: int = 2) -> Indices:
    """A shuffle that starts with `least` rows of each stratum, and then keeps the strata's shares."""
    rows, rank = _shuffled_by_stratum(strata, seed)
    place = np.where(rank < least, rank - least, (rank + 0.5) / np.bincount(strata)[strata[rows]])
    return rows[np.argsort(place, kind="stable")]


def quota_sample(quotas: Indices, strata: Indices, seed: int) -> Indices:
    """Rows in order, with at most its quota of each stratum."""
    rows, rank = _shuffled_by_stratum(strata, seed)
    return np.sort(rows[rank < quotas[strata[rows]]])


def _shuffled_by_stratum(strata: Indices, seed: int) -> tuple[Indices, Indices]:
    """The rows stratum by stratum, and each one's place in its own."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    rows = shuffled[np.argsort(strata[shuffled], kind="stable")]
    sizes = np.bincount(strata)
    starts = np.cumsum(sizes) - sizes
    return rows, np.arange(len(strata)) - starts[strata[rows]]


class Reservoir:
    """A uniform `sample` of at most `size` of the `rows` that stream past, by the lowest random keys."""

    def __init__(self, size: int, width: int) -> None:
        self.size, self.rows = size, 0
        self.sample, self._keys = np.empty((0, width)), np.empty(0)
        self._random = np.random.default_rng(0)

    def add(self, X: Floats) -> None:
        self.rows += len(X)
        keys = self._random.random(len(X))
        entering = np.flatnonzero(keys < 2 * self.size / max(1, self.rows))
        keys = np.r_[self._keys, keys[entering]]
        kept = np.argsort(keys, kind="stable")[: self.size]
        self.sample, self._keys = np.vstack([self.sample, X[entering]])[kept], keys[kept]
