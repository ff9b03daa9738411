"""Open a SQLite file safely: migrated, on the rollback journal, and with failures that name their cure."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database, Migrations

from tabscout.core.errors import StoreError

BUSY_SECONDS = 15.0


@contextmanager
def open_database(path: Path, migrations: Migrations) -> Iterator[Database]:
    """Yield the database for one short piece of work. A new file is readable by its owner alone."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
    except OSError as error:
        raise StoreError(
            f"Cannot create {path}: {error.strerror}. Set TABSCOUT_HOME to a folder that you can write to."
        ) from error
    try:
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
            db = Database(connection, execute_plugins=False)
            _migrate(db, path, migrations)
            db.execute("PRAGMA foreign_keys = ON")
            yield db
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        raise _explain(error, path) from error


@contextmanager
def writing(db: Database) -> Iterator[None]:
    """A transaction that takes the write lock first: one that reads first fails instead of waiting."""
    db.conn.execute("BEGIN IMMEDIATE")
    with db.conn:
        yield


def _migrate(db: Database, path: Path, migrations: Migrations) -> None:
    if migrations.pending(db):
        with writing(db):
            migrations.apply(db)
    if {applied.name for applied in migrations.applied(db)} - {m.name for m in migrations._migrations}:
        raise StoreError(f"{path} was written by a newer tabscout, and is left as it is. Upgrade tabscout.")


def _explain(error: sqlite3.DatabaseError, path: Path) -> StoreError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return StoreError(f"{path} is locked by another program. Close that program, or wait and try again.")
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return StoreError(f"Cannot write {path}: {error}. Free some disk space; what was stored is kept.")
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return StoreError(f"Cannot use {path}: {error}. Set TABSCOUT_HOME to a folder that you can write to.")
    return StoreError(
        f"{path} is damaged ({error}), and is left as it is. Restore a copy, or move it away to start afresh."
    )
