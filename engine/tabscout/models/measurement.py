"""What is remembered of a model's run on a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    """A score for each metric after training on `rows` rows, with the CPU seconds of one fit.

    One that is not `complete` is a point of a learning curve, and is never taken for the model's score.
    A `repeat` above zero used other folds.
    """

    model: str
    version: str
    rows: int
    scores: Mapping[str, float]
    fit_seconds: float
    predict_seconds: float
    complete: bool = True
    repeat: int = 0

    @property
    def is_trial(self) -> bool:
        """Whether it is the trial of a variant, which is neither a score nor a point of a learning curve."""
        return not self.complete and self.repeat > 0
