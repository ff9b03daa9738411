"""A manifest lists tables to learn, with each one's class, family and nominal columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabscout.core.errors import ReadError
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.small_tables import read_records


def read_manifest(path: Path, reading: dict[str, Any]) -> Iterator[tuple[Dataset, dict[str, str]]]:
    """Each listed table, with the name, family and source of its entry. Paths start at the manifest."""
    for number, row in enumerate(read_records(path, needed=["file"]), 1):
        if not row["file"]:
            raise ReadError(f"{path}, row {number}: the file is not named. Name it, or remove the row.")
        options = dict(reading)
        if target := row.get("target"):
            options["target"] = target
        if task := row.get("task"):
            options["task"] = task
        if nominal := row.get("categorical"):
            options["kinds"] = dict.fromkeys(nominal.split("|"), "categorical") | reading.get("kinds", {})
        labels = {key: row[key] for key in ("name", "family") if row.get(key)}
        if source := "; ".join(row[key] for key in ("origin", "source") if row.get(key)):
            labels["source"] = source
        yield Dataset(path.parent / row["file"], **options), labels
