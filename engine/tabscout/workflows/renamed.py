"""A table under the user's column names."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from tabscout.core.progress import Progress, silent
from tabscout.reading.batch import Request
from tabscout.reading.table import Table


class RenamedTable(Table):
    """All but the names is left to the table that it wraps."""

    def __init__(self, table: Table, rename: Mapping[str, str]) -> None:
        self._table, self._new = table, dict(rename)
        self._old = {new: old for old, new in rename.items()}
        self.names = tuple(rename.get(name, name) for name in table.names)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._table, name)

    def read(self, request: Request, progress: Progress = silent) -> Iterator[pl.DataFrame]:
        columns = request.columns and [self._old.get(name, name) for name in request.columns]
        numbers = {self._old.get(name, name): marker for name, marker in request.numbers.items()}
        return map(
            self._renamed, self._table.read(replace(request, columns=columns, numbers=numbers), progress)
        )

    def first_batch(self, progress: Progress = silent) -> pl.DataFrame:
        return self._renamed(self._table.first_batch(progress))

    def slice(self, start: int, length: int, progress: Progress = silent) -> pl.DataFrame:
        return self._renamed(self._table.slice(start, length, progress))

    def _renamed(self, cells: pl.DataFrame) -> pl.DataFrame:
        return cells.rename(self._new, strict=False)
