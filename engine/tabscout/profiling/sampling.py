"""A seeded, uniform sample of a stream of rows."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.profiling.hash_counter import Hashes, scramble
from tabscout.stats.arrays import Floats

SAMPLE_ROWS = 50_000
SAMPLE_BYTES = 56 * 2**20


class SampledRows(NamedTuple):
    numbers: NDArray[np.int64]  # Counted from 0.
    values: Floats  # A row for each column of numbers or dates.
    labels: pl.DataFrame

    @property
    def bytes(self) -> float:
        return self.numbers.nbytes + self.values.nbytes + _text_bytes(self.labels)

    def take(self, positions: NDArray[np.intp]) -> "SampledRows":
        if len(positions) == len(self.numbers):
            return self
        labels = self.labels[positions] if self.labels.width else self.labels
        return SampledRows(self.numbers[positions], self.values.take(positions, axis=1), labels)


def _text_bytes(cells: pl.DataFrame) -> float:
    return max(cells.estimated_size(), 12 * cells.width * cells.height)


def sample_size(cells: pl.DataFrame) -> int:
    """How many rows like these text cells fit in a sample."""
    row_bytes = max(1, _text_bytes(cells)) / max(1, cells.height)
    return max(100, min(SAMPLE_ROWS, int(SAMPLE_BYTES / row_bytes)))


class StreamSampler:
    """Keeps the rows whose numbers hash lowest, so that the batches' sizes make no difference."""

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self._salt = scramble(np.array([(seed + 0x9E3779B97F4A7C15) % 2**64], np.uint64))
        self._lowest = np.empty(0, np.uint64)  # The hashes of the rows that are in the sample so far.
        self._parts: list[SampledRows] = []  # Those rows, and some that have since been displaced.
        self._held_bytes = 0.0

    def add(self, rows: SampledRows) -> None:
        hashes = self._hashes(rows)
        hashes = np.concatenate((self._lowest, hashes[hashes <= self._threshold]))
        self._lowest = (
            np.partition(hashes, self.size - 1)[: self.size] if len(hashes) >= self.size else hashes
        )
        self._parts.append(rows.take(self._choose(rows)))
        self._held_bytes += self._parts[-1].bytes
        if self._held_bytes > 1.3 * SAMPLE_BYTES:
            sample = self.result()
            if sample.bytes > 1.15 * SAMPLE_BYTES:  # Later rows are longer than the first.
                self.size = max(10, int(len(sample.numbers) * SAMPLE_BYTES / sample.bytes))
                self._lowest = np.sort(self._lowest)[: self.size]

    def result(self) -> SampledRows:
        """The sample so far, in file order."""
        for at, part in enumerate(self._parts):  # One at a time, so that displaced rows are freed early.
            self._parts[at] = part.take(self._choose(part))
        numbers, values, labels = zip(*self._parts, strict=True)
        rows = SampledRows(
            np.concatenate(numbers), values[0] if len(values) == 1 else np.hstack(values), pl.concat(labels)
        )
        self._parts, self._held_bytes = [rows], rows.bytes
        return rows

    @property
    def _threshold(self) -> int:
        return int(self._lowest[-1]) if len(self._lowest) >= self.size else 2**64 - 1

    def _hashes(self, rows: SampledRows) -> Hashes:
        return scramble(rows.numbers.astype(np.uint64) + self._salt)

    def _choose(self, rows: SampledRows) -> NDArray[np.intp]:
        return np.flatnonzero(self._hashes(rows) <= self._threshold)


class FixedRowsSampler(StreamSampler):
    """Takes the rows of an earlier sample again."""

    def __init__(self, numbers: pl.Series) -> None:
        super().__init__(numbers.len(), seed=0)
        self._wanted = numbers.to_numpy()

    def add(self, rows: SampledRows) -> None:
        self._parts.append(rows.take(self._choose(rows)))

    def _choose(self, rows: SampledRows) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(rows.numbers, self._wanted, kind="sort"))
