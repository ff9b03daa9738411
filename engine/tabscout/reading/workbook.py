"""A sheet of an Excel or OpenDocument workbook, with its titles and totals found as they are in text."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

import fastexcel
import numpy as np
import polars as pl

from tabscout.core.errors import LimitError, ReadError
from tabscout.core.limits import MAX_WORKBOOK_BYTES
from tabscout.core.progress import Progress, Step
from tabscout.reading.batch import START, Batch, Place, Reader, Request, batch_rows, choose_sheet, unnamed
from tabscout.reading.head import JUDGED_RECORDS, guess_decimal
from tabscout.reading.inputs import Input
from tabscout.reading.layout import find_layout
from tabscout.reading.prefetch import prefetch
from tabscout.reading.records import Record
from tabscout.reading.row_filter import sift, trimmed_rows
from tabscout.reading.settings import Settings

_DTYPES: tuple[fastexcel.DType, ...] = ("string", "float")


class Workbook(Reader):
    """A sheet is held in memory, since its library reads it whole."""

    format = "workbook"

    def __init__(self, file: Input, settings: Settings, progress: Progress) -> None:
        # Loading cannot be interrupted, so it is done in a thread that a stopped job leaves behind.
        loading = (self._load(file, settings) for _ in range(1))
        [sheet] = prefetch(loading, lambda: progress(Step(f"Loading {file.name}")))
        head = trimmed_rows(sheet.head((settings.skip_rows or 0) + JUDGED_RECORDS))
        records = [Record(line, cells) for line, cells in enumerate(head, 1)]
        layout = find_layout(file.name, records, settings, sheet.width)
        self.names = layout.names
        body = sheet.slice(layout.first_line - 1)
        cells = pl.DataFrame({name: unnamed(body, position) for position, name in enumerate(self.names)})
        lines = layout.first_line + np.arange(cells.height)
        self._cells, aside = sift(cells, lines, layout.written_names, is_last=True)
        self._aside = (*layout.set_aside, *aside)
        decimal, note = guess_decimal(records, layout, settings)
        self.guesses = {
            **self.guesses,
            "header": layout.header,
            "skip_rows": layout.skip_rows,
            "decimal": decimal,
        }
        self.notes = (*self.notes, *layout.notes, *filter(None, [note]))

    def batches(self, request: Request, place: Place = START) -> Iterator[Batch]:
        rows, step = max(1, self._cells.height), batch_rows(len(self.names))
        for row in range(place[0], rows, step):
            yield Batch(
                self._cells.slice(row, step),
                (row, 0),
                min(1, (row + step) / rows),
                () if row else self._aside,
            )

    def _load(self, file: Input, settings: Settings) -> pl.DataFrame:
        """The sheet that was given, or else the first that holds more than a few words."""
        with _reading(file.name):
            book = fastexcel.read_excel(_content(file))
            names = book.sheet_names
            if settings.sheet is None and len(names) > 1:
                best = next((name for name in names if _holds_table(book, name)), None)
                names = sorted(names, key=lambda name: name != best)
            sheet, self.notes = choose_sheet(file.name, "sheet", names, settings.sheet)
            self.guesses = {"sheet": sheet}
            return _text_cells(book, sheet.value)


def _holds_table(book: fastexcel.ExcelReader, name: str) -> bool:
    sheet = book.load_sheet(name, header_row=None, dtypes="string")
    return sheet.visible == "visible" and sheet.width > 1 and sheet.height > 2


def _text_cells(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """A sheet's columns that are not empty. Its library rounds numbers in text, so they are loaded apart."""
    text, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars() for dtype in _DTYPES
    )
    columns = []
    for written, exact in zip(text, numbers, strict=True):
        is_rounded = (written.cast(pl.Float64, strict=False) != exact).fill_null(False) & exact.is_finite()
        columns.append(exact.cast(pl.String).zip_with(is_rounded, written))
    return pl.DataFrame([column for column in columns if column.count()])


def _content(file: Input) -> bytes:
    content = bytearray()
    for chunk, _ in file.chunks(2**22):
        content += chunk
        _check_size(file.name, len(content))
    if content.startswith(b"PK"):
        _check_size(
            file.name, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        )
    return bytes(content)


def _check_size(name: str, size: int) -> None:
    if size > MAX_WORKBOOK_BYTES:
        raise LimitError(
            f"{name} unpacks to more than the limit for a workbook, {MAX_WORKBOOK_BYTES // 2**30} GB. "
            "Save the sheet as CSV."
        )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise ReadError(
            f"{name} cannot be opened as a workbook: it is damaged, has a password, or is another kind of "
            "document. Save it again as an ordinary workbook, or as CSV."
        ) from error
