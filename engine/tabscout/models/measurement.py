"""What is remembered of a model's run on a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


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


class ConfigurationTrial(NamedTuple):
    """A configuration's squared error on a sample of a dataset, and the CPU seconds of one fit."""

    version: str
    squared_error: float
    seconds: float
