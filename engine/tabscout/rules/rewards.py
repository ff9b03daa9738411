"""What giving a class or a value to a row earns, which is all that corrections need to know of the target."""

from abc import ABC, abstractmethod

import numpy as np

from tabscout.rules.fitting import typical_value
from tabscout.rules.thresholds import noise_price
from tabscout.rules.typed_conditions import as_number
from tabscout.stats.arrays import Floats, Mask
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.metrics import METRICS

NEEDY_CLASSES = 5
# A change to rules for a quantity must save this many rows' mean loss.
VALUE_PRICE = 4.0
# New rules are sought for the targets of this share of the rows that are missed by most.
WORST_SHARE = 0.05


class Rewards(ABC):
    """For the rows of `data`. Labels are as rules write them."""

    def __init__(self, data: LabeledData) -> None:
        self.data = data

    @abstractmethod
    def of(self, label: str | None) -> Floats:
        """Each row's reward for the label, or for being covered by no rule."""

    @abstractmethod
    def best_label(self, rows: Mask) -> str:
        """The one that earns most on these rows."""

    @abstractmethod
    def needed_labels(self, earned: Floats) -> list[str]:
        """Those for which a new rule is worth a search."""

    @abstractmethod
    def price(self, earned: Floats) -> float:
        """What a change must earn to be more than noise."""


class ClassRewards(Rewards):
    """A row earns its weight for its own class."""

    def __init__(self, data: LabeledData, weights: Floats) -> None:
        super().__init__(data)
        self.weights = weights

    def of(self, label: str | None) -> Floats:
        classes = self.data.classes
        return np.where(self.data.y == (classes.index(label) if label in classes else -1), self.weights, 0)

    def best_label(self, rows: Mask) -> str:
        return self.data.classes[int(np.bincount(self.data.y[rows], self.weights[rows]).argmax())]

    def needed_labels(self, earned: Floats) -> list[str]:
        lost = np.bincount(self.data.y, self.weights - earned, len(self.data.classes))
        return [self.data.classes[code] for code in np.argsort(-lost, kind="stable")[:NEEDY_CLASSES]]

    def price(self, earned: Floats) -> float:
        return max(0.4, noise_price((earned == 0) @ self.weights**2))


class ValueRewards(Rewards):
    """A row loses its squared or absolute error, in units in which the mean loses 100 on average."""

    def __init__(self, data: LabeledData, metric: str) -> None:
        super().__init__(data)
        self.metric, self.power = metric, METRICS[metric].error_power
        self.unit = float(np.mean(np.abs(data.y - data.y.mean()) ** self.power)) / 100 or 1.0

    def of(self, label: str | None) -> Floats:
        value = self.data.y.mean() if label is None else as_number(label)
        return np.asarray(-(np.abs(self.data.y - value) ** self.power) / self.unit)

    def best_label(self, rows: Mask) -> str:
        return typical_value(self.data.y[rows], self.metric)

    def needed_labels(self, earned: Floats) -> list[str]:
        y = self.data.y
        worst = y[earned <= np.quantile(earned, WORST_SHARE)]
        values = np.r_[np.quantile(worst, [0.1, 0.5, 0.9]), np.quantile(y, [0.2, 0.8])]
        return [*map(str, np.unique(values).tolist())]

    def price(self, earned: Floats) -> float:
        return max(0.4, -VALUE_PRICE * float(earned.mean()))
