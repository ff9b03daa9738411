"""What fits will cost, and how much of the time is left for them."""

import math
import time
from collections.abc import Iterable

from tabscout.models.capacity import (
    max_training_rows,
)
from tabscout.models.curves import LearningCurves
from tabscout.models.fit_cache import FitCache
from tabscout.models.model import Model

# Until it has run, a variant is taken to cost this many times what its parent does.
VARIANT_COST = 2.0


class Budget:
    """A time limit, with forecasts of fits in seconds on the clock, scaled from the fits made so far."""

    def __init__(self, cache: FitCache, curves: LearningCurves, seconds: float | None, began: float) -> None:
        self.cache, self.curves, self.began = cache, curves, began
        self.seconds, self.limited = seconds or math.inf, seconds is not None

    def left(self, share: float = 1.0) -> float:
        """The seconds until this share of the budget is spent."""
        return share * self.seconds - (time.monotonic() - self.began)

    def cost(self, model: Model, rows: int) -> float:
        """The seconds of one fit with its predictions, or 0 for a model that has not run."""
        parent = model.parent
        limit = max_training_rows(model, self.cache.splits[0].train)
        for name, factor in ((model.name, 1.0), (parent, VARIANT_COST)):
            if measured := self.cache.measured(name):
                growth = self.curves.cost_ratio(parent, measured.rows, min(rows, limit or rows))
                predictions = measured.predictions
                return (
                    factor
                    * self.cache.slowness
                    * growth
                    * (predictions.fit_seconds + predictions.predict_seconds)
                )
        return 0.0

    def duration(self, costs: Iterable[float]) -> float:
        """The seconds that fits take when they share the workers, the longest first."""
        loads = [0.0] * self.cache.runner.width
        for cost in sorted(costs, reverse=True):
            loads[loads.index(min(loads))] += cost
        return max(loads)

    def affordable_rows(self, model: Model, rows: int, share: float) -> int:
        """As many of the `rows` as one fit can take in the time left, but no fewer than it has had."""
        least, left = min([rows, *self.cache.sizes(model.name)[-1:]]), self.left(share)
        while rows > least and self.cost(model, rows) > left:
            rows = max(least, int(0.9 * rows))
        return rows
