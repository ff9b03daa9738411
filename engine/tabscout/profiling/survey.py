"""The pass itself: batches go into mergeable statistics, under parsings that are still on trial."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from tabscout.profiling.moments import Floats, Moments
from tabscout.profiling.sampling import Sampler
from tabscout.profiling.tally import LabelTally, Tally
from tabscout.reading.batch import unnamed
from tabscout.reading.parsing import Parsing, parse

MAX_LEVELS = 2000  # Labels that are always counted exactly.
_HASHED_ROWS = 1_000_000  # Up to this many different rows, duplicates are counted exactly.


class Survey:
    """Labels stay as written until the end, when their markers and spellings are known."""

    def __init__(self, plan: Mapping[str, Parsing], markers: Collection[str], sampler: Sampler) -> None:
        self.plan, self.sampler, self.rows = plan, sampler, 0
        self.valued = {name: parsing for name, parsing in plan.items() if not parsing.holds_labels}
        self.moments = Moments(len(self.valued))
        self.values = {name: Tally() for name in self.valued}
        self.labels = {
            name: LabelTally({*markers, *parsing.missing} if parsing.missing else markers)
            for name, parsing in plan.items()
            if parsing.holds_labels
        }
        # Cells that gave no number or date: missing markers and unreadable ones.
        self.rejects: dict[str, LabelTally] = defaultdict(lambda: LabelTally(markers))
        self.first_rejects: dict[str, Mapping[str, int]] = {}
        self.row_hashes = Tally()
        self._capacity = max(MAX_LEVELS, min(8192, 4_000_000 // len(plan)))

    def add(self, cells: pl.DataFrame) -> None:
        first_row, self.rows = self.rows, self.rows + cells.height
        # While the whole table fits in the sample, everything is counted exactly.
        capacity = max(self._capacity, self.sampler.size if self.rows <= self.sampler.size else 0)
        columns = cells.to_dict()
        for name, labels in self.labels.items():
            labels.add(columns[name], capacity)
        if self.valued:
            values = parse(cells, self.valued)
            for name, column in values.to_dict().items():
                if column.null_count() > columns[name].null_count() and columns[name].dtype == pl.String:
                    self._reject(name, columns[name].filter(column.is_null()))
                columns[name] = column
            matrix = as_matrix(values)
            self.moments.add(matrix)
            for tally, row in zip(self.values.values(), matrix, strict=True):
                tally.add(row.view(np.uint64), capacity)
        frame = pl.DataFrame(columns)
        self.row_hashes.add(frame.hash_rows().to_numpy(), _HASHED_ROWS)
        self.sampler.add(frame, first_row)

    def _reject(self, name: str, cells: pl.Series) -> None:
        rejects = self.rejects[name]
        if rejects.others is None:
            self.first_rejects[name] = rejects.counts  # It stays behind as a sample if there are too many.
        rejects.add(cells, MAX_LEVELS)


def as_matrix(values: pl.DataFrame) -> Floats:
    """Numbers and dates with a row for each column. Missing is NaN, and dates are seconds since 1970."""
    dates = [position for position, dtype in enumerate(values.dtypes) if dtype != pl.Float64]
    if dates:
        values = values.clone()
        for position in dates:
            seconds = unnamed(values, position).dt.epoch("us") / 1e6
            values.replace_column(position, seconds.alias(values.columns[position]))
    matrix: Floats = values.to_numpy(order="fortran", writable=True).T
    matrix += 0.0  # Makes -0.0 the same value as 0.0.
    return matrix
