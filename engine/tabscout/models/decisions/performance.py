"""What a classifier's held-out probabilities say of any decision rule: confusions, cost and curves."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from tabscout.models.decisions.rule import DecisionRule
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.outputs import DecidedClasses
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.target import ClassTarget

CURVE_POINTS, MAX_BINS, MIN_BIN_ROWS = 40, 10, 20


@dataclass(frozen=True)
class OperatingPoint:
    """What flagging one class gives, in rows of the whole table.

    `cost` adds up all mistakes, each at the cost of its true class, or at 1 if no costs were given.
    """

    positive: str
    threshold: float | None
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    precision: float | None
    recall: float | None
    cost: float
    cost_of_flagging_none: float
    cost_of_flagging_all: float

    @classmethod
    def of(cls, confusion: Indices, rule: DecisionRule, positive: int, label: str) -> Self:
        sizes, costs = confusion.sum(axis=1), np.array(rule.costs or [1.0] * len(confusion))
        found, flagged = int(confusion[positive, positive]), int(confusion[:, positive].sum())
        positives = int(sizes[positive])
        return cls(
            positive=label,
            threshold=rule.threshold,
            true_positives=found,
            false_positives=flagged - found,
            false_negatives=positives - found,
            true_negatives=int(sizes.sum()) - positives - flagged + found,
            precision=found / flagged if flagged else None,
            recall=found / positives if positives else None,
            cost=float(costs @ (sizes - confusion.diagonal())),
            cost_of_flagging_none=float(costs[positive] * positives),
            cost_of_flagging_all=float(costs @ sizes - costs[positive] * positives),
        )

    @property
    def flagged(self) -> int:
        return self.true_positives + self.false_positives

    @property
    def positives(self) -> int:
        return self.true_positives + self.false_negatives

    @property
    def rows(self) -> int:
        return self.positives + self.false_positives + self.true_negatives


@dataclass(frozen=True)
class CurvePoint:
    """The rows at or above a threshold: the share that they are of all, and their precision and recall."""

    threshold: float
    flagged: float
    precision: float
    recall: float


@dataclass(frozen=True)
class CalibrationBin:
    """Held-out rows with like probabilities: their mean one, and the share that was positive."""

    rows: int
    predicted: float
    observed: float


@dataclass(frozen=True, eq=False)
class HeldOutProbabilities:
    """The class and the probabilities of each held-out row, sorted, and none of its other cells.

    `counts` are the rows of each class in a table of the training table's size.
    """

    y: Annotated[Indices, "rows < classes"]
    probabilities: Annotated[Floats, "rows classes"]
    counts: Annotated[Floats, "classes"]

    def __post_init__(self) -> None:
        are_shares = len(self.y) and 0 <= self.probabilities.min() <= self.probabilities.max() <= 1
        if not (
            are_shares
            and self.counts.min() >= 0
            and 0 < self.counts[self.y].min() <= self.counts.max() < 2**53
        ):
            raise ValueError("its held-out rows are impossible")

    @classmethod
    def of(cls, predictions: FoldPredictions) -> Self:
        target, probabilities = predictions.target.as_classes(), predictions.outputs.matrix.astype(float)
        order = np.lexsort((probabilities[:, 0], predictions.y))
        counts = target.counts * (target.count(predictions.y) > 0.0)
        return cls(predictions.y[order].astype(np.intp), probabilities[order].round(6), counts.astype(float))

    def predictions(self, rule: DecisionRule) -> FoldPredictions:
        target = ClassTarget(("",) * len(self.counts), self.counts, rule.positive)
        decided = DecidedClasses(self.probabilities, rule.decide(self.probabilities))
        return FoldPredictions(self.y, decided, target)

    def confusion(self, rule: DecisionRule) -> Indices:
        """The table's rows by true class (down) and by predicted class (across)."""
        return self.predictions(rule).table_confusion("accuracy")

    def curve(self, positive: int) -> tuple[CurvePoint, ...]:
        """From the highest threshold down. It is empty if no held-out row was positive."""
        scores, weights, hits = self._ranked(positive)
        if not hits.any():
            return ()
        flagged, found = weights.cumsum(), hits.cumsum()
        ends = np.flatnonzero(np.diff(scores, append=-1))  # Rows with equal scores are flagged together.
        shares = np.linspace(0, 1, CURVE_POINTS + 1)[1:] ** 2
        chosen = np.unique(ends[flagged[ends].searchsorted(shares * flagged[-1]).clip(max=len(ends) - 1)])
        figures = np.c_[scores, flagged / flagged[-1], found / flagged, found / found[-1]][chosen]
        return tuple(CurvePoint(*point) for point in figures.round(6).tolist())

    def calibration(self, positive: int) -> tuple[CalibrationBin, ...]:
        """In ascending order, each bin with about as many of the held-out rows."""
        scores, weights, hits = self._ranked(positive)
        parts = np.array_split(np.arange(len(scores)), np.clip(len(scores) // MIN_BIN_ROWS, 1, MAX_BINS))
        first_of_score = np.searchsorted(-scores, -scores)
        bins = np.searchsorted([part[0] for part in parts], first_of_score, side="right")
        return tuple(
            CalibrationBin(
                int(rows.sum()),
                round(float(np.average(scores[rows], weights=weights[rows])), 6),
                round(float(hits[rows].sum() / weights[rows].sum()), 6),
            )
            for rows in bins == np.unique(bins)[::-1, None]
        )

    def _ranked(self, positive: int) -> tuple[Floats, Floats, Floats]:
        """The scores from the highest down, each row's weight, and that weight if it is positive."""
        order = np.argsort(-self.probabilities[:, positive], kind="stable")
        weights = (self.counts[self.y] / np.bincount(self.y)[self.y])[order]
        return self.probabilities[order, positive], weights, weights * (self.y[order] == positive)
