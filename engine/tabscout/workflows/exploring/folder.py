"""Every table in a folder, at a glance."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from tabscout.core.arguments import checked
from tabscout.core.display import NotebookDisplay
from tabscout.core.errors import ReadError, TabscoutError
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.core.tabular import TabularResult
from tabscout.profiling.findings.finding import Finding
from tabscout.reading.sources import is_table
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.reading_options import split_reading
from tabscout.workflows.keywords import ReadingKeywords


@dataclass(frozen=True)
class FolderEntry:
    """A folder's table: only a path and size until it is profiled. `problem` says why it could not be."""

    path: Path
    bytes: int
    rows: int | None = None
    columns: int | None = None
    target: str | None = None
    classes: int | None = None
    severities: Mapping[str, int] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    problem: str | None = None
    task: str | None = None


@dataclass(frozen=True)
class FolderProfile(NotebookDisplay, TabularResult):
    """The tables of a folder."""

    TABLE = "tables"

    folder: Path
    tables: tuple[FolderEntry, ...]


@checked
def profile_folder(
    folder: str | Path, progress: Progress = silent, **reading: Unpack[ReadingKeywords]
) -> FolderProfile:
    """Profile each table, the smallest first. Steps carry the list so far."""
    folder = Path(folder)
    split_reading(reading)  # A wrong option is the caller's fault, and not each table's.
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith(".") and is_table(path))
        entries = {path: FolderEntry(path, path.stat().st_size) for path in paths if path.is_file()}
    except OSError as error:
        raise ReadError(f"Cannot list {folder}: {error.strerror}. Check its name and permissions.") from error
    for done, entry in enumerate(sorted(entries.values(), key=lambda entry: entry.bytes)):
        so_far = FolderProfile(folder, tuple(entries.values()))
        step = ProgressStep(f"Profiling {entry.path.name}", done, len(entries), "tables", so_far)
        entries[entry.path] = _profiled(entry, progress, step, reading)
    return FolderProfile(folder, tuple(entries.values()))


def _profiled(
    entry: FolderEntry, progress: Progress, step: ProgressStep, reading: ReadingKeywords
) -> FolderEntry:
    progress(step)
    from tabscout.workflows.exploring.profile import (
        profile,  # After the first list is out, since it loads polars.
    )

    try:
        result = profile(Dataset(entry.path, **reading), lambda inner: progress(step))
    except TabscoutError as error:
        return replace(entry, problem=str(error))
    return replace(
        entry,
        rows=result.about.rows,
        columns=len(result.columns),
        target=result.about.target,
        classes=result.about.classes,
        task=result.about.task,
        severities=dict(Counter(finding.severity for finding in result.findings)),
        findings=result.findings,
    )
