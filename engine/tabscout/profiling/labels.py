"""Count the labels of columns in bounded memory."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import numpy as np
import polars as pl

from tabscout.profiling.hash_counter import HashCounter, Hashes

_REMEMBERED = 100_000  # Cells whose text is kept by their hash.


class LabelCounter:
    """Counts every label while there are few. Past that, it counts only the watched ones exactly."""

    def __init__(self, watched: Collection[str]) -> None:
        self.counts: dict[str, int] = {}  # Of trimmed cells that are not empty.
        self.first_counts: dict[str, int] = {}  # What `counts` held when there came to be too many.
        self.filled = 0
        self.others: HashCounter | None = None
        self._watched = watched

    def add_cells(self, cells: pl.Series, capacity: int) -> None:
        if self.others is not None:
            cells = cells.alias("").str.strip_chars().drop_nulls()
            is_watched = cells.is_in(["", *self._watched])
            others, cells = cells.filter(~is_watched), cells.filter(is_watched)
            self.others.add(others.hash().to_numpy(), capacity)
            self.filled += others.len()
        counts = cells.value_counts().iter_rows() if cells.len() > 1000 else Counter(cells.to_list()).items()
        self.add_counts(counts, capacity)

    def add_counts(self, cell_counts: Iterable[tuple[str | None, int]], capacity: int) -> None:
        counts = self.counts
        for cell, count in cell_counts:
            if cell and (label := cell.strip()):
                counts[label] = counts.get(label, 0) + count
                self.filled += count
        if self.others is None and len(counts) > capacity:
            unwatched = [label for label in counts if label not in self._watched]
            self.others, self.first_counts = HashCounter(), counts
            self.others.add(pl.Series(unwatched, dtype=pl.String).hash().to_numpy(), capacity)
            self.counts = {label: counts[label] for label in self._watched if label in counts}


class CellCounter:
    """Counts the cells of many columns at once by sorting their hashes, which beats grouping their text."""

    def __init__(self) -> None:
        self._cells: dict[int, str | None] = {}

    def count(self, stacked: pl.Series, hashes: Hashes) -> Iterator[Iterable[tuple[str | None, int]]]:
        """Each stacked column's labels with their counts. `hashes` has a row for each column."""
        ordered = np.sort(hashes, axis=1)
        is_first = np.ones(hashes.shape, bool)
        np.not_equal(ordered[:, 1:], ordered[:, :-1], out=is_first[:, 1:])
        firsts = np.flatnonzero(is_first)
        distinct, counts = ordered.take(firsts).tolist(), np.diff(firsts, append=hashes.size).tolist()
        if not all(map(self._cells.__contains__, distinct)):
            known = self._cells if len(self._cells) < _REMEMBERED else {}
            places = pl.Series(hashes.ravel()).arg_unique()
            cells = zip(
                hashes.take(places.to_numpy()).tolist(), stacked.gather(places).to_list(), strict=True
            )
            self._cells = known | dict(cells)
        pairs, start = list(zip(map(self._cells.__getitem__, distinct), counts, strict=True)), 0
        for length in np.count_nonzero(is_first, axis=1).tolist():
            yield pairs[start : start + length]
            start += length
