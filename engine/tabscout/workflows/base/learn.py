"""Teach the base many datasets: it goes on past a bad file, and resumes where it was stopped."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from tabscout.core.display import Displayed
from tabscout.core.errors import Stopped, StoreError, TabscoutError
from tabscout.core.executors import ClusterError, open_executor
from tabscout.core.progress import Progress, Step, silent
from tabscout.evaluation.scoring import Scoring, ScoringOptions
from tabscout.reading.sources import is_table
from tabscout.store.entry import Entry
from tabscout.workflows.base.manifest import read_manifest
from tabscout.workflows.base.refresh import reopen, stale_entries, stale_models
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.base.teach import EntryBuilder, Lesson
from tabscout.workflows.data.dataset import Dataset, Source
from tabscout.workflows.data.task_builder import make_task

MAX_REPEATS = 20


@dataclass(frozen=True)
class Learning(Displayed):
    lessons: tuple[Lesson, ...]
    stopped: bool = False


def learn(
    *sources: Source,
    best: str | None = None,
    manifest: str | Path | None = None,
    refresh: bool = False,
    models: Sequence[str] | None = None,
    repeats: int = 1,
    cluster: str | Executor | None = None,
    reading: dict[str, Any] | None = None,
    progress: Progress = silent,
    **options: Unpack[ScoringOptions],
) -> Learning:
    """Measure the models on each table and save it, or save it with a `best` model chosen by hand.

    A folder stands for the tables in it, which are opened with the `Dataset` arguments in `reading`. With a
    manifest, the sources only narrow its list. More `repeats` measure again on other folds. `refresh` also
    brings the user's stale entries up to date.
    """
    scoring, shelf = Scoring(**options), Registry.load()
    if not 1 <= repeats <= MAX_REPEATS:
        raise TabscoutError(f"repeats is {repeats}, but must be from 1 to {MAX_REPEATS}.")
    picked = shelf.pick_models([best] if best else models)
    lessons: list[Lesson] = []

    def report(step: Step) -> None:
        progress(
            Step("Learning", len(lessons), len(queue), "tables", tuple(lessons)) if len(queue) > 1 else step
        )

    def study(dataset: Dataset, labels: dict[str, str]) -> Lesson:
        pupil = EntryBuilder(shelf, dataset, scoring, report, **labels)
        if best is None:
            pupil.measure(make_task(dataset, scoring, report), picked, executor, repeats)
        return pupil.save(best)

    def revise(entry: Entry, provenance: dict[str, Any]) -> Lesson:
        dataset, as_then = reopen(provenance)
        pupil = EntryBuilder(shelf, dataset, as_then, report, name=entry.name, family=entry.family)
        if entry.measurements:
            due = stale_models(shelf, pupil.entry) if pupil.known else picked
            pupil.measure(make_task(dataset, as_then, report), due, executor)
        return pupil.save(entry.best_model if entry.best_model in shelf.models else None)

    queue = [
        (labels.get("name", dataset.stem), partial(study, dataset, labels))
        for dataset, labels in _tables(sources, manifest, reading or {})
    ]
    if refresh:
        queue += [
            (entry.name, partial(revise, entry, provenance)) for entry, provenance in stale_entries(shelf)
        ]
    elif not queue:
        raise TabscoutError("There is no table to learn from. Give files, a folder of them, or a manifest.")
    # A choice by hand needs no fits, so it is spared the start of processes.
    with open_executor(scoring.jobs, cluster) if best is None or refresh else Executor() as executor:
        for name, work in queue:
            try:
                lessons.append(work())
            except (Stopped, KeyboardInterrupt):
                return Learning(tuple(lessons), stopped=True)
            except TabscoutError as error:
                if isinstance(error, StoreError | ClusterError) or len(queue) == 1:
                    raise
                lessons.append(Lesson(name, "failed", error=str(error)))
    return Learning(tuple(lessons))


def _tables(
    sources: Sequence[Source], manifest: str | Path | None, reading: dict[str, Any]
) -> Iterator[tuple[Dataset, dict[str, str]]]:
    datasets: list[Dataset] = []
    for source in sources:
        if isinstance(source, str | Path) and Path(source).is_dir():
            files = sorted(path for path in Path(source).iterdir() if path.is_file() and is_table(path))
            datasets += [Dataset(path, **reading) for path in files]
        else:
            datasets.append(source if isinstance(source, Dataset) else Dataset(source, **reading))
    if manifest is None:
        yield from ((dataset, {}) for dataset in datasets)
        return
    wanted = {path.resolve() for dataset in datasets for path in dataset.paths}
    for dataset, labels in read_manifest(Path(manifest), reading):
        if not sources or dataset.paths[0].resolve() in wanted:
            yield dataset, labels
