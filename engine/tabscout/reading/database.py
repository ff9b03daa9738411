"""A table or view of a SQLite file, which is opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tabscout.core.errors import ReadError
from tabscout.core.progress import Progress
from tabscout.reading.batch import START, Batch, Place, Reader, Request, batch_rows, choose_sheet
from tabscout.reading.inputs import Input, damaged
from tabscout.reading.layout import distinct_names
from tabscout.reading.settings import Settings
from tabscout.reading.spool import text_frame

_BUSY_SECONDS = 2


class Database(Reader):
    format = "SQLite"

    def __init__(self, file: Input, settings: Settings, progress: Progress) -> None:
        if not isinstance(file.place, Path) or file.is_packed:
            raise ReadError(
                f"{file.name} is a SQLite database, which must be a plain file. Save it as one first."
            )
        self._name, self._path = file.name, file.place
        with self._connect() as database:
            listed = database.execute(
                "select name, type from sqlite_master "
                "where type in ('table', 'view') and name not glob 'sqlite_*'"
            ).fetchall()
            sizes = {name: _size(database, name) if kind == "table" else 0 for name, kind in listed}
            # The largest table is likelier to be the data than one that it refers to.
            tables = sorted(sizes, key=lambda name: -sizes[name])
            sheet, self.notes = choose_sheet(file.name, "table", tables, settings.sheet)
            self._table, self._rows = _quoted(sheet.value), sizes[sheet.value]
            columns = database.execute(f"select * from {self._table} limit 0").description
        self.names = distinct_names([column[0] for column in columns], len(columns))
        self.guesses = {"sheet": sheet}

    def batches(self, request: Request, place: Place = START) -> Iterator[Batch]:
        row, step = place[0], batch_rows(len(self.names)) // 4
        with self._connect() as database:
            cursor = database.execute(f"select * from {self._table} limit -1 offset ?", (row,))
            while rows := cursor.fetchmany(step):
                cells = text_frame(self.names, [list(map(_text, values)) for values in rows])
                done = 1 if len(rows) < step else min(0.99, (row + step) / max(1, self._rows))
                yield Batch(cells, (row, 0), done)
                row += len(rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        address = f"{self._path.resolve().as_uri()}?mode=ro"
        try:
            with closing(
                sqlite3.connect(address, timeout=_BUSY_SECONDS, uri=True, check_same_thread=False)
            ) as database:
                database.execute("pragma trusted_schema = off")
                yield database
        except sqlite3.Error as error:
            if "locked" in str(error):
                raise ReadError(
                    f"{self._name} is locked by another program. Wait for it, or read a copy."
                ) from error
            raise damaged(self._name, error) from error


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _size(database: sqlite3.Connection, table: str) -> int:
    """About how many rows there are. Counting them would read the whole table."""
    try:
        span = f"(select max(rowid) from {_quoted(table)}) - (select min(rowid) from {_quoted(table)}) + 1"
        most = f"(select count(*) from (select 1 from {_quoted(table)} limit 10000))"
        return int(database.execute(f"select iif({most} < 10000, {most}, {span})").fetchone()[0] or 0)
    except sqlite3.OperationalError:  # It has no row ids, or needs an extension.
        return 1


def _text(value: object) -> str | None:
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)
