"""Recognise data that the base already knows, whatever its names and the order of its rows and columns."""

import hashlib
from typing import NamedTuple

import numpy as np

from tabscout.core.progress import Progress
from tabscout.profiling.column import ColumnProfile
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task import DatasetTask

FEW_VALUES = 50
MAX_TIED_ROWS = 6000


class DatasetIdentity(NamedTuple):
    """The `outline` follows from each column alone. The `fingerprint` adds kinds and ties to the target."""

    fingerprint: str
    outline: str


def identify(dataset: Dataset, task: DatasetTask, progress: Progress) -> DatasetIdentity:
    target = dataset.target(progress)
    sizes = sorted(dataset.class_counts(progress).values()) if task.data.classes else round(target.rows)
    outline = sizes, sorted(_outline(column) for column in task.columns)
    kinds = sorted(column.kind for column in task.columns)
    whole = len(task.data) == round(target.rows) <= MAX_TIED_ROWS
    # A sample depends on the order of the rows, but columns that long tell tables apart on their own.
    parts: list[object] = [outline, kinds, _ties(task) if whole else None]
    if not task.data.classes:
        parts.append(_outline(dataset.roles(progress).target))
    return DatasetIdentity(_digest(*parts), _digest(outline))


def _outline(column: ColumnProfile) -> str:
    if column.counts_exact and 0 < len(column.counts) <= FEW_VALUES:
        return f"{column.missing} {sorted(column.counts.values())}"
    return f"{column.missing} {column.minimum} {column.maximum} {column.variance or 0:.5g}"


def _ties(task: DatasetTask) -> list[int]:
    """For each feature, a sum over the pairs of value and class that no renaming or reordering changes."""
    data, ties = task.data, []
    for values in data.X.T:
        levels = np.unique(values, return_inverse=True)[1]
        pairs = np.unique(levels * data.class_target.width + data.strata, return_counts=True)[1]
        ties.append(int(pairs @ pairs))
    return sorted(ties)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
