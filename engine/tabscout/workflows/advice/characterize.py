"""Compute a dataset's meta-features, and place them among those of the knowledge base."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from tabscout.core.display import Displayed
from tabscout.core.progress import Progress, silent
from tabscout.evaluation.scoring import Scoring, ScoringOptions
from tabscout.metafeatures.feature import Context, MetaFeature
from tabscout.metafeatures.registry import compute
from tabscout.workflows.advice.knowledge import feature_value
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.about import About
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.data.task import Task
from tabscout.workflows.data.task_builder import make_task

SAMPLE_ROWS = 15_000
STORED_PRECISION = 1e-5  # The base rounds its values, so those this close are equal.


@dataclass(frozen=True)
class Standing:
    """A value among those of the base's `datasets` that have one, computed in the same way.

    `percentile` in 100 of them are lower, equal ones counting half. The middle 80% run from `low` to `high`.
    """

    percentile: float
    datasets: int
    low: float
    median: float
    high: float


@dataclass(frozen=True)
class Detail:
    """An `exact` meta-feature is that of the whole table. Others come from a sample of a large one."""

    family: str
    description: str
    exact: bool
    on: bool
    standing: Standing | None


@dataclass(frozen=True)
class Characterization(Displayed):
    """A meta-feature that cannot be computed is None, and has an entry in `reasons`.

    Unless some were asked for by name, `details` also lists those that are switched off.
    """

    about: About
    metric: str
    meta_features: Mapping[str, float | None]
    reasons: Mapping[str, str]
    details: Mapping[str, Detail]


def characterize(
    source: Source,
    features: Sequence[str] | None = None,
    *,
    progress: Progress = silent,
    **options: Unpack[ScoringOptions],
) -> Characterization:
    """Compute the named meta-features and families, or all that are switched on."""
    dataset, scoring, shelf = as_dataset(source), Scoring(**options), Registry.load()
    features = [features] if isinstance(features, str) else features
    picked = shelf.pick_features(features, scoring.metric)
    listed = picked if features else replace(shelf, features_off=set()).pick_features(None, scoring.metric)
    task = sample_task(dataset, scoring, progress)
    values = describe(dataset, task, picked, progress)
    numbers = {name: None if isinstance(value, str) else value for name, value in values.items()}
    known = shelf.base.spreads(numbers)
    if formulas := [f for f in picked if f.name in shelf.formulas]:
        entries = shelf.base.entries(shelf.stored_names(f.name for f in formulas), curves=False)
        known |= {(f.name, f.version): [feature_value(shelf, e, f.name) for e in entries] for f in formulas}
    details = {
        f.name: Detail(
            f.family,
            f.description,
            f.exact,
            f.name not in shelf.features_off,
            _standing(numbers.get(f.name), known.get((f.name, f.version), [])),
        )
        for f in listed
    }
    reasons = {name: value for name, value in values.items() if isinstance(value, str)}
    return Characterization(task.about, scoring.metric, numbers, reasons, details)


def sample_task(dataset: Dataset, scoring: Scoring, progress: Progress) -> Task:
    """The bounded sample that meta-features are computed on, where the profile has no exact figure."""
    return make_task(dataset, replace(scoring, sample=min(scoring.sample, SAMPLE_ROWS)), progress)


def describe(
    dataset: Dataset, task: Task, features: Iterable[MetaFeature], progress: Progress
) -> dict[str, float | str]:
    """Each feature's value, or the reason why it has none."""
    seed, jobs, counts = task.scoring.seed, task.scoring.jobs, dataset.class_counts(progress)
    table = Context(task.columns, counts, task.examples, task.split, seed, jobs, progress, dataset.stand_ins)
    return compute(features, table)


def _standing(value: float | None, known: Sequence[float]) -> Standing | None:
    others = np.array(known)[~np.isnan(known)]
    if value is None or not len(others):
        return None
    lower = np.where(np.isclose(others, value, rtol=STORED_PRECISION, atol=0), 0.5, others < value)
    return Standing(100 * float(lower.mean()), len(others), *np.quantile(others, (0.1, 0.5, 0.9)).tolist())
