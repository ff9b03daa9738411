"""A base given as a table, as the thesis prints its own: a name, meta-features and the best model."""

import hashlib
from math import isclose
from pathlib import Path

import polars as pl

from tabscout.core.errors import ReadError, TabscoutError, unknown
from tabscout.core.message import Message
from tabscout.models.model import Model
from tabscout.store.entry import DatasetEntry, FeatureValue
from tabscout.tasks.metrics import TASKS
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.small_tables import key, read_records

LABELS = ("dataset", "best_model", "family", "source", "task")
IDENTIFYING_FEATURES = ("n_rows", "n_classes", "class_entropy")


def entries_of_table(path: Path, registry: Registry) -> list[DatasetEntry]:
    records = read_records(path, needed=LABELS[:2])
    dataset = Dataset(path, saved=False)
    columns = {key(c.name): c for c in dataset.profile().columns if key(c.name) not in LABELS}
    for name, column in columns.items():
        if name not in registry.features:
            raise ReadError(f"{path}: {unknown('meta-feature', name, registry.features)}")
        if column.unreadable or column.infinite or (column.present and column.kind != "numeric"):
            raise ReadError(
                f"{path}: the column {name!r} holds cells that are not numbers. Correct or empty them."
            )
    if not columns:
        raise ReadError(f"{path} has no meta-feature. Add columns such as n_rows and n_classes.")
    numbers = pl.concat(dataset.table().batches({column.name: column.parsing for column in columns.values()}))
    known, entries = registry.base.entries(IDENTIFYING_FEATURES, curves=False, metrics=()), []
    models = {key(name): name for name in registry.models}
    for number, (record, row) in enumerate(zip(records, numbers.iter_rows(), strict=True), 1):
        try:
            best = registry.model(models.get(key(record["best_model"]), record["best_model"]))
            task = _task(record.get("task"), best)
            registry.pick_models([best.name], task)
        except TabscoutError as error:
            raise ReadError(Message("{}, row {}: {}", path, number, error)) from error
        values = {
            name: FeatureValue(registry.features[name].version, value)
            for name, value in zip(columns, row, strict=True)
        }
        name = record["dataset"] or f"row {number}"
        fingerprint = hashlib.sha256(repr((name, sorted(values.items()))).encode()).hexdigest()[:16]
        twin = next((entry.family for entry in known if _same_data(entry, values)), None)
        family, source = record.get("family") or twin or name, record.get("source") or path.name
        entries.append(
            DatasetEntry(
                name, fingerprint, family, source=source, best_model=best.name, task=task, values=values
            )
        )
    return entries


def _task(given: str | None, best: Model) -> str:
    """Where none is given, it is the first that the best model suits."""
    if given and given not in TASKS:
        raise unknown("task", given, TASKS)
    return given or next(task for task in TASKS if task in best.tasks)


def _same_data(entry: DatasetEntry, values: dict[str, FeatureValue]) -> bool:
    """A printed table has no fingerprints, but size and class entropy to three decimals are nearly one."""
    pairs = [
        (entry.values.get(name, (0, None))[1], values.get(name, (0, None))[1])
        for name in IDENTIFYING_FEATURES
    ]
    return all(a is not None and b is not None and isclose(a, b, abs_tol=6e-4) for a, b in pairs)
