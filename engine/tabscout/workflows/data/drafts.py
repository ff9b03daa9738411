"""Where work that was never written waits for its table, after the app was ended by a signal."""

import hashlib
import os
from pathlib import Path

from tabscout.core.folders import data_folder
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.saved_state import printable_path


def new_draft(dataset: Dataset, ending: str) -> Path:
    path = _path(dataset, ending)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # Drafts quote the user's cells.
    return path


def found_draft(dataset: Dataset, ending: str) -> Path | None:
    path = _path(dataset, ending)
    return path if os.path.isfile(path) else None  # noqa: PTH113  (pathlib's can raise)


def _path(dataset: Dataset, ending: str) -> Path:
    table = "\n".join(map(printable_path, dataset.paths))
    return data_folder() / "drafts" / f"{hashlib.sha256(table.encode()).hexdigest()[:16]}{ending}"
