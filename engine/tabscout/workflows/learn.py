"""Teach the base many datasets: it goes on past a bad file, and resumes where it was stopped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from tabscout.core.errors import Stopped, StoreError, TabscoutError
from tabscout.core.jobs import Workers
from tabscout.core.progress import Progress, Step, silent
from tabscout.evaluation.scoring import Scoring, ScoringOptions
from tabscout.models.measuring import PRELOAD
from tabscout.reading.sources import is_table
from tabscout.workflows.dataset import Dataset, Source
from tabscout.workflows.manifest import read_manifest
from tabscout.workflows.shelf import Shelf
from tabscout.workflows.task import make_task
from tabscout.workflows.teach import Lesson, Pupil, entry_name


@dataclass(frozen=True)
class Learning:
    lessons: tuple[Lesson, ...]
    stopped: bool = False


def learn(
    *sources: Source,
    best: str | None = None,
    manifest: str | Path | None = None,
    refresh: bool = False,
    models: Sequence[str] | None = None,
    repeats: int = 1,
    reading: dict[str, Any] | None = None,
    progress: Progress = silent,
    **options: Unpack[ScoringOptions],
) -> Learning:
    """Measure the models on each table and save it, or save it with a `best` model chosen by hand.

    A folder stands for the tables in it, which are opened with the `Dataset` arguments in `reading`. With a
    manifest, the sources only narrow its list. More `repeats` measure again on other folds.
    """
    scoring, shelf = Scoring(**options), Shelf.load()
    picked = shelf.pick_models([best] if best else models)
    queue = list(_queue(sources, manifest, reading or {}))
    if not queue and not refresh:
        raise TabscoutError("There is no table to learn from. Give files, a folder of them, or a manifest.")
    lessons: list[Lesson] = []

    def report(step: Step) -> None:
        progress(
            Step("Learning", len(lessons), len(queue), "tables", tuple(lessons)) if len(queue) > 1 else step
        )

    with Workers(scoring.jobs, PRELOAD) as workers:
        for dataset, labels in queue:
            try:
                pupil = Pupil(shelf, dataset, scoring, report, **labels)
                if best is None:
                    pupil.measure(make_task(dataset, scoring, report), picked, workers, repeats)
                lessons.append(pupil.save(best))
            except (Stopped, KeyboardInterrupt):
                return Learning(tuple(lessons), stopped=True)
            except TabscoutError as error:
                if isinstance(error, StoreError) or len(queue) == 1:
                    raise
                lessons.append(Lesson(labels.get("name", entry_name(dataset)), "failed", error=str(error)))
    return Learning(tuple(lessons))


def _queue(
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
