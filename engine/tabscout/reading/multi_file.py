"""Several files that are one table: their columns get one dtype, and their partition folders add more."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.progress import Progress, ProgressStep
from tabscout.reading.batch import START, Batch, ColumnRequest, Place, Reader, unnamed
from tabscout.reading.cells import text_column
from tabscout.reading.formats import open_reader
from tabscout.reading.inputs import InputFile
from tabscout.reading.partitions import partition_values
from tabscout.reading.settings import Settings
from tabscout.reading.structs import Nesting
from tabscout.reading.typed_cells import as_text, is_moment


class PartReader(Reader):
    """One file's reader, in the columns and dtypes of the whole table."""

    def __init__(
        self, reader: Reader, dtypes: Mapping[str, pl.DataType], keys: Mapping[str, str | None], mark: str
    ) -> None:
        self._reader, self._mark = reader, mark
        self._keys = {name: keys.get(name) for name in dtypes if name not in reader.names}
        self.format, self.names, self.dtypes = reader.format, tuple(dtypes), dtypes
        self.declared, self.index_columns = reader.declared, reader.index_columns
        self.has_typed_strings = reader.has_typed_strings
        self.guesses, self.notes = reader.guesses, reader.notes

    def batches(self, request: ColumnRequest, place: Place = START) -> Iterator[Batch]:
        names = request.columns or self.names
        # Even if only partition columns are wanted, the rows must be counted.
        own = [name for name in names if name not in self._keys] or self._reader.names[:1]
        numbers = {name: marker for name, marker in request.numbers.items() if name in own}
        for batch in self._reader.batches(replace(request, columns=own, numbers=numbers), place):
            self.guesses, self.notes = self._reader.guesses, self._reader.notes  # An encoding may show late.
            yield replace(
                batch, cells=pl.DataFrame({name: self._column(name, batch.cells) for name in names})
            )

    def nestings(self) -> Mapping[str, Nesting]:
        return self._reader.nestings()

    def _column(self, name: str, cells: pl.DataFrame) -> pl.Series:
        dtype = self.dtypes[name]
        if name in self._keys:
            return pl.Series([self._keys[name]], dtype=pl.String).cast(dtype).new_from_index(0, cells.height)
        column = unnamed(cells, name)
        if _dtype(self._reader, name) == dtype:
            return column
        if dtype != pl.String:
            return column.cast(dtype)
        if column.dtype.is_float() or column.dtype.is_decimal():
            return text_column(as_text(column).cast(pl.Float64), self._mark)
        return as_text(column)


def open_parts(
    files: Sequence[InputFile], has_keys: bool, settings: Settings, progress: Progress
) -> list[Reader]:
    """A reader for each file, all with the same columns. With `has_keys`, partition folders add theirs."""
    readers = [open_reader(files[0], settings, progress)]
    if header := readers[0].guesses.get("header"):  # A short part may give too little to judge it by.
        settings = replace(settings, header=header.value)
    for done, file in enumerate(files[1:], 1):
        progress(ProgressStep("Opening files", done, len(files), "files"))
        readers.append(open_reader(file, settings, progress))
    keys = [
        partition_values(file.place) if has_keys and isinstance(file.place, Path) else {} for file in files
    ]
    key_names = dict.fromkeys(name for own in keys for name in own)
    if len(files) == 1 and not key_names:
        return readers
    for file, reader in zip(files, readers, strict=True):
        if odd := sorted((set(readers[0].names) ^ set(reader.names)).difference(key_names)):
            raise ReadError(
                f"{file.name} and {files[0].name} have different columns: only one of them has {odd[0]!r}. "
                "Files that are read as one table need the same header."
            )
    dtypes = {}
    for name in dict.fromkeys([*readers[0].names, *key_names]):
        own = [_dtype(reader, name) for reader in readers if name in reader.names]
        values = [
            key.get(name) for key, reader in zip(keys, readers, strict=True) if name not in reader.names
        ]
        dtypes[name] = _supertype([*own, _key_dtype(values)] if values else own)
    marks = (reader.guesses["decimal"].value for reader in readers if "decimal" in reader.guesses)
    mark = next(marks, settings.decimal or ".")
    return [PartReader(reader, dtypes, own, mark) for reader, own in zip(readers, keys, strict=True)]


def _dtype(reader: Reader, name: str) -> pl.DataType:
    return reader.dtypes.get(name, pl.String())


def _key_dtype(values: Sequence[str | None]) -> pl.DataType:
    """Whole numbers, if the folders spell them as such. `month=01` stays as it is."""
    written = pl.Series(values, dtype=pl.String)
    return pl.Int64() if written.cast(pl.Int64, strict=False).cast(pl.String).equals(written) else pl.String()


def _supertype(dtypes: Sequence[pl.DataType]) -> pl.DataType:
    """The dtype that holds the values of all these. That is String if they are of different sorts."""
    distinct = list(dict.fromkeys(dtype for dtype in dtypes if dtype != pl.Null)) or [pl.Null()]
    if len(distinct) == 1:
        return distinct[0]
    zones = [dtype for dtype in distinct if isinstance(dtype, pl.Datetime) and dtype.time_zone]
    if len(zones) == len(distinct):
        return zones[0]
    if (
        all(dtype.is_numeric() for dtype in distinct)
        or all(dtype == pl.Duration for dtype in distinct)
        or (all(map(is_moment, distinct)) and not zones)
    ):
        empty = (pl.DataFrame(schema={"": dtype}) for dtype in distinct)
        return pl.concat(empty, how="vertical_relaxed").dtypes[0]
    return pl.String()
