"""Feature selection by filters. Each column gets a `score`, whether it is `kept`, and a `reason`."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabscout.preparing.association import (
    chi_squared_p_value,
    correlation,
    correlation_ratio,
    crossed,
    discrete,
)
from tabscout.preparing.preparer import ColumnParameters, Preparer
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.contingency import chi_squared, cramers_v
from tabscout.stats.entropy import gain_ratio, mutual_information, symmetric_uncertainty
from tabscout.tasks.labeled_data import Feature

SIGNIFICANCE = 0.05
IRRELEVANT = "irrelevant"
# Weka's best-first search gives up after this many expansions without a gain, and queues as many subsets.
PATIENCE = 5


class Selector(Preparer):
    """Keeps some of the chosen columns, and at least one. Columns that were not chosen stay."""

    sees_class = True

    @abstractmethod
    def _judge(self, X: Floats, y: Indices, chosen: list[int]) -> list[tuple[float, str | None]]:
        """Each chosen column's score, and the reason to drop it."""

    def _learn(self, X: Floats, y: Indices) -> dict[str, ColumnParameters]:
        if not (chosen := [index for index, _ in self._chosen()]):
            return {}
        verdicts = self._judge(X, y, chosen)
        if all(reason for _, reason in verdicts) and len(chosen) == X.shape[1]:
            best = int(np.argmax([score for score, _ in verdicts]))
            verdicts[best] = verdicts[best][0], None
        return {
            self.features_in_[index].name: {"score": float(score), "kept": not reason, "reason": reason}
            for index, (score, reason) in zip(chosen, verdicts, strict=True)
        }

    def get_support(self) -> list[bool]:
        return [bool(self.learned_.get(f.name, {"kept": True})["kept"]) for f in self.features_in_]

    def apply(self, X: Floats, y: Any = None) -> Floats:
        return X[:, self.get_support()]

    def features_out(self) -> tuple[Feature, ...]:
        return tuple(f for f, kept in zip(self.features_in_, self.get_support(), strict=True) if kept)

    def needs(self, wanted: set[str]) -> set[str]:
        return set()

    def explain(self, parameters: ColumnParameters) -> str:
        return "kept" if parameters["kept"] else f"dropped: {parameters['reason']}"


@dataclass(eq=False, repr=False)
class FilterSelector(Selector):
    """Keeps the best-scoring columns. Without `keep`, it drops the irrelevant ones.

    `keep` is a number of columns, or below 1 the least score.
    """

    keep: float | None = None

    @abstractmethod
    def _of_table(self, table: Floats) -> float: ...

    def _score(self, values: Floats, y: Indices, feature: Feature) -> tuple[float, float]:
        """The score, and its p-value if the column were independent of the class."""
        table = crossed(discrete(values, y, feature), y + 1)
        return self._of_table(table), chi_squared_p_value(table)

    def _judge(self, X: Floats, y: Indices, chosen: list[int]) -> list[tuple[float, str | None]]:
        scored = list(self._each_column(self._score, X, y).values())
        ranks = np.argsort(np.argsort([-round(score, 12) for score, _ in scored], kind="stable"))
        return [(score, self._reason(score, p, rank)) for (score, p), rank in zip(scored, ranks, strict=True)]

    def _reason(self, score: float, p_value: float, rank: int) -> str | None:
        irrelevant = IRRELEVANT if p_value > SIGNIFICANCE else None
        if self.keep is None:
            return irrelevant
        if self.keep >= 1:
            return None if rank < self.keep else irrelevant or f"not among the best {self.keep:g}"
        return None if score >= self.keep else irrelevant or f"scores under {self.keep:g}"


class InfoGainFilter(FilterSelector):
    def _of_table(self, table: Floats) -> float:
        return mutual_information(table)


class GainRatioFilter(FilterSelector):
    def _of_table(self, table: Floats) -> float:
        return gain_ratio(table)


class Chi2Filter(FilterSelector):
    def _of_table(self, table: Floats) -> float:
        return float(chi_squared(table))


class CorrelationFilter(FilterSelector):
    """Pearson's r between numbers, Cramér's V between labels, and else the correlation ratio."""

    takes_quantity = True

    def _of_table(self, table: Floats) -> float:
        return float(cramers_v(table))

    def _score(self, values: Floats, y: NDArray[Any], feature: Feature) -> tuple[float, float]:
        is_quantity = y.dtype.kind == "f"
        if feature.kind != "categorical":
            return correlation(values, y) if is_quantity else correlation_ratio(values, y)
        if not is_quantity:
            return super()._score(values, y, feature)
        known = ~np.isnan(values)
        return correlation_ratio(y[known], values[known].astype(np.intp))


class CfsSelector(Selector):
    """Hall's correlation-based selection: columns that correlate with the class, but not with each other.

    As in Weka, a best-first search is followed by adding columns that correlate more with the class than
    with any selected column.
    """

    def _judge(self, X: Floats, y: Indices, chosen: list[int]) -> list[tuple[float, str | None]]:
        columns = list(self._each_column(discrete, X, y).values())
        tables = [crossed(column, y + 1) for column in columns]
        relevance = np.array([symmetric_uncertainty(table) for table in tables])
        useful = np.flatnonzero(relevance > 1e-9)

        @cache
        def overlaps(first: int) -> Floats:
            shared = np.ones(len(columns))
            for second in useful:
                self._tick()
                shared[second] = symmetric_uncertainty(crossed(columns[first], columns[second]))
            return np.where(shared < 1e-6, 1.0, shared)  # Weka counts unrelated columns as fully redundant.

        def merit(subset: frozenset[int]) -> Floats:
            """Of the subset with each column added."""
            members = sorted(subset)
            shared = sum((overlaps(member) for member in members), np.zeros(len(columns)))
            within = shared[members].sum() - sum(overlaps(member)[member] for member in members)
            total = relevance[members].sum() + relevance
            return np.asarray(total / np.sqrt(len(members) + 1 + within + 2 * shared))

        best, best_merit, stale = frozenset[int](), 0.0, 0
        queue = [(best_merit, best)]
        while queue and stale < PATIENCE:
            subset, stale = queue.pop(0)[1], stale + 1
            merits = merit(subset)
            for column in (int(column) for column in useful if column not in subset):
                queue.append((merits[column], subset | {column}))
                if merits[column] > best_merit + 1e-5:
                    (best_merit, best), stale = queue[-1], 0
            queue = sorted(queue, key=lambda entry: -entry[0])[:PATIENCE]

        kept = sorted(best)
        reasons: list[str | None] = [IRRELEVANT] * len(columns)
        for column in useful[np.argsort(-relevance[useful], kind="stable")]:
            rivals = [] if column in kept else [k for k in kept if overlaps(k)[column] > relevance[column]]
            if not rivals:
                kept, reasons[column] = [*kept, int(column)], None
            elif chi_squared_p_value(tables[column]) <= SIGNIFICANCE:
                twin = max(rivals, key=lambda k: symmetric_uncertainty(crossed(columns[k], columns[column])))
                reasons[column] = f"redundant with {self.features_in_[chosen[twin]].name}"
        return list(zip(relevance, reasons, strict=True))
