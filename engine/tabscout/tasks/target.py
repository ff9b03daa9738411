"""What is to be predicted, and all that its kind means for modelling. A table without one has None."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from tabscout.stats.ranks import range_edges
from tabscout.tasks.class_totals import ScoredRows, rarer_class
from tabscout.tasks.error_totals import Residuals
from tabscout.tasks.metrics import METRICS, Metric, metrics_of
from tabscout.tasks.outputs import ModelOutputs

if TYPE_CHECKING:
    import polars as pl

    from tabscout.stats.arrays import Floats, Indices


class Target(ABC):
    """A target column as the whole table has it, also where the rows at hand are a sample."""

    task: ClassVar[str]

    @property
    def metrics(self) -> list[Metric]:
        """The metrics that can score it."""
        return metrics_of(self.task)

    @property
    def default_metric(self) -> str:
        return self.metrics[0].name

    @property
    @abstractmethod
    def rows(self) -> float:
        """The number of the table's rows that have a value."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The columns of a model's outputs."""

    @abstractmethod
    def as_classes(self) -> ClassTarget:
        """The target whose classes are the `strata`."""

    @abstractmethod
    def as_outputs(self, y: NDArray[Any]) -> Floats:
        """The matrix of outputs that a perfect model would give."""

    @abstractmethod
    def scored_rows(self, y: NDArray[Any], outputs: ModelOutputs, metric: str) -> ScoredRows | Residuals:
        """What the metric's formula and influence take."""

    @abstractmethod
    def influence(self, y: NDArray[Any], outputs: ModelOutputs, metric: str) -> Floats:
        """How far each row moves the score."""

    @abstractmethod
    def squared_error(self, y: NDArray[Any], outputs: ModelOutputs) -> float:
        """The outputs' mean squared error, without a unit: 0 is perfect, and 1 is useless."""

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

    @property
    def sought(self) -> int:
        """The positive class, or else the rarest."""
        return (
            int(np.where(self.counts > 0, self.counts, np.inf).argmin())
            if self.positive is None
            else self.positive
        )

    @property
    def rows(self) -> float:
        return float(self.counts.sum())

    @property
    def width(self) -> int:
        return len(self.labels)

    def as_classes(self) -> ClassTarget:
        return self

    def as_outputs(self, y: Indices) -> Floats:
        return np.asarray(y[:, None] == np.arange(self.width), dtype=np.float32)

    def scored_rows(self, y: Indices, outputs: ModelOutputs, metric: str) -> ScoredRows:
        decisions, weights = outputs.decide(metric), self.row_weights(y)
        return ScoredRows(
            y, decisions, weights, self.width, probabilities=outputs.matrix, positive=self.positive
        )

    def influence(self, y: Indices, outputs: ModelOutputs, metric: str) -> Floats:
        rows = self.scored_rows(y, outputs, metric)
        influence = rows.weights * METRICS[metric].influence(rows)
        # Folds are stratified, so only what varies within a class counts.
        return np.asarray(influence - (np.bincount(y, influence) / np.bincount(y).clip(1))[y])

    def squared_error(self, y: Indices, outputs: ModelOutputs) -> float:
        """Half the Brier score."""
        errors = outputs.matrix - self.as_outputs(y)
        return float(np.average((errors**2).sum(axis=1), weights=self.row_weights(y)) / 2)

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


@dataclass(frozen=True, eq=False)
class QuantityTarget(Target):
    """Numbers. The `values` are a uniform sample of the table's `size`, and `edges` part their ranges."""

    values: Floats
    size: float
    edges: Floats

    task: ClassVar[str] = "regression"

    @classmethod
    def of(cls, values: Floats, size: float | None = None) -> Self:
        """Without a `size`, the values are the whole table."""
        return cls(values, len(values) if size is None else size, range_edges(values))

    @property
    def rows(self) -> float:
        return self.size

    @property
    def width(self) -> int:
        return 1

    @property
    def is_skewed(self) -> bool:
        """Whether it is positive with a long upper tail, so that a log scale may suit it."""
        deviations = self.values - self.values.mean()
        return bool(self.values.min() >= 0 and (deviations**3).mean() > deviations.std() ** 3)

    def as_classes(self) -> ClassTarget:
        edges = [f"{edge:.10g}" for edge in self.edges]
        labels = [*(f"up to {edge}" for edge in edges), f"over {edges[-1]}" if edges else "any"]
        counts = np.bincount(self.strata(self.values), minlength=len(labels))
        return ClassTarget(tuple(labels), counts * (self.size / len(self.values)))

    def as_outputs(self, y: Floats) -> Floats:
        return y[:, None]

    def scored_rows(self, y: Floats, outputs: ModelOutputs, metric: str) -> Residuals:
        return Residuals.of(y, outputs.decide(metric))

    def influence(self, y: Floats, outputs: ModelOutputs, metric: str) -> Floats:
        influence = METRICS[metric].influence(self.scored_rows(y, outputs, metric))
        return np.asarray(influence - influence.mean())

    def squared_error(self, y: Floats, outputs: ModelOutputs) -> float:
        """The share of the variance that is not explained."""
        return 1 - METRICS["r2"].formula(self.scored_rows(y, outputs, "r2"))

    def encode(self, values: pl.Series) -> Floats:
        """A missing value is NaN."""
        return values.to_numpy().astype(float)

    def strata(self, y: Floats) -> Indices:
        return np.searchsorted(self.edges, y)

    def row_weights(self, y: Floats, balance: float = 0.0) -> Floats:
        return np.full(len(y), self.size / len(y))

    def part(self, y: Floats, rows: Indices) -> Self:
        return replace(self, values=y[rows], size=self.size * len(rows) / len(y))

    def joined(self, others: Sequence[Self]) -> Self:
        parts = self, *others
        values = np.concatenate([part.values for part in parts])
        return replace(self, values=values, size=sum(part.size for part in parts))

    def baseline(self, metric: str) -> float:
        """The score of predicting the mean."""
        return METRICS[metric].formula(Residuals.of(self.values, self.values.mean()))
