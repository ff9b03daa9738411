"""What is to be predicted, and all that its kind means for modelling. A table without one has None."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from tabscout.tasks.class_totals import ScoredRows, rarer_class
from tabscout.tasks.metrics import METRICS, Metric

if TYPE_CHECKING:
    import polars as pl

    from tabscout.stats.arrays import Floats, Indices


class Target(ABC):
    """A target column as the whole table has it, also where the rows at hand are a sample."""

    task: ClassVar[str]

    @property
    def metrics(self) -> list[Metric]:
        """The metrics that can score it."""
        return [metric for metric in METRICS.values() if metric.task == self.task]

    @abstractmethod
    def encode(self, values: pl.Series) -> NDArray[Any]:
        """The column as the `y` that estimators take."""

    @abstractmethod
    def strata(self, y: NDArray[Any]) -> Indices:
        """Each row's stratum, whose share every fold and sample keeps."""

    @abstractmethod
    def row_weights(self, y: NDArray[Any], balance: float = 0.0) -> Floats:
        """How many of the table's rows each row stands for. A `balance` of 1 makes the strata even."""

    @abstractmethod
    def part(self, y: NDArray[Any], rows: Indices) -> Self:
        """The share of the table that some of the rows stand for."""

    @abstractmethod
    def joined(self, others: Sequence[Self]) -> Self:
        """This part of a table together with others."""

    @abstractmethod
    def baseline(self, metric: str) -> float:
        """The score of a model that knows nothing of a row."""


@dataclass(frozen=True, eq=False)
class ClassTarget(Target):
    """Classes, which `y` numbers in the order of `labels`. Of two, the `positive` one is looked for."""

    labels: tuple[str, ...]
    counts: NDArray[Any]
    positive: int | None = None

    task: ClassVar[str] = "classification"

    @classmethod
    def of(cls, counts: Mapping[str, float]) -> Self:
        sizes = np.array(list(counts.values()))
        return cls(tuple(counts), sizes, rarer_class(sizes))

    @classmethod
    def of_codes(cls, y: Indices) -> Self:
        """For rows that are the whole table, with classes named by their numbers."""
        return cls.of({str(code): count for code, count in enumerate(np.bincount(y))})

    @property
    def priors(self) -> Floats:
        """Each class's share of the whole table."""
        return np.asarray(self.counts / self.counts.sum())

    def encode(self, values: pl.Series) -> Indices:
        """A missing or unknown label gets the number after the last class's."""
        import polars as pl  # Workers get their rows encoded, and are spared its import.

        codes = values.alias("").cast(pl.Enum(self.labels), strict=False).to_physical()
        return codes.cast(pl.Int64).fill_null(len(self.labels)).to_numpy().astype(np.intp)

    def strata(self, y: Indices) -> Indices:
        return y

    def count(self, y: Indices) -> Indices:
        """The rows at hand of each class."""
        return np.bincount(y, minlength=len(self.labels))

    def class_weights(self, y: Indices) -> Floats:
        """How many of the table's rows one row of each class stands for."""
        return np.asarray(self.counts / self.count(y).clip(1))

    def row_weights(self, y: Indices, balance: float = 0.0) -> Floats:
        return np.asarray(self.counts[y] ** (1 - balance) / self.count(y)[y])

    def part(self, y: Indices, rows: Indices) -> Self:
        share = self.count(y[rows]) / self.count(y).clip(1)
        return replace(self, counts=self.counts * share)

    def joined(self, others: Sequence[Self]) -> Self:
        return replace(self, counts=np.sum([part.counts for part in (self, *others)], axis=0))

    def with_test(self, counts: Mapping[str, int]) -> tuple[Self, Self]:
        """This target and that of a test file with these counts, each with the classes of both."""
        tested = dict.fromkeys(self.labels, 0) | dict(counts)
        padded = np.pad(self.counts, (0, len(tested) - len(self.labels)))
        train = replace(self, labels=tuple(tested), counts=padded)
        return train, replace(train, counts=np.array(list(tested.values())))

    def baseline(self, metric: str) -> float:
        """The score of giving every row the class shares, and so deciding for the commonest class."""
        y = np.flatnonzero(self.counts)
        rows = ScoredRows(
            y,
            np.full(len(y), self.counts.argmax()),
            self.counts[y],
            len(self.labels),
            likelihoods=self.priors[y],
            positive=self.positive,
        )
        return METRICS[metric].formula(rows)
