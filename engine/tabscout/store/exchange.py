"""A base as text, for export, import and the bundled base: JSON lines, with a few lines for each dataset."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from tabscout.core.atomic import atomic_write
from tabscout.core.errors import LimitError, ReadError
from tabscout.core.plain_data import as_text
from tabscout.models.measurement import ConfigurationTrial, Measurement
from tabscout.store.entry import RUN_FIELDS, DatasetEntry, FeatureValue, measurement_of, run_of
from tabscout.tasks.metrics import METRICS, TASKS, metrics_of

FORMAT = "tabscout-base"
VERSION = 2
LARGEST_FILE = 256 * 2**20
TEXT_FIELDS = ("name", "fingerprint", "family", "outline", "source", "protocol")
RUN_RANGES = ((1, 1e15), (0, 1), (0, 1000), (0, 1e9), (0, 1e9))
# In version 1, each run went on with these metrics' scores.
VERSION_1_METRICS = ("balanced_accuracy", "accuracy", "f1_macro", "roc_auc")


def write_entries(entries: Iterable[DatasetEntry], path: Path, inputs: Iterable[Path] = ()) -> None:
    with atomic_write(path, inputs) as draft, draft.open("w", encoding="utf-8") as file:
        for line in _lines(entries):
            file.write(json.dumps(line, separators=(",", ":")) + "\n")


def _lines(entries: Iterable[DatasetEntry]) -> Iterator[dict[str, Any]]:
    yield {"format": FORMAT, "version": VERSION, "run": RUN_FIELDS}
    for entry in entries:
        yield {name: getattr(entry, name) for name in (*TEXT_FIELDS, "task", "best_model")}
        by_version = sorted(entry.values.items(), key=lambda item: (item[1].version, item[0]))
        for version, values in groupby(by_version, key=lambda item: item[1].version):
            yield {"version": version, "meta_features": {name: value.value for name, value in values}}
        in_order = sorted(entry.measurements, key=lambda m: (m.model, m.complete, m.repeat, m.rows))
        for _, measurements in groupby(in_order, key=lambda m: (m.model, m.version, set(m.scores))):
            yield _runs_line(list(measurements))
        if entry.trials:
            yield {"trials": dict(sorted(entry.trials.items()))}


def _runs_line(measurements: Sequence[Measurement]) -> dict[str, Any]:
    """Runs of one model that have the same metrics. Each metric has a score for each run."""
    first = measurements[0]
    return {
        "model": first.model,
        "version": first.version,
        "runs": [run_of(m) for m in measurements],
        "scores": {metric: [m.scores[metric] for m in measurements] for metric in first.scores},
    }


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(64).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{")


def read_entries(path: Path) -> list[DatasetEntry]:
    """Nothing in the file is run or imported, and one bad line refuses all of it."""
    if path.stat().st_size > LARGEST_FILE:
        raise LimitError(f"{path} is over {LARGEST_FILE >> 20} MB, the limit for a base. Export it in parts.")
    datasets: list[tuple[DatasetEntry, dict[str, FeatureValue], list[Measurement]]] = []
    version = VERSION
    lines = [(number, line) for number, line in enumerate(path.read_bytes().splitlines(), 1) if line.strip()]
    for index, (number, line) in enumerate(lines):
        try:
            record = json.loads(line)
            if index == 0:
                version = _version(record, path)
            elif "fingerprint" in record:
                datasets.append((_bare_entry(record), {}, []))
            elif "meta_features" in record:
                datasets[-1][1].update(_values(record))
            elif "trials" in record:
                entry, values, runs = datasets.pop()
                datasets.append((replace(entry, trials=_trials(record["trials"])), values, runs))
            else:
                entry, _, runs = datasets[-1]
                runs += _measurements(_from_version_1(record) if version < 2 else record, entry.task)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ReadError(
                f"{path}, line {number}: not as `tabscout base export` writes it ({cause}). Export it again."
            ) from error
    return [replace(entry, values=values, measurements=tuple(runs)) for entry, values, runs in datasets]


def _version(record: Any, path: Path) -> int:
    if record["format"] != FORMAT:
        raise ValueError("it is another format")
    if record["version"] > VERSION:
        raise ReadError(f"{path} was exported by a newer tabscout. Upgrade tabscout to import it.")
    return int(record["version"])


def _from_version_1(record: Any) -> Any:
    columns, split = list(zip(*record["runs"], strict=True)), len(RUN_FIELDS)
    scores = dict(zip(VERSION_1_METRICS, columns[split:], strict=True))
    return record | {"runs": [run[:split] for run in record["runs"]], "scores": scores}


def _bare_entry(record: Any) -> DatasetEntry:
    best = None if record["best_model"] is None else as_text(record["best_model"])
    texts: dict[str, Any] = {name: as_text(record[name]) for name in TEXT_FIELDS}
    task = record.get("task", "classification")  # Version 1 knew no other.
    if task not in TASKS:
        raise ValueError(f"{task!r:.40} is no task")
    return DatasetEntry(**texts, task=task, best_model=best)


def _values(record: Any) -> dict[str, FeatureValue]:
    version, features = as_text(record["version"]), record["meta_features"]
    as_text("".join(features))
    _check_range([value for value in features.values() if value is not None], -math.inf, math.inf)
    return {name: FeatureValue(version, value and float(value)) for name, value in features.items()}


def _trials(record: Any) -> dict[str, ConfigurationTrial]:
    trials = {as_text(name): ConfigurationTrial(as_text(own[0]), *own[1:]) for name, own in record.items()}
    _check_range([number for trial in trials.values() for number in trial[1:]], 0, 1e9)
    return trials


def _measurements(record: Any, task: str) -> list[Measurement]:
    model, version, runs = as_text(record["model"]), as_text(record["version"]), record["runs"]
    for column, limits in zip(zip(*runs, strict=True), RUN_RANGES, strict=True):
        _check_range(column, *limits)
    scores = _checked_scores(record["scores"], task)
    return [
        measurement_of(model, version, run, dict(zip(scores, of_run, strict=True)))
        for run, *of_run in zip(runs, *scores.values(), strict=True)
    ]


def _checked_scores(scores: Any, task: str) -> dict[str, list[float]]:
    """The scores of metrics that only a later tabscout knows are kept as they are."""
    for metric in metrics_of(task):
        if metric.stored not in scores:
            raise KeyError(metric.stored)
    for name, column in scores.items():
        _check_range(column, *(METRICS[name].bounds if name in METRICS else (-math.inf, math.inf)))
    return {as_text(name): list(map(float, column)) for name, column in scores.items()}


def _check_range(values: Sequence[Any], least: float, most: float) -> None:
    if values and not (math.isfinite(sum(values)) and least <= min(values) and max(values) <= most):
        raise ValueError(f"a number of {values!r:.40} is out of range")
