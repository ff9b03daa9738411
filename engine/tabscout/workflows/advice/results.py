"""What `recommend` gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tabscout.advising.ranked_model import RankedModel as RankedModel
from tabscout.core.display import NotebookDisplay
from tabscout.core.tabular import TabularResult
from tabscout.workflows.data.dataset_summary import DatasetSummary, TableResult

if TYPE_CHECKING:
    from tabscout.advising.steering import SteeringResult


@dataclass(frozen=True)
class SimilarDataset:
    """A known dataset, and what won on it. `distance` is in standard deviations of the meta-features."""

    dataset: str
    origin: str
    distance: float
    rows: float | None
    best: str
    score: float | None


@dataclass(frozen=True)
class Advice(NotebookDisplay, TabularResult, TableResult):
    """The models in order of merit. `warnings` are to be read first.

    `metric` is that of the scores here: the one asked for, or else its fallback. `baseline` is the score of
    always guessing, and the task is `hopeless` if no model clearly beats that. The `similar` datasets have
    units of their own, so they are scored by R² where the metric is RMSE.
    """

    TABLE = "ranking"

    about: DatasetSummary
    metric: str
    learner: str
    baseline: float
    hopeless: bool
    warnings: tuple[str, ...]
    ranking: tuple[RankedModel, ...]
    similar: tuple[SimilarDataset, ...]
    steered: SteeringResult | None = None

    @property
    def best(self) -> str:
        return self.ranking[0].model
