"""What can be read: paths, globs, standard input and frames. Nothing here reads a table."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from tabscout.core.errors import ReadError
from tabscout.reading.settings import DETECT, Settings

if TYPE_CHECKING:
    import polars as pl

PathName: TypeAlias = str | os.PathLike[str]
TableSource: TypeAlias = "PathName | Sequence[PathName] | pl.DataFrame | pl.LazyFrame"

STDIN = "-"
PACKED_SUFFIXES = (".gz", ".zst", ".bz2", ".xz", ".zip")
_TABLE_SUFFIXES = frozenset(
    (
        *(".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data", ".arff", ".jsonl", ".ndjson"),
        *(".parquet", ".pq", ".arrow", ".ipc", ".feather", ".sqlite", ".sqlite3", ".db"),
        *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    )
)


def is_table(path: Path) -> bool:
    """Whether a file's name suggests a table. Reading goes by content, so other names can be opened too."""
    name = Path(path.name.lower())
    if name.suffix in PACKED_SUFFIXES:
        name = Path(name.stem)
        return not name.suffix or name.suffix in _TABLE_SUFFIXES
    return name.suffix in _TABLE_SUFFIXES


def is_frame(source: object) -> TypeGuard[pl.DataFrame | pl.LazyFrame]:
    return hasattr(source, "collect_schema")


def source_paths(source: TableSource) -> tuple[Path, ...]:
    """The files that a source names, with globs expanded. A frame and standard input have none."""
    return tuple(path for name in _names(source) if name != STDIN for path in _expand(name))


def source_name(source: TableSource) -> str:
    names = _names(source)
    if not names:
        return "frame"
    first = "stdin" if names[0] == STDIN else Path(names[0]).name or names[0]
    return first if len(names) == 1 else f"{first} and {len(names) - 1} more"


def fingerprint(source: TableSource, settings: Settings = DETECT) -> str | None:
    """Changes whenever the files or the settings do. None for what cannot be found again."""
    paths = source_paths(source)
    digest = hashlib.sha256(repr(settings).encode())
    try:
        if not paths or not all(path.is_file() for path in paths):
            return None
        for path in paths:
            log = Path(f"{path}-wal")  # SQLite keeps its latest changes there.
            for part in (path, log) if os.path.isfile(log) and log.stat().st_size else (path,):  # noqa: PTH113
                digest.update(_state(part))
    except OSError:
        return None
    return digest.hexdigest()


def _state(path: Path) -> bytes:
    """Programs can put a file's modification time back, but not its change time. Coarse clocks miss both."""
    status = path.stat()
    with path.open("rb") as file:
        head = file.read(2**18)
        file.seek(max(len(head), status.st_size - 2**16))
        ends = head + file.read(2**16)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}".encode() + ends


def _names(source: object) -> list[str]:
    if is_frame(source):
        return []
    parts: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not parts or not all(isinstance(part, str | os.PathLike) for part in parts):
        given = type(source).__name__ if parts else "empty list"
        raise ReadError(f"Cannot read this {given}. Give a path, a list of paths or a polars frame.")
    return [os.fspath(part) for part in parts]


def _expand(name: str) -> list[Path]:
    """A file that exists is never taken for a pattern. Matches come in natural order: part2, then part10."""
    name = os.path.expanduser(name)  # noqa: PTH111  (Path raises for an unknown user.)
    matches = [] if os.path.lexists(name) else glob.glob(name, recursive=True)  # noqa: PTH207
    matches.sort(key=lambda match: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), match))
    return [Path(match) for match in matches if Path(match).is_file()] or [Path(name)]
