"""What a model answers for some rows: class probabilities, or values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.metrics import METRICS


@dataclass(frozen=True)
class ModelOutputs(ABC):
    """Arrays with a row for each row that was answered."""

    @classmethod
    def merged(cls, parts: Sequence[Self], merge: Callable[[list[Floats]], Floats]) -> Self:
        """Outputs of the parts' kind, each array of which is made from theirs."""
        names = [field.name for field in fields(parts[0])]
        return type(parts[0])(*(merge([getattr(part, name) for part in parts]) for name in names))

    def take(self, rows: Indices) -> Self:
        return self.merged([self], lambda arrays: arrays[0][rows])

    @property
    @abstractmethod
    def matrix(self) -> Floats:
        """A column for each class's probability in the table, or one for the values."""

    def suited_to(self, metric: str) -> Floats:
        """The matrix from which the metric's predictions follow."""
        return self.matrix

    @abstractmethod
    def decide(self, metric: str) -> NDArray[Any]:
        """The predictions, encoded as `y` is."""


@dataclass(frozen=True)
class ClassProbabilities(ModelOutputs):
    """Probabilities under the table's own class shares, and as if all classes were equally common."""

    natural: Floats
    balanced: Floats

    @property
    def matrix(self) -> Floats:
        return self.natural

    def suited_to(self, metric: str) -> Floats:
        """The probabilities whose largest is the best decision: either kind, or a geometric mean of both."""
        balance = METRICS[metric].balance
        if balance in (0, 1):
            return self.balanced if balance else self.natural
        return normalized((self.natural + 1e-6) ** (1 - balance) * (self.balanced + 1e-6) ** balance)

    def decide(self, metric: str) -> Indices:
        return np.asarray(self.suited_to(metric).argmax(axis=1))


@dataclass(frozen=True)
class DecidedClasses(ModelOutputs):
    """Probabilities, and the decisions that a rule has made from them whatever the metric."""

    probabilities: Floats
    decisions: Indices

    @property
    def matrix(self) -> Floats:
        return self.probabilities

    def decide(self, metric: str) -> Indices:
        return self.decisions


@dataclass(frozen=True)
class PredictedValues(ModelOutputs):
    """A value for each row, in the target's units."""

    values: Floats

    @property
    def matrix(self) -> Floats:
        return self.values[:, None]

    def decide(self, metric: str) -> Floats:
        return self.values


def normalized(weights: Floats) -> Floats:
    """Rows scaled to sum to one. A row of zeros becomes uniform."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, 1.0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
