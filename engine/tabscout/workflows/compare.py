"""Measure the models on a dataset."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Unpack

from tabscout.core.errors import Stopped
from tabscout.core.jobs import Workers
from tabscout.core.progress import Progress, Step, silent
from tabscout.evaluation.outcome import Outcome, majority_score
from tabscout.evaluation.scoring import Scoring, ScoringOptions
from tabscout.models.measurement import Measurement
from tabscout.models.measuring import PRELOAD, Trial, run_trials
from tabscout.workflows.about import About
from tabscout.workflows.dataset import Source, as_dataset
from tabscout.workflows.shelf import Shelf
from tabscout.workflows.task import Task, make_task


@dataclass(frozen=True)
class ModelResult:
    """`rows` are those of one fit, and `seconds` the CPU time of all fits. A failed model has no score."""

    model: str
    score: float | None = None
    standard_error: float | None = None
    rows: int = 0
    seconds: float = 0.0
    failure: str | None = None


@dataclass(frozen=True)
class Comparison:
    """Results, best first. `baseline` is the score of always answering the commonest class."""

    about: About
    metric: str
    best: str | None
    baseline: float
    results: tuple[ModelResult, ...]
    unfinished: tuple[str, ...]
    measurements: tuple[Measurement, ...] = field(repr=False)
    task: Task = field(repr=False, compare=False)


def compare(
    source: Source,
    *,
    models: Sequence[str] | None = None,
    progress: Progress = silent,
    **options: Unpack[ScoringOptions],
) -> Comparison:
    """Cross-validate the named models, or all. Stopping leaves the results so far, as `Step.partial` does."""
    scoring, picked = Scoring(**options), Shelf.load().pick_models(models)
    with Workers(scoring.jobs, PRELOAD) as workers:
        task = make_task(as_dataset(source), scoring, progress)
        trials = [Trial(model, task.splits, scoring.seed) for model in picked]
        finished: dict[Trial, tuple[ModelResult, Measurement | None]] = {}
        comparison = _comparison(task, trials, finished)

        def tick(done: int, total: int) -> None:
            progress(Step("Measuring", done, total, "fits", comparison))

        with suppress(Stopped, KeyboardInterrupt):
            for trial, outcome in run_trials(trials, workers, tick):
                finished[trial] = _result(trial, outcome, scoring.metric)
                comparison = _comparison(task, trials, finished)
    return comparison


def _result(trial: Trial, outcome: Outcome | str, metric: str) -> tuple[ModelResult, Measurement | None]:
    if isinstance(outcome, str):
        return ModelResult(trial.model.name, failure=outcome), None
    seconds = (outcome.fit_seconds + outcome.predict_seconds) * len(trial.splits)
    rows = min(outcome.train_rows, trial.model.most_rows or outcome.train_rows)
    result = ModelResult(
        trial.model.name, outcome.score(metric), outcome.standard_error(metric), rows, seconds
    )
    return result, trial.measurement(outcome)


def _comparison(
    task: Task, trials: Sequence[Trial], finished: Mapping[Trial, tuple[ModelResult, Measurement | None]]
) -> Comparison:
    done = [finished[trial] for trial in trials if trial in finished]
    results = sorted((result for result, _ in done), key=lambda r: 1 if r.score is None else -r.score)
    metric = task.scoring.metric
    return Comparison(
        task.about,
        metric,
        results[0].model if results and results[0].score is not None else None,
        majority_score(sum(split.test.class_counts for split in task.splits), metric),
        tuple(results),
        tuple(trial.model.name for trial in trials if trial not in finished),
        tuple(measurement for _, measurement in done if measurement),
        task,
    )
