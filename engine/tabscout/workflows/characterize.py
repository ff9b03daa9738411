"""Compute a dataset's meta-features."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from tabscout.core.progress import Progress, silent
from tabscout.evaluation.scoring import Scoring, ScoringOptions
from tabscout.metafeatures.feature import Context, MetaFeature
from tabscout.metafeatures.registry import compute
from tabscout.workflows.about import About
from tabscout.workflows.dataset import Dataset, Source, as_dataset
from tabscout.workflows.shelf import Shelf
from tabscout.workflows.task import Task, make_task

SAMPLE_ROWS = 6000


@dataclass(frozen=True)
class Characterization:
    """A meta-feature that cannot be computed is None, and has an entry in `reasons`."""

    about: About
    meta_features: Mapping[str, float | None]
    reasons: Mapping[str, str]


def characterize(
    source: Source,
    features: Sequence[str] | None = None,
    *,
    progress: Progress = silent,
    **options: Unpack[ScoringOptions],
) -> Characterization:
    """Compute the named meta-features and families, or all that are switched on."""
    dataset, scoring = as_dataset(source), Scoring(**options)
    picked = Shelf.load().pick_features(features, scoring.metric)
    task = sample_task(dataset, scoring, progress)
    values = describe(dataset, task, picked, progress)
    return Characterization(
        task.about,
        {name: None if isinstance(value, str) else value for name, value in values.items()},
        {name: value for name, value in values.items() if isinstance(value, str)},
    )


def sample_task(dataset: Dataset, scoring: Scoring, progress: Progress) -> Task:
    """The bounded sample that meta-features are computed on, where the profile has no exact figure."""
    return make_task(dataset, replace(scoring, sample=min(scoring.sample, SAMPLE_ROWS)), progress)


def describe(
    dataset: Dataset, task: Task, features: Iterable[MetaFeature], progress: Progress
) -> dict[str, float | str]:
    """Each feature's value, or the reason why it has none."""
    features, scoring = list(features), task.scoring
    one_metric = all(feature.metric in (None, scoring.metric) for feature in features)
    metric = scoring.metric if one_metric else None
    counts = dataset.class_counts(progress)
    table = Context(
        task.columns, counts, task.examples, task.split, metric, scoring.seed, scoring.jobs, progress
    )
    return compute(features, table)
