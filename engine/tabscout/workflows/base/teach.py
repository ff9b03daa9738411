"""Save one dataset to the knowledge base."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isnan
from typing import Literal, Unpack

from tabscout.core.arguments import checked
from tabscout.core.errors import TabscoutError
from tabscout.core.fit_call import FitFailure
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.metafeatures.registry import compute
from tabscout.models.measurement import Measurement
from tabscout.models.measuring import (
    CrossValidation,
    curve_points,
    measurement_of,
    run_cross_validations,
    trial_of,
    trial_splits,
)
from tabscout.models.model import Model
from tabscout.models.row_free import configurations
from tabscout.store.entry import DatasetEntry, FeatureValue
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.advice.describing import meta_feature_inputs, sample_task
from tabscout.workflows.advice.knowledge import feature_value, fresh_runs
from tabscout.workflows.base.identity import identify
from tabscout.workflows.base.refresh import remember_source, stale_features
from tabscout.workflows.comparing.compare import Comparison
from tabscout.workflows.data.dataset import Dataset, Source, as_dataset
from tabscout.workflows.data.dataset_summary import DatasetSummary, TableResult
from tabscout.workflows.data.task import DatasetTask
from tabscout.workflows.keywords import Keywords
from tabscout.workflows.runtime import Runtime, using

SIGNIFICANT_DIGITS = 6


@dataclass(frozen=True)
class TeachResult(TableResult):
    """What teaching a dataset did. `best` is the model chosen by hand, or else the best measured."""

    name: str
    change: Literal["added", "updated", "unchanged", "failed"]
    best: str | None = None
    by_hand: bool = False
    measured: tuple[str, ...] = ()
    failures: Mapping[str, str] = field(default_factory=dict)
    error: str | None = None
    about: DatasetSummary | None = None


@checked
def teach(
    source: Source,
    comparison: Comparison | None = None,
    *,
    best: str | None = None,
    runtime: Runtime | None = None,
    progress: Progress = silent,
    **options: Unpack[Keywords],
) -> TeachResult:
    """Save the dataset with a comparison's scores, or with a `best` model chosen by hand, or both."""
    if comparison is None and best is None:
        raise TabscoutError("There is nothing to teach yet. Measure the models, or choose the best by hand.")
    scoring = comparison.dataset_task.scoring if comparison else Scoring.of(options)
    with using(runtime, scoring.jobs) as runtime:
        builder = EntryBuilder(runtime, as_dataset(source, options), scoring, progress)
        if comparison is None:
            return builder.save(best)
        _add_scores(builder, comparison)
        return builder.save(best, comparison.best)


def _add_scores(builder: "EntryBuilder", comparison: Comparison) -> None:
    if not comparison.measurements:
        raise TabscoutError("No model has been measured yet. Let one finish, or choose the best by hand.")
    if (
        comparison.dataset_task.columns != builder.sample.columns
        or comparison.about.target != builder.sample.about.target
    ):
        raise TabscoutError("The table or its columns changed after it was measured. Compare it again.")
    task, registry = comparison.dataset_task, builder.registry
    builder.note(task, [m for m in comparison.measurements if m.model in registry.models])
    # A race may have left the leaders short of some folds, and only a complete score teaches.
    complete = {m.model for m in comparison.measurements if m.complete}
    leaders = [comparison.cache.models[r.model] for r in comparison.results if r.tied or r.model in complete]
    builder.measure(task, registry.pick_models([model.parent for model in leaders]))
    # The advice ranks models. Their variants are kept as trials, which `train` goes by.
    if varied := [model.parent for model in leaders if model.name not in registry.models]:
        builder.try_configurations(task, registry.pick_models(varied))


