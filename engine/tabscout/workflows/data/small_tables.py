"""Small tables that describe other things, read by the same reader as data."""

from collections.abc import Sequence
from pathlib import Path

from tabscout.core.errors import ReadError
from tabscout.reading.settings import Settings
from tabscout.reading.table import open_table


def key(name: str) -> str:
    """People write best_model as Best Model."""
    return "_".join(name.lower().split())


def read_records(path: Path, needed: Sequence[str]) -> list[dict[str, str]]:
    """The rows as trimmed text, under their columns' `key`."""
    table = open_table(path, Settings())
    names = [key(name) for name in table.names]
    if absent := [name for name in needed if name not in names]:
        raise ReadError(
            f"{path} has no column named {absent[0]!r}. It needs a header with: {', '.join(needed)}."
        )
    return [
        {name: (cell or "").strip() for name, cell in zip(names, row, strict=True)}
        for batch in table.text_batches()
        for row in batch.iter_rows()
    ]
