"""Rules that were edited but never written, kept for their table when the app is ended by a signal."""

import hashlib
import os
from pathlib import Path

from tabscout.core.places import data_folder
from tabscout.rules.base import RuleBase
from tabscout.rules.exporting import write_rules
from tabscout.rules.parser import read_rules
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.memory import printable_path


def keep_draft(dataset: Dataset, base: RuleBase) -> None:
    path = _draft_path(dataset)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # Rules quote the user's cells.
    write_rules(base, path)


def read_draft(dataset: Dataset) -> RuleBase | None:
    path = _draft_path(dataset)
    return read_rules(path) if os.path.isfile(path) else None  # noqa: PTH113  (pathlib's can raise)


def drop_draft(dataset: Dataset) -> None:
    _draft_path(dataset).unlink(missing_ok=True)


def _draft_path(dataset: Dataset) -> Path:
    table = "\n".join(map(printable_path, dataset.paths))
    return data_folder() / "drafts" / f"{hashlib.sha256(table.encode()).hexdigest()[:16]}.rules"
