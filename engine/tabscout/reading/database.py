"""A table or view of a SQLite file. Nothing is written to the file, or left beside it."""

import shutil
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from types import NoneType
from typing import Any

import polars as pl

from tabscout.core.errors import ReadError
from tabscout.core.message import Hint, Message
from tabscout.core.progress import Progress, ProgressStep
from tabscout.reading.batch import START, Batch, ColumnRequest, Place, Reader, batch_rows, choose_sheet
from tabscout.reading.cells import common_dtype, mark_beside, text_among, text_column
from tabscout.reading.inputs import InputFile, damaged
from tabscout.reading.prefetch import prefetch
from tabscout.reading.settings import Settings
from tabscout.reading.table_layout import distinct_names
from tabscout.reading.text_head import JUDGED_RECORDS, guess_decimal

_BUSY_SECONDS = 2
_MAX_COUNTED_ROWS = 2_000_000  # Tables beyond this count as equally large, so that choosing one is quick.
_STORAGE_CLASSES = {"null": NoneType, "integer": int, "real": float, "text": str, "blob": bytes}


class DatabaseReader(Reader):
    """Reads a SQLite table. Cells are typed one by one, so a first pass in SQL finds each column's dtype."""

    format = "SQLite"

    def __init__(self, file: InputFile, settings: Settings, progress: Progress) -> None:
        if not isinstance(file.place, Path) or file.is_packed:
            raise ReadError(
                f"{file.name} is a SQLite database, which must be a plain file. Save it as one first."
            )
        self._name, self._table, self._encoding = file.name, "", settings.encoding
        self._uri = self._read_only_uri(file.place.resolve(), is_wal=file.head(20)[18:] == b"\2\2")
        is_over = threading.Event()

        def surveying() -> Iterator[int]:
            with self._connect() as database:
                database.set_progress_handler(is_over.is_set, 100_000)  # A stopped job ends its query.
                yield self._survey(database, settings)

        try:
            [self._rows] = prefetch(surveying(), lambda: progress(ProgressStep(f"Opening {file.name}")))
        finally:
            is_over.set()

    def batches(self, request: ColumnRequest, place: Place = START) -> Iterator[Batch]:
        wanted = set(request.columns or self.names)
        row, step = place[0], batch_rows(len(self.names)) // 4
        with self._connect() as database:
            # Asked for fewer columns, SQLite might take them from an index, in another order of rows.
            cursor = database.execute(f"{self._query} limit -1 offset ?", (row,))
            while rows := cursor.fetchmany(step):
                columns = zip(self.names, zip(*rows, strict=True), strict=True)
                cells = pl.DataFrame(
                    {name: self._column(name, values) for name, values in columns if name in wanted}
                )
                yield Batch(cells, (row, 0), min(1, (row + len(rows)) / max(1, self._rows)))
                row += len(rows)

    def _survey(self, database: sqlite3.Connection, settings: Settings) -> int:
        """Choose the table, and find its names, dtypes and decimal marks. Returns its number of rows."""
        sheet, notes = choose_sheet(self._name, "table", _tables(database), settings.sheet)
        self._table = sheet.value
        whole = f"select * from {_quoted(self._table)}"
        source = f"({whole} limit {settings.max_rows or -1})"
        written = [column[0] for column in database.execute(f"{whole} limit 0").description]
        self.names = distinct_names(written, len(written))
        cells = [f"nullif({_quoted(name)}, '')" for name in written]  # CSV imports leave '' among numbers.
        self._query = f"select {', '.join(cells)} from {_quoted(self._table)}"
        head = database.execute(f"{self._query} limit {JUDGED_RECORDS}")
        decimal, note = guess_decimal(text_among(head), settings)
        self.guesses, self.notes = {"sheet": sheet, "decimal": decimal}, (*notes, *filter(None, [note]))
        dtypes, self._marks = {}, dict[str, str | None]()
        for name, cell, types in zip(self.names, cells, _types(database, cells, source), strict=True):
            dtypes[name] = common_dtype(types)
            if dtypes[name] == pl.String and types - {str, NoneType}:
                self._marks[name] = mark_beside(_sample(database, cell, source), decimal.value)
        self.dtypes = dtypes
        return int(database.execute(f"select count(*) from {source}").fetchone()[0])

    def _column(self, name: str, values: Sequence[Any]) -> pl.Series:
        if name in self._marks:
            return text_column(values, self._marks[name])
        return pl.Series(values, dtype=self.dtypes[name])

    def _read_only_uri(self, path: Path, is_wal: bool) -> str:
        """In WAL mode, even a read-only connection makes a log and an index beside the file if it can."""
        log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
        if not is_wal or (log.exists() and index.exists()):
            return f"{path.as_uri()}?mode=ro&readonly_shm=1"
        if not log.exists() or not log.stat().st_size:
            return f"{path.as_uri()}?immutable=1"
        # The log holds rows, and cannot be read without an index.
        try:
            folder = tempfile.mkdtemp(prefix="tabscout-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            shutil.copyfile(log, Path(folder, log.name))
            return f"{shutil.copyfile(path, Path(folder, path.name)).as_uri()}?mode=ro"
        except OSError as error:
            raise ReadError(
                f"Cannot copy {self._name} with its log, which has no {index.name} beside it: "
                f"{error.strerror}. Free some space in TMPDIR, or open the database once with sqlite3."
            ) from error

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            database = sqlite3.connect(self._uri, timeout=_BUSY_SECONDS, uri=True, check_same_thread=False)
            with closing(database):
                database.execute("pragma trusted_schema = off")
                if self._encoding:
                    database.text_factory = partial(str, encoding=self._encoding)
                yield database
        except (sqlite3.Error, UnicodeError) as error:
            raise self._explained(error) from error

    def _explained(self, error: Exception) -> ReadError:
        if "decode" in str(error):
            return ReadError(
                Message(
                    "{} has text that is not {}. Name its encoding with {}, such as cp1252.",
                    self._name,
                    self._encoding or "UTF-8",
                    Hint("encoding"),
                )
            )
        if "locked" in str(error):
            return ReadError(f"{self._name} is locked by another program. Wait for it, or read a copy.")
        if self._table and getattr(error, "sqlite_errorname", "") == "SQLITE_ERROR":
            return ReadError(
                Message(
                    "SQLite cannot read {!r} of {}: {}. Mend its definition, or choose another "
                    "table with {}.",
                    self._table,
                    self._name,
                    error,
                    Hint("sheet"),
                )
            )
        return damaged(self._name, error)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _tables(database: sqlite3.Connection) -> list[str]:
    """Tables and views, the largest first: it is likelier to be the data than one that it refers to."""
    listed = database.execute(
        "select name, type from sqlite_master where type in ('table', 'view') and name not glob 'sqlite_*'"
    ).fetchall()
    sizes = {name: _count(database, name, _MAX_COUNTED_ROWS) for name, kind in listed if kind == "table"}
    # A view may take long to compute, so it is tried only if no table has rows.
    is_needed = max(sizes.values(), default=0) <= 0
    sizes |= {name: _count(database, name, 1) if is_needed else 0 for name, kind in listed if kind == "view"}
    return sorted(sizes, key=lambda name: -sizes[name])


def _count(database: sqlite3.Connection, table: str, most: int) -> int:
    """The rows of a table or view, up to `most`. A broken view or virtual table has -1."""
    try:
        query = f"select count(*) from (select 1 from {_quoted(table)} limit {most})"
        return int(database.execute(query).fetchone()[0])
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_ERROR":
            raise
        return -1


def _types(database: sqlite3.Connection, cells: Sequence[str], source: str) -> list[set[type]]:
    """The types that occur in each column."""
    classes = ", ".join(f"group_concat(distinct typeof({cell}))" for cell in cells)
    found = database.execute(f"select {classes} from {source}").fetchone()
    return [{_STORAGE_CLASSES[word] for word in (words or "null").split(",")} for words in found]


def _sample(database: sqlite3.Connection, cell: str, source: str) -> list[Any]:
    """A column's first cells, and its first text cells with a mark in them, however late those come."""
    first = f"select {cell} from {source} limit 10000"
    marked = (
        f"select {cell} from {source} where typeof({cell}) = 'text' and {cell} glob '*[0-9][.,]*' limit 300"
    )
    return [value for query in (first, marked) for (value,) in database.execute(query)]
