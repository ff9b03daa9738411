"""Calibrated probabilities: Platt scaling, for any number of classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tabscout.stats.arrays import Floats
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.outputs import ModelOutputs
from tabscout.tasks.priors import softmax_of

MIN_SMOOTHING = 1e-9


@dataclass(frozen=True)
class Calibration:
    """Turns the outputs that suit a `metric` into probabilities under the table's class shares, the `priors`.

    Each class's likelihood ratio is smoothed, since trees answer exactly zero, and its logarithm is scaled
    by the `slope`. So the order of the rows stays the same. The defaults change nothing but the priors.
    """

    metric: str
    priors: tuple[float, ...]
    intercepts: tuple[float, ...]
    slope: float = 1.0
    smoothing: float = MIN_SMOOTHING

    @classmethod
    def neutral(cls, metric: str, priors: Floats) -> Self:
        return cls(metric, tuple(priors.tolist()), (0.0,) * len(priors))

    def __call__(self, outputs: ModelOutputs) -> Floats:
        evidence = np.log(self.likelihood_ratios(outputs) + self.smoothing)
        with np.errstate(divide="ignore"):  # A class that only a test file has.
            return softmax_of(self.slope * evidence + self.intercepts + np.log(self.priors))

    def weights_for(self, balance: float) -> list[float]:
        """The weights on the probabilities that decide as a metric with this `balance` does."""
        return [max(prior, MIN_SMOOTHING) ** -balance for prior in self.priors]

    def likelihood_ratios(self, outputs: ModelOutputs) -> Floats:
        """How many times as likely each class is as for a row of which nothing is known."""
        usual = np.clip(self.priors, MIN_SMOOTHING, 1) ** (1 - METRICS[self.metric].balance)
        return np.asarray(outputs.suited_to(self.metric) / (usual / usual.sum()))
