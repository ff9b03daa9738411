"""Tables that carry their types: frames, Parquet and Arrow."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.message import Message, Public
from tabscout.core.progress import Progress
from tabscout.core.temporary_copies import TemporaryCopy
from tabscout.reading.batch import START, Batch, ColumnRequest, Place, Reader, batch_rows
from tabscout.reading.frames import allow_odd_types, as_frame, index_names
from tabscout.reading.inputs import InputFile, damaged
from tabscout.reading.settings import Settings
from tabscout.reading.structs import NestedField, Nesting, find_nestings, flatten
from tabscout.reading.table_layout import check_width, distinct_names
from tabscout.reading.time_zones import in_named_zone

_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
_UNSUPPORTED = ("not yet implemented", "not supported", "more than one occurrence", "could not import")


class ColumnarReader(Reader):
    """Reads typed columns, which keep their dtypes. A struct's fields become columns like `address.city`."""

    has_typed_strings = True

    def __init__(
        self,
        frame: pl.DataFrame | pl.LazyFrame,
        name: str = "The frame",
        format: str = "frame",
        index: Sequence[str] = (),
    ) -> None:
        self._frame, self._name, self.format = frame.lazy(), name, format
        with _reading(name):
            schema = self._frame.collect_schema()
            self._rows: int = self._frame.select(pl.len()).collect().item()
        if not schema:
            raise ReadError(f"{name} has no columns. Choose a table that has some.")
        lost = [own for position, own in enumerate(schema) if not self._is_readable(position, schema[own])]
        schema.update(dict.fromkeys(lost, pl.Null()))
        self._schema, leaves = schema, flatten(schema)
        check_width(name, len(leaves))
        self.names = distinct_names([leaf.name for leaf in leaves], len(leaves))
        self._columns = dict(zip(self.names, map(_expression, leaves), strict=True))
        self.dtypes = dict(zip(self.names, self._select(self.names).collect_schema().dtypes(), strict=True))
        self.index_columns = tuple(name for name in self.names if name in index)
        self.declared = {
            name: "categorical" for name, dtype in self.dtypes.items() if dtype in (pl.Categorical, pl.Enum)
        }
        self.notes = [
            Message(
                "The column {!r} has a type that polars cannot read, so its cells are missing. Export it "
                "as text.",
                Public(name),
            )
            for name in lost
        ]

    def batches(self, request: ColumnRequest, place: Place = START) -> Iterator[Batch]:
        wanted, row = set(request.columns or self.names), place[0]
        names, step = [name for name in self.names if name in wanted], batch_rows(len(self.names))
        with _reading(self._name):
            selected = self._select(names).slice(row, step if request.is_head else None)
            for cells in selected.collect_batches(chunk_size=step):
                cells.columns = list(names)
                yield Batch(cells, (row, 0), (row + cells.height) / max(1, self._rows))
                row += cells.height
        # After a panic in one of its threads, polars just ends the batches.
        if row < (min(step, self._rows) if request.is_head else self._rows):
            raise damaged(self._name, OSError(f"only {row:,} of its {self._rows:,} rows can be read"))

    def nestings(self) -> Mapping[str, Nesting]:
        with _reading(self._name):
            return find_nestings(self._frame, self._schema, self.names)

    def _select(self, names: Sequence[str]) -> pl.LazyFrame:
        columns = [self._columns[name] for name in names]
        # Behind any other selection, even a renaming, polars reads on to the end after its reader has gone.
        if all(column.meta.is_column_selection() for column in columns):
            return self._frame.select(columns)
        return self._frame.select(column.alias(str(position)) for position, column in enumerate(columns))

    def _is_readable(self, position: int, dtype: pl.DataType) -> bool:
        """polars lists decimals of 256 bits and Parquet's intervals, but fails to decode them."""
        is_doubtful = "Decimal" in repr(dtype) or "'months'" in repr(dtype)
        return not is_doubtful or _can_start(self._frame.select(pl.nth(position)))


def _expression(leaf: NestedField) -> pl.Expr:
    return pl.repeat(None, pl.len()) if leaf.dtype == pl.Null else in_named_zone(leaf.expression, leaf.dtype)


def open_frame(table: object) -> Reader:
    return ColumnarReader(as_frame(table), index=index_names(table))


def open_parquet(file: InputFile, settings: Settings, progress: Progress) -> Reader:
    file = file.unpacked(progress)
    place = _seekable(file)
    with _reading(file.name):
        frame = pl.scan_parquet(place, glob=False, hive_partitioning=False)
        schema = frame.collect_schema()
        # In nanoseconds, Spark's INT96 times end in 2262. Only they can be asked for in another unit.
        if times := [name for name, dtype in schema.items() if dtype == pl.Datetime("ns", None)]:
            schema.update(dict.fromkeys(times, pl.Datetime("us")))
            wider = pl.scan_parquet(place, glob=False, hive_partitioning=False, schema=schema)
            frame = wider if _can_start(wider.select(pl.nth(schema.names().index(times[0])))) else frame
        index = _pandas_index(pl.read_parquet_metadata(place).get("pandas", ""))
    return ColumnarReader(_head(frame, settings), file.name, "Parquet", index)


def open_arrow(file: InputFile, settings: Settings, progress: Progress) -> Reader:
    file = file.unpacked(progress)
    with _reading(file.name):
        frame = pl.scan_ipc(_seekable(file), glob=False, hive_partitioning=False)
    return ColumnarReader(_head(frame, settings), file.name, "Arrow", ["__index_level_0__"])


def open_arrow_stream(file: InputFile, settings: Settings, progress: Progress) -> Reader:
    file = file.unpacked(progress)
    with _reading(file.name):
        frame = pl.read_ipc_stream(_seekable(file)).lazy()
    return ColumnarReader(_head(frame, settings), file.name, "Arrow", ["__index_level_0__"])


def _seekable(file: InputFile) -> Path | IO[bytes]:
    place = file.place
    if isinstance(place, TemporaryCopy):
        place.file.seek(0)
        return place.file
    return place.absolute()


def _head(frame: pl.LazyFrame, settings: Settings) -> pl.LazyFrame:
    return frame.head(settings.max_rows) if settings.max_rows else frame


def _can_start(frame: pl.LazyFrame) -> bool:
    with suppress(*_FAILURES):
        frame.head(1).collect()
        return True
    return False


def _pandas_index(metadata: str) -> list[str]:
    """The columns that pandas says are its index. A range is described there, and is no column."""
    with suppress(ValueError, KeyError, TypeError):
        return [name for name in json.loads(metadata)["index_columns"] if isinstance(name, str)]
    return []


@contextmanager
def _reading(name: str) -> Iterator[None]:
    allow_odd_types()
    try:
        yield
    except _FAILURES as error:
        if any(sign in str(error) for sign in _UNSUPPORTED):
            raise ReadError(
                f"{name} has a list view, a union, run-end encoding or two columns of one name, "
                "which polars cannot read. Export it without that column."
            ) from error
        # A panic's message speaks of Rust, not of the file.
        is_panic = isinstance(error, pl.exceptions.PanicException) or "Panic" in str(error)
        raise damaged(name, OSError("its data cannot be decoded") if is_panic else error) from error
