"""Count distinct things in bounded memory."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Counts = NDArray[np.int64]

_NO_HASHES, _NO_COUNTS = np.empty(0, np.uint64), np.empty(0, np.int64)
_FACTORS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
_INVERSES = tuple(pow(factor, -1, 2**64) for factor in reversed(_FACTORS))


def scramble(keys: Hashes) -> Hashes:
    """A hash that can be undone, so that no two keys share a value."""
    hashes, shifted = keys.copy(), np.empty_like(keys)
    for factor in _FACTORS:
        hashes ^= np.right_shift(hashes, 32, out=shifted)
        hashes *= factor
    return hashes


def unscramble(hashes: Hashes) -> Hashes:
    for inverse in _INVERSES:
        hashes = hashes * inverse
        hashes ^= hashes >> 32
    return hashes


def _runs(hashes: Hashes) -> tuple[Hashes, Counts]:
    """Like `np.unique` with counts, at a third of its cost for a call. There must be at least one hash."""
    hashes = hashes.copy()
    hashes.sort()
    is_edge = np.empty(len(hashes) + 1, bool)
    is_edge[0] = is_edge[-1] = True
    np.not_equal(hashes[1:], hashes[:-1], out=is_edge[1:-1])
    edges = is_edge.nonzero()[0]
    return hashes[edges[:-1]], edges[1:] - edges[:-1]


class Tally:
    """Exact counts of the hashes under a threshold, which falls whenever there are too many.

    Every copy of a thing has the same hash, so those that are kept are a uniform sample of the distinct ones.
    """

    def __init__(self) -> None:
        self._hashes, self._counts = _NO_HASHES, _NO_COUNTS
        self._threshold: int | None = None
        self._waiting: list[Hashes] = []
        self._waiting_size = 0

    def add(self, hashes: Hashes, capacity: int) -> None:
        if self._threshold is not None:
            hashes = hashes.compress(hashes < self._threshold)
        self._waiting.append(hashes)
        self._waiting_size += len(hashes)
        if self._waiting_size > capacity or len(self._hashes) > capacity:
            self._settle(capacity)

    def _settle(self, capacity: int) -> None:
        """Count what is waiting, and keep no more than `capacity` hashes."""
        hashes, counts = self.counted()
        if len(hashes) > capacity:
            self._threshold = int(hashes[capacity])
            self._hashes, self._counts = hashes[:capacity].copy(), counts[:capacity].copy()

    def counted(self) -> tuple[Hashes, Counts]:
        """The hashes that are kept, in order, and how often each came."""
        if self._waiting_size:
            waiting = self._waiting
            hashes, counts = _runs(np.concatenate(waiting) if len(waiting) > 1 else waiting[0])
            if len(self._hashes):
                hashes, counts = self._merged(hashes, counts)
            self._hashes, self._counts, self._waiting, self._waiting_size = hashes, counts, [], 0
        return self._hashes, self._counts

    def _merged(self, hashes: Hashes, counts: Counts) -> tuple[Hashes, Counts]:
        if np.array_equal(hashes, self._hashes):
            return hashes, counts + self._counts
        hashes, counts = np.concatenate((self._hashes, hashes)), np.concatenate((self._counts, counts))
        order = hashes.argsort(kind="stable")  # Quick on two sorted runs.
        hashes = hashes[order]
        starts = np.flatnonzero(np.concatenate(([True], hashes[1:] != hashes[:-1])))
        return hashes[starts], np.add.reduceat(counts[order], starts)

    @property
    def is_exact(self) -> bool:
        return self._threshold is None

    def distinct(self) -> int:
        return self._scaled(len(self.counted()[0]))

    def repeats(self) -> int:
        """How many of the things had come before."""
        hashes, counts = self.counted()
        return self._scaled(int(counts.sum()) - len(hashes))

    def _scaled(self, count: int) -> int:
        return count if self._threshold is None else round(count * 2**64 / self._threshold)


class LabelTally:
    """Counts every label while there are few. Past that, it counts only the watched ones exactly."""

    def __init__(self, watched: Collection[str]) -> None:
        self.counts: dict[str, int] = {}  # Of trimmed cells that are not empty.
        self.first_counts: dict[str, int] = {}  # What `counts` held when there came to be too many.
        self.filled = 0
        self.others: Tally | None = None
        self._watched = watched
        self._cells: dict[int, str | None] = {}  # By hash.

    def add(self, cells: pl.Series, hashes: Hashes, capacity: int) -> None:
        if self.others is None:
            self._count(self._cell_counts(cells, hashes))
        else:
            cells = cells.alias("").str.strip_chars().drop_nulls()
            is_watched = cells.is_in(["", *self._watched])
            others = cells.filter(~is_watched)
            self.others.add(others.hash().to_numpy(), capacity)
            self.filled += others.len()
            self._count(cells.filter(is_watched).value_counts().iter_rows())
        if self.others is None and len(self.counts) > capacity:
            unwatched = [label for label in self.counts if label not in self._watched]
            self.others, self._cells = Tally(), {}
            self.others.add(pl.Series(unwatched, dtype=pl.String).hash().to_numpy(), capacity)
            self.first_counts = self.counts
            self.counts = {label: self.counts[label] for label in self._watched if label in self.counts}

    def _count(self, cell_counts: Iterable[tuple[str | None, int]]) -> None:
        for cell, count in cell_counts:
            if cell and (label := cell.strip()):
                self.counts[label] = self.counts.get(label, 0) + count
                self.filled += count

    def _cell_counts(self, cells: pl.Series, hashes: Hashes) -> Iterable[tuple[str | None, int]]:
        """Sorting hashes is much quicker than grouping text, which is looked up only when it is new."""
        if len(hashes) < 300:
            return Counter(cells.to_list()).items()
        distinct, counts = (array.tolist() for array in _runs(hashes))
        if not all(map(self._cells.__contains__, distinct)):
            _, firsts = np.unique(hashes, return_index=True)
            self._cells.update(zip(distinct, cells.alias("").gather(firsts).to_list(), strict=True))
        return zip(map(self._cells.__getitem__, distinct), counts, strict=True)
