"""The files of SPSS, Stata and SAS, read with pyreadstat."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl
import pyreadstat

from tabscout.core.errors import ReadError
from tabscout.core.message import Hint, Message
from tabscout.core.progress import Progress, ProgressStep
from tabscout.core.temporary_copies import TemporaryCopy
from tabscout.reading.batch import START, Batch, ColumnRequest, Place, Reader, batch_rows, unnamed
from tabscout.reading.cells import cell_text, is_whole
from tabscout.reading.inputs import InputFile, damaged
from tabscout.reading.prefetch import prefetch
from tabscout.reading.settings import Settings
from tabscout.reading.skipped_lines import SkippedLines
from tabscout.reading.spool import SpoolReader
from tabscout.reading.table_layout import check_width, distinct_names

# The library finds a chunk of a compressed file by reading all before it, so chunks are few and large.
CHUNK_CELLS = 4_000_000

Labels = Mapping[Any, str]


class StatPackageFile(Reader):
    """Reads a file of SPSS, Stata or SAS.

    User-missing values are missing, and value labels replace the codes of a column that they cover.
    """

    has_typed_strings = True

    def __init__(
        self, format: str, read: Callable[..., Any], file: InputFile, settings: Settings, progress: Progress
    ) -> None:
        self.format, self._file = format, file.unpacked(progress)
        self._library = partial(read, output_format="dict")
        if (
            settings.encoding and read is not pyreadstat.read_por
        ):  # A portable file has its own character table.
            self._library = partial(self._library, encoding=settings.encoding)
        _, metadata = self._read(metadataonly=True)
        if not metadata.column_names:
            raise ReadError(f"{file.name} has no columns. Choose a table that has some.")
        check_width(file.name, len(metadata.column_names))
        self.names = distinct_names(metadata.column_names, len(metadata.column_names))
        labels = map(metadata.variable_value_labels.get, metadata.column_names)
        self._labels = {name: own for name, own in zip(self.names, labels, strict=True) if own}
        self._dtypes: dict[str, pl.DataType] = {}
        self._fractional: set[str] = set()
        self._step = ProgressStep(f"Converting {file.name}", 0, metadata.number_rows, "rows")
        chunks = prefetch(self._chunks(settings.max_rows), lambda: progress(self._step))
        self._spool = SpoolReader(format, self._surveyed(chunks), SkippedLines(), settings.max_rows)
        self._labels = {name: _distinct(own) for name, own in self._labels.items() if name in self._dtypes}
        self.dtypes = {name: self._dtype(name) for name in self.names}
        self.declared = dict.fromkeys(self._labels, "categorical")

    def batches(self, request: ColumnRequest, place: Place = START) -> Iterator[Batch]:
        for batch in self._spool.batches(request, place):
            columns = {name: self._typed(name, unnamed(batch.cells, name)) for name in batch.cells.columns}
            yield replace(batch, cells=pl.DataFrame(columns))

    def _read(self, **options: Any) -> tuple[dict[str, Any], Any]:
        place = self._file.place
        try:
            with place.open() if isinstance(place, TemporaryCopy) else place.open("rb") as stream:
                columns, metadata = self._library(stream, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
            if isinstance(error, UnicodeError) or "encoding" in str(error):
                raise ReadError(
                    Message(
                        "{} has text in another encoding than it says. Name it with {}, such as latin1.",
                        self._file.name,
                        Hint("encoding"),
                    )
                ) from error
            raise damaged(self._file.name, error) from error
        return columns, metadata

    def _chunks(self, limit: int | None) -> Iterator[pl.DataFrame]:
        size = max(1, min(CHUNK_CELLS // len(self.names), limit or CHUNK_CELLS))
        rows, height = 0, size
        while height == size and rows != limit and not 0 < rows == self._step.total:
            columns, _ = self._read(row_offset=rows, row_limit=size)
            series = (pl.Series(values) for values in columns.values())
            chunk = pl.DataFrame(dict(zip(self.names, series, strict=True)))
            height = chunk.height
            rows += height
            self._step = replace(self._step, done=rows)
            yield from chunk.iter_slices(batch_rows(chunk.width))

    def _surveyed(self, chunks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Pass the chunks on, noting what only a whole column can tell."""
        for chunk in chunks:
            for name in self.names:
                values = unnamed(chunk, name).drop_nulls()
                if values.dtype == pl.String:
                    values = values.filter(values != "")
                if values.is_empty():
                    continue
                self._dtypes[name] = values.dtype
                if not is_whole(values):
                    self._fractional.add(name)
                if name in self._labels and not self._labels[name].keys() >= set(values.unique()):
                    del self._labels[name]
            yield chunk

    def _dtype(self, name: str) -> pl.DataType:
        if name in self._labels:
            return pl.Enum(self._labels[name].values())
        dtype = self._dtypes.get(name, pl.Null())
        return pl.Int64() if dtype.is_float() and name not in self._fractional else dtype

    def _typed(self, name: str, column: pl.Series) -> pl.Series:
        dtype = self.dtypes[name]
        if dtype == pl.Null or not column.count():
            return pl.Series(dtype=dtype).extend_constant(None, len(column))
        if name in self._labels:
            present = {code: self._labels[name].get(code) for code in column.drop_nulls().unique()}
            return column.replace_strict(present, default=None, return_dtype=pl.String).cast(dtype)
        return column.cast(dtype)


def _distinct(labels: Labels) -> Labels:
    """Codes that share a label stay apart, and none has an empty one."""
    counts = Counter(labels.values())
    return {
        code: label if label and counts[label] == 1 else f"{label} ({cell_text(code)})".lstrip()
        for code, label in labels.items()
    }


open_spss = partial(StatPackageFile, "SPSS", pyreadstat.read_sav)
open_spss_portable = partial(StatPackageFile, "SPSS", pyreadstat.read_por)
open_stata = partial(StatPackageFile, "Stata", pyreadstat.read_dta)
open_sas = partial(StatPackageFile, "SAS", pyreadstat.read_sas7bdat)
open_sas_transport = partial(StatPackageFile, "SAS", pyreadstat.read_xport)
