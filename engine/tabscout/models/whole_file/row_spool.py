"""Encoded rows in a temporary file, which workers read a batch at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabscout.core.sharing import SharedFile
from tabscout.models.boosting import single_precision
from tabscout.stats.arrays import Floats, Indices

BATCH_CELLS = 1_000_000


class RowSpool:
    """Records of the cells `X`, the target `y`, and the `fold` for cross-fitted target encodings."""

    def __init__(self, width: int) -> None:
        self._record = np.dtype([("X", np.float32, (width,)), ("y", float), ("fold", np.int32)])
        self._file, self._rows = SharedFile(), 0
        self.batch_rows = max(1, BATCH_CELLS // (width + 4))

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        start, stop, _ = rows.indices(self._rows)
        size = self._record.itemsize
        return np.frombuffer(self._file.read(start * size, (stop - start) * size), self._record)

    def append(self, X: Floats, y: NDArray[Any], folds: Indices) -> None:
        records = np.empty(len(y), self._record)
        records["X"], records["y"], records["fold"] = single_precision(X), y, folds
        self._file.append(records.view(np.uint8))
        self._rows += len(y)

    def batches(self) -> Iterator[NDArray[Any]]:
        for start in range(0, self._rows, self.batch_rows):
            yield self[start : start + self.batch_rows]

    def sample(self, first: int, others: int) -> NDArray[Any]:
        """The `first` records, and at most so many `others`, evenly spaced."""
        spaced = np.linspace(first, self._rows, min(others, self._rows - first), endpoint=False)
        is_taken = np.zeros(self._rows, dtype=bool)
        is_taken[:first] = is_taken[spaced.astype(np.intp)] = True
        parts = np.split(is_taken, range(self.batch_rows, self._rows, self.batch_rows))
        return np.concatenate([batch[part] for batch, part in zip(self.batches(), parts, strict=True)])
