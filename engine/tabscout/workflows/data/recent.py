"""The files that were opened lately."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tabscout.store.saved_work import mark_opened, opened_paths
from tabscout.workflows.data.saved_state import printable_path


@dataclass(frozen=True)
class RecentFile:
    path: Path
    opened: float  # Seconds since 1970.


def recent_files(limit: int = 20) -> list[RecentFile]:
    """Those that still exist, the latest first."""
    files = (RecentFile(Path(path), opened) for path, opened in opened_paths())
    return list(islice((file for file in files if file.path.is_file()), limit))


def add_recent(path: Path) -> None:
    mark_opened(printable_path(path))
