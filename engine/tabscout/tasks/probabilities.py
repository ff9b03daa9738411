"""A model's class probabilities, and the decisions that each metric calls for."""

from dataclasses import dataclass

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.metrics import METRICS


@dataclass(frozen=True)
class ClassProbabilities:
    """Probabilities under the table's own class shares, and as if all classes were equally common."""

    natural: Floats
    balanced: Floats

    def suited_to(self, metric: str) -> Floats:
        """The probabilities whose largest is the best decision: either kind, or a geometric mean of both."""
        balance = METRICS[metric].balance
        if balance in (0, 1):
            return self.balanced if balance else self.natural
        return normalized((self.natural + 1e-6) ** (1 - balance) * (self.balanced + 1e-6) ** balance)

    def decide(self, metric: str) -> Indices:
        return np.asarray(self.suited_to(metric).argmax(axis=1))


def normalized(weights: Floats) -> Floats:
    """Rows scaled to sum to one. A row of zeros becomes uniform."""
    weights = np.where(weights.any(axis=1, keepdims=True), weights, 1.0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
