"""Scores predictions as they stream past. It holds counts only."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from tabscout.evaluation.examples import Floats
from tabscout.preparing.layout import codes

# For ROC AUC, probabilities are counted in this many bins of their log odds.
BINS, WIDEST_ODDS = 4000, 12.0
# A column with more labels than this is no class, and the rest are counted as one.
MAX_STRANGERS = 1000


class Scorer:
    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = tuple(dict.fromkeys(classes))
        self.true, self.given, self.right = Counter[str](), Counter[str](), Counter[str]()
        self._bins: Floats | None = None

    def add(self, given: pl.Series, true: pl.Series | None, probabilities: Floats | None = None) -> None:
        """Rows without a true class are not scored."""
        if true is None:
            return
        pairs = pl.DataFrame({"true": true, "given": given}).drop_nulls("true")
        for actual, predicted, rows in pairs.group_by("true", "given").len().iter_rows():
            known = actual in self.classes or actual in self.true or len(self.true) < MAX_STRANGERS
            self.true[actual if known else ""] += rows
            self.given[predicted] += rows
            self.right[predicted] += rows * (actual == predicted)
        if probabilities is not None:
            self._bin(probabilities[true.is_not_null().to_numpy()], pairs["true"])

    def scores(self) -> dict[str, float]:
        """Empty if no row has one of the classes."""
        if self.true.keys().isdisjoint(self.classes):
            return {}
        true, given, right = np.array(
            [(n, self.given[c], self.right[c]) for c, n in sorted(self.true.items())]
        ).T
        scores = {
            "accuracy": right.sum() / true.sum(),
            "balanced_accuracy": np.mean(right / true),
            "f1_macro": np.mean(2 * right / (true + given)),
        }
        if self._bins is not None and len(true) > 1:
            areas = [
                hits @ (others.cumsum() - others / 2) / (hits.sum() * others.sum())
                for others, hits in self._bins
                if hits.any()
            ]
            scores["roc_auc"] = np.mean(areas)
        return {metric: float(score) for metric, score in scores.items()}

    def _bin(self, probabilities: Floats, true: pl.Series) -> None:
        if self._bins is None:
            self._bins = np.zeros((len(self.classes), 2, BINS))
        y = codes(true, self.classes).cast(pl.Int64).fill_null(-1).to_numpy()
        odds = np.log(probabilities + 1e-9) - np.log(1 - probabilities + 1e-9)
        places = ((odds / WIDEST_ODDS + 1) * BINS / 2).clip(0, BINS - 1).astype(np.intp)
        for c, column in enumerate(places.T):
            self._bins[c] += np.bincount(column + BINS * (y == c), minlength=2 * BINS).reshape(2, BINS)
