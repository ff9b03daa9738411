"""What comparing models gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from tabscout.core.display import NotebookDisplay
from tabscout.core.tabular import TabularResult
from tabscout.workflows.data.dataset_summary import DatasetSummary, TableResult
from tabscout.workflows.data.suspects import SuspectColumns

if TYPE_CHECKING:
    from tabscout.models.decisions.performance import CalibrationBin, CurvePoint, OperatingPoint
    from tabscout.models.explaining.effects import Effect
    from tabscout.models.explaining.segments import Segment
    from tabscout.models.fit_cache import FitCache
    from tabscout.models.measurement import Measurement
    from tabscout.models.residuals import PredictionBin
    from tabscout.tasks.error_totals import ErrorSizes
    from tabscout.workflows.data.task import DatasetTask

Status = Literal["best", "tied", "behind", "dropped", "unfinished", "failed"]


@dataclass(frozen=True)
class ModelResult:
    """A model's line of the leaderboard.

    `own_score` is that after training on `rows` rows, on the first `folds` folds. It is partial unless
    `complete`. `gap` is its score minus the best model's, on the rows that scored both, and `score` is the
    best model's plus that gap, so all can be compared. `seconds` is the CPU time of all its fits, and the
    other times are those of one. `curve` holds (rows, score) on the first fold.
    """

    model: str
    status: Status
    score: float | None = None
    standard_error: float | None = None
    gap: float | None = None
    own_score: float | None = None
    rows: int = 0
    folds: int = 0
    complete: bool = False
    seconds: float = 0.0
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    curve: tuple[tuple[int, float], ...] = ()
    failure: str | None = None
    on_sample: bool = (
        False  # It trained on fewer rows than it could take, so its gap overstates the distance.
    )

    @property
    def tied(self) -> bool:
        return self.status in ("best", "tied")


@dataclass(frozen=True)
class ClassResult:
    """One class's `rows` in the table. `confusion` counts them by predicted class, in the classes' order."""

    class_: str
    rows: int
    precision: float | None
    recall: float | None
    confusion: tuple[int, ...]


@dataclass(frozen=True)
class Importance:
    """The score that is lost when a column is shuffled."""

    column: str
    loss: float
    standard_error: float


@dataclass(frozen=True)
class ModelDetails(NotebookDisplay, TabularResult):
    """A model's `classes`, or a quantity's `errors` and `bins` of predictions, and its column importances.

    `untested` counts the columns that were not shuffled. The `curve`, `calibration` and `effects` are of the
    probability of the `explained_class`, or of the value.
    """

    TABLE = "importance"

    model: str
    metric: str
    classes: tuple[ClassResult, ...]
    bins: tuple[PredictionBin, ...] = ()
    errors: ErrorSizes | None = None
    importance: tuple[Importance, ...] = ()
    untested: int = 0
    explained_class: str | None = None
    operating_point: OperatingPoint | None = None
    curve: tuple[CurvePoint, ...] = ()
    calibration: tuple[CalibrationBin, ...] = ()
    effects: tuple[Effect, ...] = ()
    segments: tuple[Segment, ...] = ()


@dataclass(frozen=True)
class Comparison(NotebookDisplay, TabularResult, TableResult):
    """Results, best first. `baseline` is the score of always guessing the commonest class, or the mean.

    The best score is `selected` if the same folds chose it among several, which flatters it a little.
    `suspects` and `warnings` say why the scores may not hold. For a quantity, `errors` are the best model's.
    """

    TABLE = "results"

    about: DatasetSummary
    metric: str
    best: str | None
    selected: bool
    baseline: float
    folds: int
    raced: bool
    state: Literal["running", "finished", "stopped", "out of time"]
    results: tuple[ModelResult, ...]
    dataset_task: DatasetTask = field(repr=False, compare=False)
    cache: FitCache = field(repr=False, compare=False)
    errors: ErrorSizes | None = None
    details: ModelDetails | None = None
    suspects: tuple[SuspectColumns, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def measurements(self) -> tuple[Measurement, ...]:
        """What the base can be taught. Only a model that had every fold has a complete one."""
        return tuple(m for r in self.results if not r.failure for m in self.cache.measurements(r.model))
