"""A measured score with its standard error, and paired comparisons of two."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.predictions import FoldPredictions

MIN_LEARNED_ROWS = 10


@dataclass(frozen=True)
class MeasuredScore:
    """The score of a model that was trained on `rows` rows, on the first `folds` folds."""

    predictions: FoldPredictions
    metric: str
    rows: int = 0
    folds: int = 1
    singletons: int = 0  # Classes of one row, which no model can get right.

    @cached_property
    def score(self) -> float:
        return self.predictions.score(self.metric)

    @property
    def merit(self) -> float:
        """The score without a unit, and so turned that more is better."""
        return METRICS[self.metric].merit(self.score / self.scale)

    @cached_property
    def scale(self) -> float:
        """What a score is divided by to lose its unit: the baseline's error, if it has the target's."""
        return (METRICS[self.metric].in_units and self.predictions.target.baseline(self.metric)) or 1.0

    @cached_property
    def influence(self) -> Floats:
        return self.predictions.influence(self.metric)

    @property
    def standard_error(self) -> float:
        """A class whose few rows were all right shows no spread, so each class adds one row's worth."""
        scored = np.unique(self.predictions.target.strata(self.predictions.y), return_counts=True)[1]
        by_class = METRICS[self.metric].by_class
        one_row = 1 / (len(scored) * (scored + 1)) if by_class else self.scale / scored.sum()
        spread = np.linalg.norm(self.influence)
        if self.predictions.groups is not None:  # A few groups may agree by chance.
            spread = max(
                spread, np.linalg.norm(replace(self.predictions, groups=None).influence(self.metric))
            )
        return float(np.hypot(spread, np.linalg.norm(one_row)))

    def gain_over(self, other: Self) -> tuple[float, float]:
        """By how much it is better than a score on the same rows, and the standard error of that."""
        gain = METRICS[self.metric].gain(self.score, other.score)
        return gain, float(np.linalg.norm(self.influence - other.influence))

    def lead_over(self, other: Self) -> tuple[float, float]:
        """As `gain_over`, but in merit, and allowing for what the few rows of a rare class cannot show."""
        gain, error = self.gain_over(other)
        return gain / self.scale, float(np.hypot(error / self.scale, self._resolution))

    @cached_property
    def _resolution(self) -> float:
        """What one row of each class can change."""
        if not METRICS[self.metric].by_class:
            return 1 / len(self.predictions.y)
        rows = self.predictions.target.as_classes().count(self.predictions.y)
        return float(np.linalg.norm(1 / (np.sort(rows)[self.singletons :] + 1)) / len(rows))


def sampling_noise(class_rows: Indices, metric: str) -> float:
    """How far the draw of these rows can move a score. It is much where a class has few."""
    if not METRICS[metric].by_class:
        return float(class_rows.sum() ** -0.5)
    return float(np.sqrt(np.sum(1 / class_rows[class_rows > 1])) / len(class_rows))


def evenness(class_rows: Indices, metric: str) -> float:
    """What a row is worth, as a share of one in a table of even classes: 0.19 if one of two has 5%.

    It is the ratio of their sampling variances. Classes too small to be learned are left out.
    """
    rows = class_rows[class_rows >= MIN_LEARNED_ROWS]
    if not METRICS[metric].by_class or len(rows) < 2:
        return 1.0
    return min(1.0, float(len(rows) ** 2 / (rows.sum() * np.sum(1 / rows))))