class EntryBuilder:
    """A dataset on its way into the base. Only what its entry lacks, or holds stale, is worked out."""

    def __init__(
        self, runtime: Runtime, dataset: Dataset, scoring: Scoring, progress: Progress, **labels: str
    ) -> None:
        """`labels` may give the entry's name, family and source."""
        if scoring.recipe is not None:
            raise TabscoutError(
                "The base holds scores of unprepared tables only. Teach it without the recipe."
            )
        self.runtime, self.dataset, self.progress = runtime, dataset, progress
        self.registry = runtime.registry()
        self.sample = sample_task(runtime, dataset, scoring, progress)
        fingerprint, outline = identify(dataset, self.sample, progress)
        relatives = self.registry.base.relatives(fingerprint, outline)
        self.known = next((e for e in relatives if (e.origin, e.fingerprint) == ("user", fingerprint)), None)
        family = relatives[0].family if relatives else fingerprint
        fresh = DatasetEntry(dataset.stem, fingerprint, family, outline, task=self.sample.data.target.task)
        self.entry = replace(self.known or fresh, **labels)  # type: ignore[arg-type]
        self.measured: dict[str, None] = {}
        self.failures: dict[str, str] = {}

    def note(self, task: DatasetTask, measurements: Sequence[Measurement]) -> None:
        self.entry = self.entry.updated(
            replace(self.entry, protocol=task.protocol, measurements=tuple(measurements))
        )
        self.measured |= dict.fromkeys(measurement.model for measurement in measurements)

    def measure(self, task: DatasetTask, models: Sequence[Model], repeats: int = 1) -> None:
        """Scores and learning curves. What is finished is saved even if the work is stopped."""
        self._characterize()

        def tick(done: int, total: int) -> None:
            self.progress(ProgressStep(f"Measuring {self.entry.name}", done, total, "fits"))

        try:
            lacking = self._lacking(task, models, repeats)
            for validation, result in run_cross_validations(lacking, self.runtime.runner, tick):
                model, complete, repeat = validation.model, validation.complete, validation.repeat
                if isinstance(result, FitFailure):
                    self.failures[model.name] = result.reason
                else:
                    self.note(task, [measurement_of(model, FoldPredictions.pooled(result), complete, repeat)])
        except BaseException:
            if self.measured:
                self._store()
            raise

    def try_configurations(self, task: DatasetTask, models: Sequence[Model]) -> None:
        """The trials from which `train` learns which of the models, and of their variants, go together."""
        held = {name: trial.version for name, trial in self.entry.trials.items()}
        offered = (model for model in configurations(models, task.data) if model.name not in self.failures)
        splits, seed = trial_splits(task.splits, task.scoring.seed), task.scoring.seed
        due = [
            CrossValidation(model, splits, seed, metric="accuracy")  # That spares coarse models a second fit.
            for model in offered
            if held.get(model.name) != model.version
        ]

        def tick(done: int, total: int) -> None:
            self.progress(ProgressStep(f"Trying configurations on {self.entry.name}", done, total, "fits"))

        try:
            for validation, result in run_cross_validations(due, self.runtime.runner, tick):
                if not isinstance(result, FitFailure):
                    trial = trial_of(validation.model, FoldPredictions.pooled(result))
                    self.entry = replace(
                        self.entry, trials={**self.entry.trials, validation.model.name: trial}
                    )
        except BaseException:
            self._store()
            raise

    def save(self, best: str | None = None, winner: str | None = None) -> TeachResult:
        """Stores the entry. `best` is chosen by hand. A tie in the scores goes to the race's `winner`."""
        if best is not None:
            (chosen,) = self.registry.pick_models([best], self.entry.task)
            self.entry = replace(self.entry, best_model=chosen.name)
        self._characterize()
        entry = self.entry
        metric = METRICS[entry.scored_by(self.sample.scoring.metric)]
        complete = [m for m in fresh_runs(self.registry, entry) if m.complete and not m.repeat]
        scores = {m.model: metric.merit(m.scores[metric.name]) for m in complete}
        if winner in scores and scores[winner] == max(scores.values()):
            scores = {winner: scores[winner]}
        if entry != self.known:
            self._store()
        return TeachResult(
            entry.name,
            "added" if self.known is None else "unchanged" if entry == self.known else "updated",
            entry.best_model or self.registry.best_of(scores),
            entry.best_model is not None,
            tuple(self.measured),
            self.failures,
            about=self.sample.about,
        )

    def _store(self) -> None:
        self.registry.base.teach([self.entry])
        remember_source(self.entry, self.dataset, self.sample.scoring)

    def _characterize(self) -> None:
        if not (stale := stale_features(self.registry, self.entry)):
            return
        inputs = meta_feature_inputs(self.runtime, self.dataset, self.sample, self.progress)
        held = {name: feature_value(self.registry, self.entry, name) for name in self.entry.values}
        inputs.known = {name: value for name, value in held.items() if not isnan(value)}
        values = compute(stale, inputs)
        fresh = {
            feature.name: FeatureValue(feature.version, _rounded(values[feature.name])) for feature in stale
        }
        self.entry = replace(self.entry, values={**self.entry.values, **fresh})

    def _lacking(self, task: DatasetTask, models: Sequence[Model], repeats: int) -> list[CrossValidation]:
        held = self.entry.measurements if self.entry.protocol == task.protocol else ()
        have = {(m.model, m.version, m.complete, m.repeat if m.complete else m.rows) for m in held}
        lacking: list[CrossValidation] = []
        for repeat in range(repeats):
            seed = task.scoring.seed + repeat
            if due := [model for model in models if (model.name, model.version, True, repeat) not in have]:
                splits = task.split(task.scoring.folds, seed)
                lacking += [CrossValidation(model, splits, seed, repeat=repeat) for model in reversed(due)]
        return lacking + [
            point
            for model in reversed(models)
            for point in curve_points(model, task.splits, task.scoring.seed)
            if (model.name, model.version, False, len(point.splits[0].train)) not in have
        ]


def _rounded(value: float | str) -> float | None:
    if isinstance(value, str):
        return None
    return value if value.is_integer() else float(f"{value:.{SIGNIFICANT_DIGITS}g}")
