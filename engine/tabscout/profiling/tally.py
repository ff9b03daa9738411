"""Count distinct things in bounded memory."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
_NO_KEYS, _NO_COUNTS = np.empty(0, np.uint64), np.empty(0, np.int64)
_FACTORS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))


def scramble(keys: Keys) -> Keys:
    """A hash that gives no two keys the same value."""
    for factor in _FACTORS:
        keys = keys ^ (keys >> np.uint64(32))
        keys *= factor
    return keys


class Tally:
    """Exact counts of the keys whose hash is under a threshold, which falls whenever there are too many.

    Every copy of a key has the same hash, so the keys kept are a uniform sample of the distinct ones.
    """

    def __init__(self) -> None:
        self._keys, self._counts = _NO_KEYS, _NO_COUNTS
        self._threshold: np.uint64 | None = None
        self._waiting: list[Keys] = []
        self._waiting_size = 0

    def add(self, keys: Keys, capacity: int) -> None:
        if self._threshold is not None:
            keys = keys.compress(scramble(keys) < self._threshold)
        self._waiting.append(keys)
        self._waiting_size += len(keys)
        if self._waiting_size > capacity and len(self.counted()[0]) > capacity:
            hashes = scramble(self._keys)
            self._threshold = np.partition(hashes, capacity)[capacity]
            kept = hashes < self._threshold
            self._keys, self._counts = self._keys[kept], self._counts[kept]

    def counted(self) -> tuple[Keys, NDArray[np.int64]]:
        """The keys that are kept, and how often each came."""
        if self._waiting_size:
            keys = np.concatenate(self._waiting)
            keys.sort()
            edges = np.concatenate(([True], keys[1:] != keys[:-1], [True])).nonzero()[0]
            keys, counts = keys[edges[:-1]], edges[1:] - edges[:-1]
            if len(self._keys):
                places = np.searchsorted(self._keys, keys)
                known = self._keys.take(places, mode="clip") == keys
                self._counts[places[known]] += counts[known]
                new = ~known
                keys = np.insert(self._keys, places[new], keys[new])
                counts = np.insert(self._counts, places[new], counts[new])
            self._keys, self._counts, self._waiting, self._waiting_size = keys, counts, [], 0
        return self._keys, self._counts

    @property
    def is_exact(self) -> bool:
        return self._threshold is None

    @property
    def _share(self) -> float:
        return 1.0 if self._threshold is None else int(self._threshold) / 2**64

    def distinct(self) -> int:
        return round(len(self.counted()[0]) / self._share)

    def repeats(self) -> int:
        """How many keys had come before."""
        keys, counts = self.counted()
        return round((int(counts.sum()) - len(keys)) / self._share)


class LabelTally:
    """Counts every label while there are few. Past that, it counts the watched ones and estimates the rest."""

    def __init__(self, watched: Collection[str]) -> None:
        self.counts: Counter[str] = Counter()  # Of trimmed cells that are not empty.
        self.filled = 0
        self.others: Tally | None = None
        self._watched = watched

    def add(self, cells: pl.Series, capacity: int) -> None:
        if self.others is not None:
            cells = cells.alias("").str.strip_chars().drop_nulls()
            is_watched = cells.is_in(["", *self._watched])
            others, cells = cells.filter(~is_watched), cells.filter(is_watched)
            self.others.add(others.hash().to_numpy(), capacity)
            self.filled += others.len()
        for cell, count in cell_counts(cells):
            if cell and (label := cell.strip()):
                self.counts[label] = self.counts.get(label, 0) + count
                self.filled += count
        if self.others is None and len(self.counts) > capacity:
            unwatched = [label for label in self.counts if label not in self._watched]
            self.others = Tally()
            self.others.add(pl.Series(unwatched, dtype=pl.String).hash().to_numpy(), capacity)
            self.counts = Counter(
                {label: self.counts[label] for label in self._watched if label in self.counts}
            )


def cell_counts(cells: pl.Series) -> Collection[tuple[str | None, int]]:
    if cells.len() < 500:  # Quicker than asking polars.
        return Counter(cells.to_list()).items()
    labels, counts = cells.alias("cell").value_counts().get_columns()
    return list(zip(labels.to_list(), counts.to_list(), strict=True))
