"""Scores predicted classes as they stream past, in flat memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.contingency import contingency
from tabscout.tasks.class_totals import ClassRanking, ClassTotals, surprisals
from tabscout.tasks.metrics import metrics_of
from tabscout.tasks.target import ClassTarget

# For rankings, probabilities are counted in this many bins of their log odds.
BINS, WIDEST_ODDS = 4000, 12.0
# A column with more labels than this is no class, and the rest are counted as one.
MAX_UNKNOWN_LABELS = 1000


class ClassScorer:
    """Running totals of predictions against their true classes.

    `predicted` counts the rows of each class, and then those that got none. `true` counts the scored rows by
    label. Of two classes, `positive` numbers the one looked for.
    """

    def __init__(self, classes: Sequence[str], positive: int | None = None) -> None:
        self.classes, self._positive = tuple(classes), positive
        self.predicted = np.zeros(len(classes) + 1, dtype=int)
        self.true, self._decided, self._right = Counter[str](), Counter[str](), Counter[str]()
        self._bins: Floats | None = None
        self._surprisal = 0.0

    @property
    def scored_rows(self) -> int:
        return self.true.total()

    def add(self, codes: Indices, true: pl.Series | None, probabilities: Floats | None = None) -> None:
        """Count a batch. Rows without a true class are not scored."""
        self.predicted += np.bincount(codes, minlength=len(self.predicted))
        if true is None:
            return
        given = pl.Series([*self.classes, None], dtype=pl.String).gather(codes)
        pairs = pl.DataFrame({"true": true, "given": given}).drop_nulls("true")
        for actual, predicted, rows in pairs.group_by("true", "given").len().iter_rows():
            counted = actual in self.classes or actual in self.true or len(self.true) < MAX_UNKNOWN_LABELS
            self.true[actual if counted else ""] += rows
            self._decided[predicted] += rows
            self._right[predicted] += rows * (actual == predicted)
        if probabilities is not None:
            self._add_probabilities(probabilities[true.is_not_null().to_numpy()], pairs["true"])

    def scores(self) -> dict[str, float]:
        """Every metric that what was added allows. Empty if no row has one of the classes."""
        if self.true.keys().isdisjoint(self.classes):
            return {}
        labels = list(dict.fromkeys([*self.classes, *sorted(self.true)]))
        true, decided, right = (
            np.array([counts[label] for label in labels], dtype=float)
            for counts in (self.true, self._decided, self._right)
        )
        totals = _StreamedTotals(true, decided, right, self._positive, self._bins, self._surprisal)
        allowed = {
            "decisions": True,
            "probabilities": self._bins is not None,
            "ranking": self._bins is not None and len(self.true) > 1,
        }
        return {m.name: m.formula(totals) for m in metrics_of("classification") if allowed[m.uses]}

    def _add_probabilities(self, probabilities: Floats, true: pl.Series) -> None:
        classes = len(self.classes)
        if self._bins is None:
            self._bins = np.zeros((classes, 2, BINS))
        y = ClassTarget(self.classes, np.zeros(classes)).encode(true)
        likelihoods = np.where(y < classes, probabilities[np.arange(len(y)), y % classes], 0)
        self._surprisal += float(surprisals(likelihoods).sum())
        for code, column in enumerate(probabilities.T):
            odds = np.log(column + 1e-9) - np.log(1 - column + 1e-9)
            bins = ((odds / WIDEST_ODDS + 1) * BINS / 2).clip(0, BINS - 1).astype(np.intp)
            self._bins[code] += contingency(y != code, bins, (2, BINS))


@dataclass
class _StreamedTotals(ClassTotals):
    """Totals whose `bins` hold the ranking of each class that the model knows. Those come first."""

    true: Floats
    decided: Floats
    right: Floats
    positive: int | None
    bins: Floats | None
    total_surprisal: float

    def ranking(self, code: int) -> ClassRanking:
        if self.bins is not None and code < len(self.bins):
            return ClassRanking(*self.bins[code])
        hits = self.true[[code]]  # An unknown class has probability zero in every row.
        return ClassRanking(hits, self.true.sum() - hits)

    @property
    def surprisal(self) -> float:
        return self.total_surprisal
