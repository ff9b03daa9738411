"""A sheet of an Excel or OpenDocument workbook, with its titles and totals found as they are in text."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tabscout.core.errors import LimitError, ReadError
from tabscout.core.limits import MAX_WORKBOOK_BYTES
from tabscout.core.progress import Progress, ProgressStep
from tabscout.reading.batch import (
    START,
    Batch,
    ColumnRequest,
    Place,
    Reader,
    batch_rows,
    choose_sheet,
    unnamed,
)
from tabscout.reading.cells import cell_text, column_of, text_among, whole_as_integers
from tabscout.reading.inputs import InputFile
from tabscout.reading.prefetch import prefetch
from tabscout.reading.records import Record
from tabscout.reading.row_filter import filter_rows
from tabscout.reading.settings import Settings
from tabscout.reading.table_layout import TableLayout, find_layout
from tabscout.reading.text_head import JUDGED_RECORDS, guess_decimal

Columns = dict[int, list[Any]]  # The cells of the columns that are not empty, by position in the sheet.


class MergedRange(NamedTuple):
    rows: range
    columns: range


class WorkbookReader(Reader):
    """Reads a sheet, which is held in memory, since its library reads it whole."""

    format = "workbook"

    def __init__(self, file: InputFile, settings: Settings, progress: Progress) -> None:
        # Loading cannot be interrupted, so it is done in a thread that a stopped job leaves behind.
        loading = (self._load(file, settings) for _ in range(1))
        [self._cells] = prefetch(loading, lambda: progress(ProgressStep(f"Loading {file.name}")))
        self.dtypes = self._cells.schema

    def batches(self, request: ColumnRequest, place: Place = START) -> Iterator[Batch]:
        rows, step = max(1, self._cells.height), batch_rows(len(self.names))
        for row in range(place[0], rows, step):
            done = min(1, (row + step) / rows)
            yield Batch(self._cells.slice(row, step), (row, 0), done, () if row else self._skipped)

    def _load(self, file: InputFile, settings: Settings) -> pl.DataFrame:
        with _reading(file.name):
            book = CalamineWorkbook.from_filelike(io.BytesIO(_content(file)))
            names = _sheet_names(book, settings)
            sheet, sheet_notes = choose_sheet(file.name, "sheet", names, settings.sheet)
            columns, merged = _read_sheet(book, sheet.value)
        layout = _unmerge(file.name, columns, merged, settings)
        start = layout.first_line - 1
        head = islice(zip(*columns.values(), strict=True), start, start + JUDGED_RECORDS)
        decimal, note = guess_decimal(text_among(head), settings)
        self.names = layout.names
        self.guesses = {
            "sheet": sheet,
            "header": layout.header,
            "skip_rows": layout.skip_rows,
            "decimal": decimal,
        }
        self.notes = (*sheet_notes, *layout.notes, *filter(None, [note]))

        body = {name: cells[start:] for name, cells in zip(self.names, columns.values(), strict=True)}
        cells = pl.DataFrame({name: column_of(values, decimal.value) for name, values in body.items()})
        lines = layout.first_line + np.arange(cells.height)
        _, skipped = filter_rows(cells, lines, layout.written_names, is_last=True)
        self._skipped = (*layout.set_aside, *skipped)
        if skipped:  # The word "Total" under a column of dates must not make it text.
            is_row = np.isin(lines, [entry.line for entry in skipped], invert=True).tolist()
            kept = {name: list(compress(values, is_row)) for name, values in body.items()}
            cells = pl.DataFrame({name: column_of(values, decimal.value) for name, values in kept.items()})
        return pl.DataFrame({name: whole_as_integers(unnamed(cells, name)) for name in self.names})


def _sheet_names(book: CalamineWorkbook, settings: Settings) -> list[str]:
    """The sheets' names. Unless one was given, the first with more than a few words leads."""
    sheets = book.sheets_metadata
    best = None
    if settings.sheet is None and len(sheets) > 1:
        best = next((sheet.name for sheet in sheets if _holds_table(book, sheet)), None)
    return sorted((sheet.name for sheet in sheets), key=lambda name: name != best)


def _holds_table(book: CalamineWorkbook, about: SheetMetadata) -> bool:
    if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
        return False
    sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
    return sheet.width > 1 and sheet.height > 2


def _read_sheet(book: CalamineWorkbook, name: str) -> tuple[Columns, list[MergedRange]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        corners = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument.
        sheet, corners = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    columns = {}
    for position, cells in enumerate(zip(*rows, strict=True)):
        # A formula that gives "" looks empty, and must not make text of a column of numbers.
        values = [None if isinstance(cell, str) and not cell.strip() else cell for cell in cells]
        if values.count(None) < len(values):
            columns[position] = values
    merged = [
        MergedRange(range(top, min(bottom + 1, len(rows))), range(left, right + 1))
        for (top, left), (bottom, right) in corners
        if left in columns and top < len(rows)
    ]
    return columns, merged


def _unmerge(name: str, columns: Columns, merged: Sequence[MergedRange], settings: Settings) -> TableLayout:
    """Fill the table's merged ranges, and find its layout. Titles and notes stay as they are."""
    layout = _layout(name, columns, settings)
    top = layout.skip_rows.value
    merged = [area for area in merged if area.rows.start >= top and not _is_banner(area, columns)]
    if not merged:
        return layout
    _fill(columns, merged)
    layout = _layout(name, columns, settings)
    # A merged cell that would name several columns alike, above a row of other names, is a title after all.
    is_ambiguous = any(f"{written}_2" in layout.names for written in layout.written_names)
    is_spanned = any(area.rows.start == top and len(area.columns) > 1 for area in merged)
    if is_ambiguous and is_spanned and layout.first_line > top + 2 and settings.skip_rows is None:
        return _layout(name, columns, replace(settings, skip_rows=top + 1))
    return layout


def _layout(name: str, columns: Columns, settings: Settings) -> TableLayout:
    head = islice(zip(*columns.values(), strict=True), (settings.skip_rows or 0) + JUDGED_RECORDS)
    records = [Record(line, list(map(cell_text, row))) for line, row in enumerate(head, 1)]
    return find_layout(name, records, settings, len(columns))


def _fill(columns: Columns, merged: Sequence[MergedRange]) -> None:
    """Give each cell of a merged range the value that only its first one holds."""
    for rows, positions in merged:
        value = columns[positions.start][rows.start]
        for position in filter(columns.__contains__, positions):
            columns[position][rows.start : rows.stop] = [value] * len(rows)


def _is_banner(area: MergedRange, columns: Columns) -> bool:
    """Whether a range spans columns in a row that holds nothing else, as a note or a subheading does."""
    if len(area.columns) == 1:
        return False
    return sum(cells[area.rows.start] is not None for cells in columns.values()) == 1


def _content(file: InputFile) -> bytes:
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
    except (CalamineError, OverflowError, zipfile.BadZipFile) as error:
        raise ReadError(
            f"{name} cannot be opened as a workbook: it is damaged, has a password, or is another kind of "
            "document. Save it again as an ordinary workbook, or as CSV."
        ) from error
