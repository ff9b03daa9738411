"""What fits will cost, and how much of the time is left for them."""

import math
import time
from collections.abc import Iterable

from tabscout.core.jobs import width
from tabscout.models.curves import Curves
from tabscout.models.fit_cache import FitCache
from tabscout.models.model import Model

# Until it has run, a variant is taken to cost this many times what its parent does.
VARIANT_COST = 2.0


class Budget:
    """Costs are in seconds on the clock, scaled from the fits that the bench has seen."""

    def __init__(self, bench: FitCache, curves: Curves, seconds: float | None, began: float) -> None:
        self.bench, self.curves, self.began = bench, curves, began
        self.seconds, self.limited = seconds or math.inf, seconds is not None

    def left(self, share: float = 1.0) -> float:
        """Until this share of the budget is spent."""
        return share * self.seconds - (time.monotonic() - self.began)

    def cost(self, model: Model, rows: int) -> float:
        """Of one fit with its predictions. Nothing is known of a model that has not run."""
        parent = model.name.partition("/")[0]
        for name, factor in ((model.name, 1.0), (parent, VARIANT_COST)):
            if standing := self.bench.standing(name):
                growth = self.curves.cost_ratio(parent, standing.rows, min(rows, model.most_rows or rows))
                outcome = standing.outcome
                return factor * self.bench.slowness * growth * (outcome.fit_seconds + outcome.predict_seconds)
        return 0.0

    def duration(self, costs: Iterable[float]) -> float:
        """Of fits that share the workers, the longest first."""
        loads = [0.0] * width(self.bench.executor)
        for cost in sorted(costs, reverse=True):
            loads[loads.index(min(loads))] += cost
        return max(loads)

    def affordable_rows(self, model: Model, rows: int, share: float) -> int:
        """As many of the `rows` as one fit can take in the time left, but no fewer than it has had."""
        least, left = min([rows, *self.bench.sizes(model.name)[-1:]]), self.left(share)
        while rows > least and self.cost(model, rows) > left:
            rows = max(least, int(0.9 * rows))
        return rows
