"""Teach the base many datasets: it goes on past a bad file, and resumes where it was stopped."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Unpack

from tabscout.core.arguments import Bounds, checked
from tabscout.core.display import NotebookDisplay
from tabscout.core.errors import Stopped, StoreError, TabscoutError
from tabscout.core.options import subset
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.core.tabular import TabularResult
from tabscout.core.workers import WorkersError
from tabscout.reading.sources import is_folder_of_tables, tables_in
from tabscout.store.entry import DatasetEntry
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.base.manifest import read_manifest
from tabscout.workflows.base.refresh import reopen, stale_entries, stale_models
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.base.teach import EntryBuilder, TeachResult
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.data.reading_options import READING_OPTIONS
from tabscout.workflows.keywords import Keywords
from tabscout.workflows.runtime import Runtime, using

MAX_REPEATS = 20


@dataclass(frozen=True)
class LearnResult(NotebookDisplay, TabularResult):
    """What teaching each dataset did, and whether the run was `stopped`."""

    TABLE = "lessons"

    lessons: tuple[TeachResult, ...]
    stopped: bool = False


@checked
def learn(
    *sources: Source,
    best: str | None = None,
    manifest: str | Path | None = None,
    refresh: bool = False,
    models: Sequence[str] | None = None,
    repeats: Annotated[int, Bounds(1, MAX_REPEATS)] = 1,
    cluster: str | Executor | None = None,
    runtime: Runtime | None = None,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> LearnResult:
    """Measure the models on each table and save it, or save it with a `best` model chosen by hand.

    A folder stands for the tables in it. With a manifest, the sources only narrow its list.
    More `repeats` measure again on other folds. `refresh` also
    brings the user's stale entries up to date.
    """
    scoring = Scoring.of(options)
    registry = Registry.load()
    registry.pick_models([best] if best else models)
    lessons: list[TeachResult] = []

    def report(step: ProgressStep) -> None:
        progress(
            ProgressStep("Learning", len(lessons), len(queue), "tables", tuple(lessons))
            if len(queue) > 1
            else step
        )

    def study(dataset: Dataset, labels: dict[str, str], runtime: Runtime) -> TeachResult:
        builder = EntryBuilder(runtime, dataset, scoring, report, **labels)
        if best is None:
            task = runtime.task(dataset, scoring, report)
            picked = registry.pick_models(models, task.about.task)
            builder.measure(task, picked, repeats)
            builder.try_configurations(task, picked)
        return builder.save(best)

    def revise(entry: DatasetEntry, provenance: dict[str, Any], runtime: Runtime) -> TeachResult:
        dataset, as_then = reopen(provenance)
        builder = EntryBuilder(runtime, dataset, as_then, report, name=entry.name, family=entry.family)
        if entry.measurements:
            due = (
                stale_models(registry, builder.entry)
                if builder.known
                else registry.pick_models(models, entry.task)
            )
            task = runtime.task(dataset, as_then, report)
            builder.measure(task, due)
            builder.try_configurations(task, registry.pick_models(models, entry.task))
        return builder.save(entry.best_model if entry.best_model in registry.models else None)

    queue = [
        (labels.get("name", dataset.stem), partial(study, dataset, labels))
        for dataset, labels in _tables(sources, manifest, subset(options, READING_OPTIONS))
    ]
    if refresh:
        queue += [
            (entry.name, partial(revise, entry, provenance)) for entry, provenance in stale_entries(registry)
        ]
    elif not queue:
        raise TabscoutError("There is no table to learn from. Give files, a folder of them, or a manifest.")
    with using(runtime, scoring.jobs, cluster) as runtime:
        for name, work in queue:
            try:
                lessons.append(work(runtime))
            except (Stopped, KeyboardInterrupt):
                return LearnResult(tuple(lessons), stopped=True)
            except TabscoutError as error:
                if isinstance(error, StoreError | WorkersError) or len(queue) == 1:
                    raise
                lessons.append(TeachResult(name, "failed", error=str(error)))
    return LearnResult(tuple(lessons))


def _tables(
    sources: Sequence[Source], manifest: str | Path | None, reading: dict[str, Any]
) -> Iterator[tuple[Dataset, dict[str, str]]]:
    datasets: list[Dataset] = []
    for source in sources:
        if isinstance(source, str | Path) and is_folder_of_tables(source):
            datasets += [Dataset(path, **reading) for path in tables_in(Path(source))]
        else:
            datasets.append(as_dataset(source, reading))
    if manifest is None:
        yield from ((dataset, {}) for dataset in datasets)
        return
    wanted = {path.resolve() for dataset in datasets for path in dataset.paths}
    for dataset, labels in read_manifest(Path(manifest), reading):
        if not sources or dataset.paths[0].resolve() in wanted:
            yield dataset, labels
