"""Sorts a stream of frames in flat memory: sorted runs go to a temporary file, and are merged from there."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from tabscout.core.temporary_copies import TemporaryCopy

# What is sorted in memory at a time, and what each run has in memory while they are merged.
RUN_BYTES, BLOCK_BYTES = 64 * 2**20, 2**19


class ExternalSorter:
    """Gives the rows in ascending order of the `keys`, which must tell all rows apart and have no nulls.

    With a `limit`, only so many of the first are kept.
    """

    def __init__(self, keys: Sequence[str], limit: int | None = None) -> None:
        self._keys, self._limit = list(keys), limit
        self._waiting: list[pl.DataFrame] = []
        self._waiting_bytes = 0.0
        self._file: TemporaryCopy | None = None
        self._blocks: list[tuple[tuple[Any, ...], int, int]] = []  # The first keys, the start, the length.
        self._runs = 0

    def add(self, frame: pl.DataFrame) -> None:
        self._waiting.append(frame)
        self._waiting_bytes += _bytes_of(frame)
        if self._waiting_bytes > RUN_BYTES:
            run = self._sorted(self._waiting, self._limit)
            if _bytes_of(run) > RUN_BYTES / 2:
                self._spill(run)
                run = run.clear()
            # The copy lets go of the text of the rows that were dropped.
            self._waiting, self._waiting_bytes = [pl.read_ipc(_stored(run))], _bytes_of(run)

    def batches(self, limit: int) -> Iterator[pl.DataFrame]:
        """The first `limit` rows. It gives at least one frame, and can be called once."""
        pending = self._sorted(self._waiting, limit)
        self._waiting = []
        blocks, together = sorted(self._blocks), max(self._runs, 16)
        for start in range(0, len(blocks), together):
            assert self._file is not None
            read = [pl.read_ipc(self._file.read(*block[1:])) for block in blocks[start : start + together]]
            pending = self._sorted([pending, *read], limit)
            if start + together >= len(blocks):
                break
            # No row of a later block comes before that block's first.
            ready = self._rows_before(pending, blocks[start + together][0])
            if ready >= limit:
                break
            yield pending.head(ready)
            pending, limit = pl.read_ipc(_stored(pending.slice(ready))), limit - ready
        yield pending

    def _sorted(self, frames: Sequence[pl.DataFrame], limit: int | None) -> pl.DataFrame:
        whole = pl.concat(frames, how="vertical_relaxed")
        return whole[whole.select(pl.arg_sort_by(self._keys)).to_series()[:limit]]

    def _rows_before(self, rows: pl.DataFrame, keys: tuple[Any, ...]) -> int:
        is_before = pl.lit(False)
        for name, key in reversed([*zip(self._keys, keys, strict=True)]):
            is_before = (pl.col(name) < key) | ((pl.col(name) == key) & is_before)
        return int(rows.select(is_before.sum()).item())

    def _spill(self, run: pl.DataFrame) -> None:
        self._file = self._file or TemporaryCopy()
        for block in run.iter_slices(max(1, int(run.height * BLOCK_BYTES / _bytes_of(run)))):
            stored = _stored(block)
            self._blocks.append((block.select(self._keys).row(0), self._file.size, len(stored)))
            self._file.append(stored)
        self._runs += 1


def _bytes_of(frame: pl.DataFrame) -> float:
    """polars does not count the 16 bytes with which it points to each text."""
    return frame.estimated_size() + 16 * frame.height * frame.dtypes.count(pl.String())


def _stored(frame: pl.DataFrame) -> bytes:
    stored = io.BytesIO()
    frame.write_ipc(stored, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return stored.getvalue()
