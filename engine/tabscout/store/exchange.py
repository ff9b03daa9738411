"""A base as text, for export, import and the bundled base: JSON lines, with a few lines for each dataset."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from tabscout.core.atomic import atomic_write
from tabscout.core.errors import LimitError, ReadError
from tabscout.core.plain import as_text
from tabscout.store.entry import METRICS, RUN_FIELDS, Entry, Value, measurement_of, run_of

FORMAT = "tabscout-base"
VERSION = 1
LARGEST_FILE = 256 * 2**20
TEXT_FIELDS = ("name", "fingerprint", "family", "outline", "source", "protocol")
RUN_LEAST = (1, *[0] * (len(RUN_FIELDS) - 1))
RUN_MOST = (1e15, 1, 1000, 1e9, 1e9, *[1] * len(METRICS))


def write_entries(entries: Iterable[Entry], path: Path, inputs: Iterable[Path] = ()) -> None:
    with atomic_write(path, inputs) as draft, draft.open("w", encoding="utf-8") as file:
        for line in _lines(entries):
            file.write(json.dumps(line, separators=(",", ":")) + "\n")


def _lines(entries: Iterable[Entry]) -> Iterator[dict[str, Any]]:
    yield {"format": FORMAT, "version": VERSION, "run": RUN_FIELDS}
    for entry in entries:
        yield {**{name: getattr(entry, name) for name in TEXT_FIELDS}, "best_model": entry.best_model}
        by_version = sorted(entry.values.items(), key=lambda item: (item[1].version, item[0]))
        for version, values in groupby(by_version, key=lambda item: item[1].version):
            yield {"version": version, "meta_features": {name: value.value for name, value in values}}
        in_order = sorted(entry.measurements, key=lambda m: (m.model, m.complete, m.repeat, m.rows))
        for (model, version), measurements in groupby(in_order, key=lambda m: (m.model, m.version)):
            yield {"model": model, "version": version, "runs": [run_of(m) for m in measurements]}


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(64).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{")


def read_entries(path: Path) -> list[Entry]:
    """Nothing in the file is run or imported, and one bad line refuses all of it."""
    if path.stat().st_size > LARGEST_FILE:
        raise LimitError(f"{path} is over {LARGEST_FILE >> 20} MB, the limit for a base. Export it in parts.")
    entries: list[Entry] = []
    lines = [(number, line) for number, line in enumerate(path.read_bytes().splitlines(), 1) if line.strip()]
    for index, (number, line) in enumerate(lines):
        try:
            record = json.loads(line)
            if index == 0:
                _check_header(record, path)
            elif "fingerprint" in record:
                best = None if record["best_model"] is None else as_text(record["best_model"])
                texts: dict[str, Any] = {name: as_text(record[name]) for name in TEXT_FIELDS}
                entries.append(Entry(**texts, best_model=best))
            else:
                entries[-1] = _extended(entries[-1], record)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ReadError(
                f"{path}, line {number}: not as `tabscout base export` writes it ({cause}). Export it again."
            ) from error
    return entries


def _check_header(record: Any, path: Path) -> None:
    if record["format"] != FORMAT:
        raise ValueError("it is another format")
    if record["version"] > VERSION:
        raise ReadError(f"{path} was exported by a newer tabscout. Upgrade tabscout to import it.")


def _extended(entry: Entry, record: Any) -> Entry:
    version = as_text(record["version"])
    if "meta_features" in record:
        values = {
            as_text(name): Value(version, None if value is None else _number(value, -math.inf, math.inf))
            for name, value in record["meta_features"].items()
        }
        return replace(entry, values={**entry.values, **values})
    runs = [
        [_number(*checked) for checked in zip(run, RUN_LEAST, RUN_MOST, strict=True)]
        for run in record["runs"]
    ]
    measurements = [measurement_of(as_text(record["model"]), version, run) for run in runs]
    return replace(entry, measurements=(*entry.measurements, *measurements))


def _number(value: Any, least: float, most: float) -> float:
    if not (math.isfinite(value) and least <= value <= most):
        raise ValueError(f"{value!r:.40} is out of range")
    return float(value)
