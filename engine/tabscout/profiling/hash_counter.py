"""Count distinct things in bounded memory."""

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Counts = NDArray[np.int64]

_NO_HASHES, _NO_COUNTS = np.empty(0, np.uint64), np.empty(0, np.int64)
_CACHED = 2**15  # Keys that fit the processor's cache.
_WAITING = 3  # Times the capacity. Merging costs more than sorting, so it is put off.
_FACTORS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
_INVERSES = tuple(pow(factor, -1, 2**64) for factor in reversed(_FACTORS))


def scramble(keys: Hashes) -> Hashes:
    """A hash that can be undone, so that no two keys share a value."""
    hashes = np.empty(keys.shape, np.uint64)
    for start in range(0, keys.size, _CACHED):
        part, out = keys.reshape(-1)[start : start + _CACHED], hashes.reshape(-1)[start : start + _CACHED]
        for factor in _FACTORS:
            np.bitwise_xor(part, part >> 32, out=out)
            out *= factor
            part = out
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


class HashCounter:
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
        if self._waiting_size > _WAITING * capacity or len(self._hashes) > capacity:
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
