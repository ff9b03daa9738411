"""Recognises, by content, files written by a step that saw the target, which would inflate any score.

CSV has no room for a note. So each such output leaves marks in the user's data folder, and in its recipe: one
of its bytes, and one of its first rows, which outlives compressing, piping or saving it again.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from tabscout.core.atomic import write_text
from tabscout.core.errors import TabscoutError
from tabscout.core.folders import data_folder
from tabscout.core.message import Hint, Message
from tabscout.core.progress import Progress
from tabscout.reading.table import Table
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.recipes.recipe_file import SUFFIX

VERSION = 1
BLOCKS, BLOCK_BYTES = 64, 2**16
HEAD_ROWS = 100
MAX_NEIGHBOURS = 200


@dataclass(frozen=True)
class LeakyOutput:
    """The source and recipe of a file that was prepared by a step that saw the target."""

    source: str = "SOURCE"
    recipe: str = "RECIPE"
    version: int = VERSION


def marks_of(table: Table, progress: Progress) -> tuple[str, ...]:
    rows = table.first_batch(progress).head(HEAD_ROWS).rows()
    head = json.dumps([[cell or "" for cell in row] for row in rows])
    return (*_file_marks(table.paths), _mark("rows", head.encode()))


def remember(marks: Iterable[str], origin: LeakyOutput) -> None:
    _folder().mkdir(0o700, parents=True, exist_ok=True)
    for mark in marks:
        write_text(_folder() / mark, json.dumps(asdict(origin)))


def forget(marks: Iterable[str]) -> None:
    """The same content has come about without the target."""
    for mark in marks:
        with suppress(OSError):
            (_folder() / mark).unlink()


def origin_of(dataset: Dataset, progress: Progress) -> LeakyOutput | None:
    """Where the dataset came from, if a step that saw the target wrote it."""
    known = _listed(_folder(), "*-*")
    folders = {path.parent for path in dataset.paths}
    recipes = [path for folder in folders for path in islice(_listed(folder, f"*{SUFFIX}"), MAX_NEIGHBOURS)]
    if not known and not recipes:
        return None
    marks = marks_of(dataset.table(progress), progress)
    for path in (path for path in known if path.name in marks):
        with suppress(OSError, ValueError, TypeError):
            return LeakyOutput(**json.loads(path.read_text()))
        return LeakyOutput()
    for path in recipes:
        with suppress(OSError), path.open("rb") as file:
            written = file.read(1024).partition(b'"written"')[2].partition(b"]")[0]
            if any(mark.encode() in written for mark in marks if mark.startswith("bytes")):
                return LeakyOutput(recipe=str(path))
    return None


def refuse_if_leaky(dataset: Dataset, progress: Progress) -> None:
    if origin := origin_of(dataset, progress):
        raise TabscoutError(
            Message(
                "{} was prepared by a step that saw the target of its rows, so any score on them would be "
                "too high. Give its source and recipe instead, which is then refitted in each fold: {} "
                "with {}",
                dataset.name,
                origin.source,
                Hint("recipe", str(origin.recipe)),
            )
        )


def _folder() -> Path:
    return data_folder() / "prepared"


def _listed(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(path for path in folder.glob(pattern) if path.is_file())
    except OSError:
        return []


def _file_marks(paths: Iterable[Path]) -> list[str]:
    """Of a large file, its size and blocks from all over it."""
    marks = []
    for path in paths:
        with suppress(OSError):
            if path.is_file():
                size, blocks = path.stat().st_size, []
                with path.open("rb") as file:
                    for start in range(0, size, max(BLOCK_BYTES, size // BLOCKS)):
                        file.seek(start)
                        blocks.append(file.read(BLOCK_BYTES))
                marks.append(_mark("bytes", b"".join([*blocks, str(size).encode()])))
    return marks


def _mark(kind: str, content: bytes) -> str:
    return f"{kind}-{hashlib.sha256(content).hexdigest()[:32]}"
