"""Compute meta-features for a dataset, on a bounded sample of it."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from tabscout.core.progress import Progress
from tabscout.metafeatures.feature import MetaFeature, MetaFeatureInputs
from tabscout.metafeatures.registry import compute
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task import DatasetTask
from tabscout.workflows.runtime import Runtime

SAMPLE_ROWS = 15_000


def sample_task(runtime: Runtime, dataset: Dataset, scoring: Scoring, progress: Progress) -> DatasetTask:
    """The bounded sample that meta-features are computed on, where the profile has no exact figure."""
    return runtime.task(dataset, replace(scoring, sample=min(scoring.sample, SAMPLE_ROWS)), progress)


def describe(
    runtime: Runtime,
    dataset: Dataset,
    task: DatasetTask,
    features: Iterable[MetaFeature],
    progress: Progress,
    skipped: Collection[str] = (),
    timeout: float | None = None,
) -> dict[str, float | str]:
    """Each feature's value, or the reason why it has none. The `skipped` models get no landmarker."""
    inputs = MetaFeatureInputs(
        task.columns,
        dataset.class_counts(progress),
        task.data,
        task.split,
        seed=task.scoring.seed,
        runner=runtime.runner,
        progress=progress,
        landmarks=runtime.landmarks,
        skipped=skipped,
        timeout=timeout,
    )
    return compute(features, inputs)
