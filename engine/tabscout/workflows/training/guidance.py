"""What the knowledge base tells `train`: learning curves, the portfolio, and the user's own choice."""

from collections.abc import Sequence
from math import isnan

from tabscout.core.progress import Progress
from tabscout.models.curves import LearningCurves
from tabscout.models.model import Model
from tabscout.models.portfolio import PastDataset, Portfolio
from tabscout.store.entry import DatasetEntry
from tabscout.tasks.metrics import METRICS
from tabscout.workflows.advice.knowledge import USER_WEIGHT, feature_value, has_current_protocol
from tabscout.workflows.base.identity import identify
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task import DatasetTask

# A model that was chosen by hand is taken to have this share of the error of the best other one.
CHOSEN_ERROR = 0.8


class Guidance:
    """The base's entries of one task, read once."""

    def __init__(self, registry: Registry, metric: str) -> None:
        self._registry, self._metric = registry, METRICS[METRICS[metric].stored]
        self.entries = registry.entries(["n_rows"], metric)

    def curves(self) -> LearningCurves:
        return LearningCurves(self._registry.current_measurements(self.entries), self._metric.name)

    def portfolio(self, models: Sequence[Model], rows: int) -> Portfolio:
        versions = {model.name: model.version for model in models}
        past = [self._past(entry, versions, rows) for entry in self.entries]
        return Portfolio(past, list(versions), rows)

    def chosen_by_hand(self, dataset: Dataset, task: DatasetTask, progress: Progress) -> str | None:
        """The model that the user has taught for this very table."""
        chosen = {e.fingerprint: e.best_model for e in self.entries if e.origin == "user" and e.best_model}
        return chosen.get(identify(dataset, task, progress).fingerprint) if chosen else None

    def _past(self, entry: DatasetEntry, versions: dict[str, str], rows: int) -> PastDataset:
        """An entry that the user taught from a race, or by hand, has no trials. What it has will do."""
        trials = {name: trial for name, trial in entry.trials.items() if versions.get(name) == trial.version}
        errors = {name: trial.squared_error for name, trial in trials.items()}
        if not trials and entry.origin == "user" and has_current_protocol(entry):
            errors = {
                m.model: 1 - self._metric.merit(m.scores[self._metric.name])
                for m in entry.measurements
                if m.complete and not m.repeat and versions.get(m.model) == m.version
            }
        if entry.best_model:
            errors[entry.best_model] = CHOSEN_ERROR * min(errors.values(), default=1.0)
        size = feature_value(self._registry, entry, "n_rows")
        return PastDataset(
            rows if isnan(size) else max(1, size),
            USER_WEIGHT if entry.origin == "user" else 1.0,
            errors,
            {name: trial.seconds for name, trial in trials.items()},
        )
