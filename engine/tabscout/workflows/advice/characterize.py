"""Compute a dataset's meta-features, and place them among those of the knowledge base."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Unpack

import numpy as np

from tabscout.core.arguments import checked
from tabscout.core.display import NotebookDisplay
from tabscout.core.progress import Progress, silent
from tabscout.core.tabular import records_frame
from tabscout.metafeatures.highlights import Highlight, highlights
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.dataset import Source, as_dataset
from tabscout.workflows.data.dataset_summary import DatasetSummary, TableResult
from tabscout.workflows.keywords import Keywords
from tabscout.workflows.runtime import Runtime, using

if TYPE_CHECKING:
    import polars as pl

STORED_PRECISION = 1e-5  # The base rounds its values, so those this close are equal.


@dataclass(frozen=True)
class Percentile:
    """A value among those of the base's `datasets` that have one, computed in the same way.

    `percentile` in 100 of them are lower, equal ones counting half. The middle 80% run from `low` to `high`.
    """

    percentile: float
    datasets: int
    low: float
    median: float
    high: float


@dataclass(frozen=True)
class MetaFeatureDetail:
    """What a meta-feature is. Unless it is `exact`, it comes from a sample of a large table."""

    family: str
    description: str
    exact: bool
    on: bool
    standing: Percentile | None


@dataclass(frozen=True)
class Characterization(NotebookDisplay, TableResult):
    """A table's meta-features. One that cannot be computed is None, with an entry in `reasons`.

    Unless some were asked for by name, `details` also lists those that are switched off, and `highlights` are
    the dozen that say most about the table.
    """

    about: DatasetSummary
    metric: str
    meta_features: Mapping[str, float | None]
    reasons: Mapping[str, str]
    details: Mapping[str, MetaFeatureDetail]
    highlights: tuple[Highlight, ...] = ()

    def to_frame(self) -> "pl.DataFrame":
        """A row for each meta-feature that was asked for."""
        import polars as pl

        names = list(self.meta_features)
        details = [self.details[name] for name in names]
        return pl.DataFrame(
            [
                pl.Series("name", names, pl.String),
                pl.Series("value", self.meta_features.values(), pl.Float64, strict=False),
                pl.Series("percentile", [d.standing and d.standing.percentile for d in details], pl.Float64),
                pl.Series("reason", map(self.reasons.get, names), pl.String),
                *records_frame(details, MetaFeatureDetail),
            ]
        )


@checked
def characterize(
    source: Source,
    features: Sequence[str] | None = None,
    *,
    runtime: Runtime | None = None,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> Characterization:
    """Compute the named meta-features and families, or all that are switched on."""
    dataset, scoring = as_dataset(source, options), Scoring.of(options)
    features = [features] if isinstance(features, str) else features
    with using(runtime, scoring.jobs) as runtime:
        # scikit-learn loads here and for the workers at the same time.
        from tabscout.metafeatures.registry import compute
        from tabscout.workflows.advice.describing import meta_feature_inputs, sample_task
        from tabscout.workflows.advice.knowledge import feature_value

        registry, scoring = runtime.registry(), dataset.resolved(scoring, progress)
        picked = registry.pick_features(features, scoring.metric)
        task = sample_task(runtime, dataset, scoring, progress)
        values = compute(picked, meta_feature_inputs(runtime, dataset, task, progress))
    listed = picked if features else replace(registry, features_off=set()).pick_features(None, scoring.metric)
    numbers = {name: None if isinstance(value, str) else value for name, value in values.items()}
    known = registry.base.spreads(numbers, task.data.target.task)
    if formulas := [f for f in picked if f.name in registry.formulas]:
        parts = registry.stored_names(f.name for f in formulas)
        entries = registry.base.entries(parts, curves=False, metrics=(), task=task.data.target.task)
        known |= {
            (f.name, f.version): [feature_value(registry, e, f.name) for e in entries] for f in formulas
        }
    details = {
        f.name: MetaFeatureDetail(
            f.family,
            f.description,
            f.exact,
            f.name not in registry.features_off,
            _standing(numbers.get(f.name), known.get((f.name, f.version), [])),
        )
        for f in listed
    }
    reasons = {name: value for name, value in values.items() if isinstance(value, str)}
    percentiles = {name: detail.standing.percentile for name, detail in details.items() if detail.standing}
    dozen = () if features else highlights(numbers, percentiles, scoring.metric)
    return Characterization(task.about, scoring.metric, numbers, reasons, details, dozen)


def _standing(value: float | None, known: Sequence[float]) -> Percentile | None:
    others = np.array(known)[~np.isnan(known)]
    if value is None or not len(others):
        return None
    lower = np.where(np.isclose(others, value, rtol=STORED_PRECISION, atol=0), 0.5, others < value)
    return Percentile(100 * float(lower.mean()), len(others), *np.quantile(others, (0.1, 0.5, 0.9)).tolist())
