"""What a model file says of its training, for the model card."""

from dataclasses import dataclass

from tabscout.models.explaining.label_errors import DoubtfulRow
from tabscout.models.explaining.segments import Segment
from tabscout.models.residuals import PredictionBin


@dataclass(frozen=True)
class RecordedValidation:
    """How the rows were split, why, and the new rows that the score `holds_for`."""

    kind: str
    reason: str
    holds_for: str


@dataclass(frozen=True)
class TrainingRecord:
    """The `table` had so many `rows`, and its `digest` tells it from others. `trained_at` is in UTC.

    `baseline` is the score of always guessing, and `suspects` are the inputs that may be leaks. The `bins` of
    a quantity are of held-out rows. The `segments` and `doubtful_rows` were found among `checked_rows` rows,
    each predicted by a fit that had not seen it.
    """

    trained_at: str
    table: str
    rows: int
    digest: str
    validation: RecordedValidation
    baseline: float
    suspects: tuple[str, ...]
    bins: tuple[PredictionBin, ...]
    checked_rows: int
    segments: tuple[Segment, ...]
    doubtful_rows: tuple[DoubtfulRow, ...]
