"""The one rule by which a trained classifier's labels follow from its probabilities."""

from dataclasses import dataclass

import numpy as np

from tabscout.models.decisions.calibration import Calibration
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.outputs import DecidedClasses, ModelOutputs

# Probabilities are written with so many decimals, and the written ones decide.
DECIMALS = 6


@dataclass(frozen=True)
class DecisionRule:
    """The `positive` class if its probability reaches the `threshold`. Else the largest weighted probability.

    Two classes always have a threshold. `costs` are those of missing a row of each class, if they were given.
    """

    weights: tuple[float, ...]
    positive: int | None = None
    threshold: float | None = None
    costs: tuple[float, ...] | None = None
    calibration: Calibration | None = None

    def outputs(self, combined: ModelOutputs) -> DecidedClasses:
        probabilities = combined.matrix if self.calibration is None else self.calibration(combined)
        return DecidedClasses(probabilities, self.decide(probabilities))

    def decide(self, probabilities: Floats) -> Indices:
        weighted = probabilities * self.weights
        if self.threshold is not None and self.positive is not None:
            is_flagged = probabilities[:, self.positive].round(DECIMALS) >= self.threshold
            weighted[:, self.positive] = np.where(is_flagged, np.inf, -1)
        return np.asarray(weighted.argmax(axis=1))

    def check(self, classes: int) -> None:
        """Raises ValueError if a stored rule is damaged."""
        calibration = self.calibration or Calibration.neutral("accuracy", np.ones(classes))
        lists = self.weights, self.costs or self.weights, calibration.priors, calibration.intercepts
        least = min(*self.weights, *(self.costs or ()), calibration.slope, calibration.smoothing)
        has_threshold = self.threshold is None or (self.positive is not None and 0 <= self.threshold <= 1)
        if {*map(len, lists)} != {classes} or least <= 0 or not has_threshold:
            raise ValueError("its decision rule does not match its classes")
        if not 0 <= (self.positive or 0) < classes or calibration.metric not in METRICS:
            raise ValueError("its positive class or its metric does not exist")
