"""The pass itself: batches go into mergeable statistics, under parsings that are still on trial."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.profiling.hash_counter import HashCounter, Hashes, scramble
from tabscout.profiling.labels import CellCounter, LabelCounter
from tabscout.profiling.moments import Floats, Moments
from tabscout.profiling.sampling import Rows, Sampler
from tabscout.reading.numbers import marked_numbers
from tabscout.reading.parsing import Parsing
from tabscout.reading.values import (
    DATETIME,
    by_parsing,
    parse_cells,
    stack,
    stacked_groups,
    unstack,
)

MAX_LEVELS = 2000  # Labels that are always counted exactly.
_HASHED_ROWS = 200_000  # Up to this many different rows, duplicates are counted exactly.


class Survey:
    """Numbers and dates are worked on as one matrix, with dates as seconds since 1970 and NaN for missing.

    Labels stay as they are written until the end, when their markers and spellings are known.
    """

    def __init__(self, plan: Mapping[str, Parsing], markers: Collection[str], sampler: Sampler) -> None:
        self.plan, self.sampler, self.rows = plan, sampler, 0
        self.valued = {name: parsing for name, parsing in plan.items() if not parsing.holds_labels}
        self.moments = Moments(len(self.valued))
        self.values = {name: HashCounter() for name in self.valued}
        self._markers = markers
        self.labels = {name: self._new_tally(name) for name in plan if name not in self.valued}
        self.padded: set[str] = set()  # Columns in which a number such as 007 was seen as text.
        # Cells that gave no number or date: missing markers and unreadable ones.
        self._rejects: dict[str, LabelCounter] = {}
        self.row_hashes = HashCounter()
        self._groups = by_parsing(self.valued)
        self._positions = {name: position for position, name in enumerate(self.valued)}
        self._weights = scramble(np.arange(1, len(plan) + 1, dtype=np.uint64)) | np.uint64(1)
        self._capacity = max(1000, min(8192, 2_000_000 // len(plan)))
        self._counter = CellCounter()

    def add(self, cells: pl.DataFrame) -> None:
        numbers = np.arange(self.rows, self.rows + cells.height)
        self.rows += cells.height
        columns = cells.to_dict()
        values = self._matrix(columns, cells.height)
        self.moments.add(values)
        value_hashes = scramble(values.view(np.uint64))
        for tally, hashes in zip(self.values.values(), value_hashes, strict=True):
            tally.add(hashes, self._capacity)
        row_hashes = np.einsum("i,ij->j", self._weights[: len(values)], value_hashes)
        if self.labels:
            row_hashes += np.einsum("i,ij->j", self._weights[len(values) :], self._count_labels(columns))
        self.row_hashes.add(scramble(row_hashes), _HASHED_ROWS)
        self.sampler.add(Rows(numbers, values, pl.DataFrame({name: columns[name] for name in self.labels})))

    def present(self) -> list[int]:
        """How many values each column of numbers or dates has."""
        return [int(count) for count in (self.moments.count + self.moments.infinite).tolist()]

    def markers_met(self, name: str) -> dict[str, int]:
        if name not in self._rejects:
            return {}
        counts, parsing = self._rejects[name].counts, self.plan[name]
        return {
            cell: count
            for cell, count in counts.items()
            if cell in self._markers or _is_marker(cell, parsing)
        }

    def unreadable(self, name: str) -> tuple[int, Mapping[str, int]]:
        """How many of a column's cells are neither values nor markers, and some or all of them."""
        if not (rejects := self._rejects.get(name)):
            return 0, {}
        met = self.markers_met(name)
        cells = {
            cell: count for cell, count in (rejects.first_counts or rejects.counts).items() if cell not in met
        }
        return rejects.filled - sum(met.values()), cells

    def sampled_values(self) -> dict[str, pl.Series]:
        """The sample's numbers and dates, as `parse` would give them."""
        values = self.sampler.result().values
        stacked = pl.Series(values.ravel(), nan_to_null=True)
        columns = dict(zip(self.valued, unstack(stacked, len(values)), strict=True))
        for name, parsing in self.valued.items():
            if parsing.kind == "datetime":
                columns[name] = (columns[name] * 1e6).round().cast(pl.Int64).cast(DATETIME)
        return columns

    def _new_tally(self, name: str) -> LabelCounter:
        own = [marker for marker in self.plan[name].missing if marker not in self._markers]
        return LabelCounter({*self._markers, *own} if own else self._markers)

    def _count_labels(self, columns: Mapping[str, pl.Series]) -> Hashes:
        """Returns the cells' hashes, with a row for each column."""
        # While the whole table fits in the sample, every label is counted.
        capacity = max(MAX_LEVELS, self._capacity, self.sampler.size if self.rows <= self.sampler.size else 0)
        stacked = stack([columns[name] for name in self.labels])
        hashes = stacked.hash().to_numpy().reshape(len(self.labels), -1)
        are_few = [tally.others is None for tally in self.labels.values()]
        for name in compress(self.labels, (not few for few in are_few)):
            self.labels[name].add_cells(columns[name], capacity)
        if names := list(compress(self.labels, are_few)):
            few = (stacked, hashes) if all(are_few) else (stack([columns[n] for n in names]), hashes[are_few])
            for name, counts in zip(names, self._counter.count(*few), strict=True):
                self.labels[name].add_counts(counts, capacity)
        return hashes

    def _matrix(self, columns: Mapping[str, pl.Series], height: int) -> Floats:
        matrix = np.empty((len(self.valued), height))
        for parsing, names, cells in stacked_groups(columns, self._groups):
            values = parse_cells(cells, parsing)
            if values.null_count() > cells.null_count() and cells.dtype == pl.String:
                self._reject(names, cells, (values.is_null() & cells.is_not_null()).to_numpy())
            if cells.dtype == pl.String and parsing.kind == "numeric":
                self._find_padded(names, cells.rechunk())
            numbers = values.dt.epoch("us") / 1e6 if values.dtype == DATETIME else values
            rows = numbers.fill_null(np.nan).to_numpy().reshape(len(names), -1)
            # Equal values need equal bits, and adding 0 turns -0.0 into 0.0.
            for name, row in zip(names, rows, strict=True):
                np.add(row, 0.0, out=matrix[self._positions[name]])
        return matrix

    def _find_padded(self, names: Sequence[str], stacked: pl.Series) -> None:
        suspects = stacked.str.starts_with("0").arg_true()
        padded = suspects.filter(stacked.gather(suspects).str.contains("^0[0-9]+$"))
        self.padded.update(names[index] for index in (padded // (stacked.len() // len(names))).unique())

    def _reject(self, names: Sequence[str], stacked: pl.Series, is_rejected: NDArray[np.bool_]) -> None:
        cells = stacked.gather(np.flatnonzero(is_rejected))
        start = 0
        for name, count in zip(names, is_rejected.reshape(len(names), -1).sum(axis=1).tolist(), strict=True):
            if count:
                rejects = self._rejects.get(name) or self._rejects.setdefault(name, self._new_tally(name))
                rejects.add_cells(cells.slice(start, count), MAX_LEVELS)
                start += count


def _is_marker(cell: str, parsing: Parsing) -> bool:
    """-999.0 is the marker -999, and NaN is never a number."""
    if cell in parsing.missing or cell.lower() == "nan":
        return True
    return bool(parsing.missing) and any(
        number in marked_numbers(parsing) for number in marked_numbers(replace(parsing, missing=(cell,)))
    )
