"""Hive partition folders, such as `sales/year=2024/part-0.parquet`, whose names hold columns."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from tabscout.core.errors import ReadError

_MISSING = "__HIVE_DEFAULT_PARTITION__"
_TRANSACTION_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}

is_partition = re.compile("[^=.][^=]*=.*").fullmatch
is_marker = re.compile(
    r"_(SUCCESS|(common_)?metadata|(started|committed)_.*)|.*(\.crc|_\$folder\$)"
).fullmatch


def partition_values(path: Path) -> dict[str, str | None]:
    """The columns that the folders just above a file name, from the outermost."""
    folders = list(takewhile(is_partition, reversed(path.parent.parts)))
    pairs = (folder.split("=", 1) for folder in reversed(folders))
    return {unquote(key): None if value in ("", _MISSING) else unquote(value) for key, value in pairs}


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, without the hidden files and markers that its writers leave."""
    return [
        path
        for path in folder.iterdir()
        if is_partition(path.name) or not (path.name.startswith(("_", ".")) or is_marker(path.name))
    ]


def part_files(folder: Path) -> Iterator[Path]:
    """The files in a folder and its partitions, but for empty ones, which tasks without rows write."""
    for log, system in _TRANSACTION_LOGS.items():
        if os.path.isdir(folder / log):  # noqa: PTH112  (pathlib's can raise)
            raise ReadError(
                f"{folder} is a {system} table, whose files also hold rows that were deleted or replaced. "
                "Export it as Parquet first."
            )
    try:
        for path in visible_entries(folder):
            if path.is_dir():
                yield from part_files(path) if is_partition(path.name) else ()
            elif path.stat().st_size:
                yield path
    except OSError as error:
        raise ReadError(f"Cannot list {folder}: {error.strerror}. Check its permissions.") from error
