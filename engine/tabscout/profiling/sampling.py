"""A seeded, uniform sample of a stream of rows."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.profiling.tally import Keys, scramble

SAMPLE_ROWS = 50_000
SAMPLE_BYTES = 80 * 2**20


def sample_size(cells: pl.DataFrame) -> int:
    """How many rows like these text cells fit in a sample."""
    row_bytes = max(10 * cells.width, cells.estimated_size() / max(1, cells.height))
    return max(100, min(SAMPLE_ROWS, int(SAMPLE_BYTES / row_bytes)))


class Sampler:
    """Keeps the rows whose numbers hash lowest, so that the batches' sizes make no difference."""

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self._salt = scramble(np.array([seed % 2**64], np.uint64) + np.uint64(0x9E3779B97F4A7C15))
        self._threshold = np.uint64(2**64 - 1)
        self._frames: list[pl.DataFrame] = []
        self._rows = np.empty(0, np.int64)

    def add(self, frame: pl.DataFrame, first_row: int) -> None:
        rows = np.arange(first_row, first_row + frame.height)
        chosen = self._choose(rows)
        self._frames.append(frame if len(chosen) == frame.height else frame[chosen])
        self._rows = np.concatenate((self._rows, rows[chosen]))
        if len(self._rows) > 1.5 * self.size:
            self._thin()

    def result(self) -> tuple[pl.DataFrame, NDArray[np.int64]]:
        """The sample in file order, and its row numbers."""
        self._thin()
        return self._frames[0], self._rows

    def _keys(self, rows: NDArray[np.int64]) -> Keys:
        return scramble(rows.astype(np.uint64) + self._salt)

    def _choose(self, rows: NDArray[np.int64]) -> NDArray[np.intp]:
        return np.flatnonzero(self._keys(rows) <= self._threshold)

    def _thin(self) -> None:
        frame = pl.concat(self._frames, rechunk=False)
        if frame.height > self.size:
            if (weight := frame.estimated_size() * self.size / frame.height) > 2 * SAMPLE_BYTES:
                self.size = max(100, int(self.size * SAMPLE_BYTES / weight))  # Later rows are longer.
            self._threshold = np.partition(self._keys(self._rows), self.size - 1)[self.size - 1]
            chosen = self._choose(self._rows)
            frame, self._rows = frame[chosen], self._rows[chosen]
        self._frames = [frame]


class SameRows(Sampler):
    """Takes the rows of an earlier sample again."""

    def __init__(self, rows: pl.Series) -> None:
        super().__init__(rows.len(), seed=0)
        self._wanted = rows.to_numpy()

    def _choose(self, rows: NDArray[np.int64]) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(rows, self._wanted))
