"""Tables that carry their types: polars frames, Parquet and Arrow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.progress import Progress
from tabscout.reading.batch import START, Batch, Place, Reader, Request, batch_rows
from tabscout.reading.copies import Copy
from tabscout.reading.inputs import Input, damaged
from tabscout.reading.layout import check_width, distinct_names
from tabscout.reading.settings import Settings


class Columnar(Reader):
    """A table whose columns keep their types."""

    has_typed_strings = True

    def __init__(
        self, frame: pl.DataFrame | pl.LazyFrame, name: str = "The frame", format: str = "frame"
    ) -> None:
        self._frame, self._name, self.format = frame.lazy(), name, format
        with _reading(name):
            schema = self._frame.collect_schema()
            self._rows: int = self._frame.select(pl.len()).collect().item()
        if not schema:
            raise ReadError(f"{name} has no columns. Choose a table that has some.")
        check_width(name, len(schema))
        self.names = distinct_names(schema.names(), len(schema))
        self.declared = {
            name: "categorical"
            for name, dtype in zip(self.names, schema.dtypes(), strict=True)
            if isinstance(dtype, pl.Categorical | pl.Enum)
        }

    def batches(self, request: Request, place: Place = START) -> Iterator[Batch]:
        wanted = set(request.columns or self.names)
        positions = [position for position, name in enumerate(self.names) if name in wanted]
        names, step, row = (
            [self.names[position] for position in positions],
            batch_rows(len(self.names)),
            place[0],
        )
        with _reading(self._name):
            for frame in self._frame.select(pl.nth(positions)).slice(row).collect_batches(chunk_size=step):
                cells = dict(zip(names, frame, strict=True))
                yield Batch(pl.DataFrame(cells), (row, 0), (row + frame.height) / max(1, self._rows))
                row += frame.height
        if row < self._rows:  # After a panic in one of its threads, polars just ends the batches.
            raise damaged(self._name, OSError(f"only {row:,} of its {self._rows:,} rows can be read"))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged(name, error) from error


def _opener(format: str, scan: Callable[[Any], Any]) -> Callable[[Input, Settings, Progress], Reader]:
    def open_file(file: Input, settings: Settings, progress: Progress) -> Reader:
        place = file.unpacked(progress).place
        if isinstance(place, Copy):
            place.file.seek(0)
        with _reading(file.name):
            frame = scan(place.file if isinstance(place, Copy) else place.absolute())
        return Columnar(frame.head(settings.max_rows) if settings.max_rows else frame, file.name, format)

    return open_file


open_parquet = _opener("Parquet", lambda file: pl.scan_parquet(file, glob=False, hive_partitioning=False))
open_arrow = _opener("Arrow", lambda file: pl.scan_ipc(file, glob=False, hive_partitioning=False))
open_arrow_stream = _opener("Arrow", pl.read_ipc_stream)
