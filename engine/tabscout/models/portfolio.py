"""Which configuration to try next: the one that best complements those tried, as in TabRepo.

A configuration is a model of the catalogue, or one of its variants.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tabscout.stats.arrays import Floats

# The weight of a past dataset falls by e with every so many that are more similar.
NEIGHBOURS = 25
# Keeps ratios finite where an error is near zero.
ERROR_FLOOR = 0.01
# As logarithms of a ratio to the best error: what is still of use in a blend, and what is of none.
NEAR, USELESS = 0.08, 0.4
# Variants of one model err alike, so a second must be nearer.
NEAR_SIBLING = 0.01
# So do these models.
KIN = {"gradient_boosting": "lightgbm", "lda": "logistic"}
# What makes two datasets unlike, beside the pattern of the errors: their level, and the number of rows.
LEVEL_WEIGHT, SIZE_WEIGHT = 0.1, 0.03
# Under a budget, a gain is divided by this power of its cost.
COST_POWER = 0.2


class PastDataset(NamedTuple):
    """A dataset of the base, with the errors and CPU seconds of the configurations that were tried on it."""

    rows: float
    weight: float
    errors: Mapping[str, float]
    seconds: Mapping[str, float]


class Portfolio:
    """Orders the configurations with these `names`, for a table of so many `rows`."""

    def __init__(self, past: Sequence[PastDataset], names: Sequence[str], rows: int) -> None:
        past = [dataset for dataset in past if not dataset.errors.keys().isdisjoint(names)]
        self._place = {name: place for place, name in enumerate(names)}
        self._losses = np.log(_table([dataset.errors for dataset in past], names) + ERROR_FLOOR)
        self._costs = np.log(_table([dataset.seconds for dataset in past], names) + 1e-3)
        self._weights = np.array([dataset.weight for dataset in past])
        self._size_gaps = np.array([abs(math.log(dataset.rows / rows)) for dataset in past])

    def order(
        self, errors: Mapping[str, float], tried: Collection[str], untried: Sequence[str], by_cost: bool
    ) -> list[str]:
        """The `untried`, each placed by what it added to all before it, on datasets with like `errors`.

        One that the base knows nothing of comes first.
        """
        known = np.isfinite(self._losses).sum(axis=0)
        order = [name for name in untried if not known[self._place[name]]]
        waiting = [name for name in untried if name not in order]
        if not waiting:
            return order
        weights = self._similarities(errors) * self._weights
        regrets = np.nan_to_num(self._losses - np.nanmin(self._losses, axis=1, keepdims=True), nan=np.inf)
        costs = np.exp(COST_POWER * by_cost * self._relative_costs(weights))
        best = regrets[:, [self._place[name] for name in tried]].min(axis=1, initial=USELESS)
        while waiting:
            places = [self._place[name] for name in waiting]
            parents = {_parent(name) for name in (*tried, *order)}
            near = [NEAR_SIBLING if _parent(name) in parents else NEAR for name in waiting]
            gains = weights @ np.sqrt((best[:, None] + near - regrets[:, places]).clip(0))
            order.append(waiting.pop(int(np.argmax(gains / costs[places]))))
            best = np.minimum(best, regrets[:, self._place[order[-1]]])
        return order

    def _similarities(self, errors: Mapping[str, float]) -> Floats:
        distances, neighbours = SIZE_WEIGHT * self._size_gaps, max(NEIGHBOURS, len(self._weights) / 3)
        if len(errors) > 1:
            own = np.log(np.array(list(errors.values())) + ERROR_FLOOR)
            apart = np.ma.masked_invalid(self._losses[:, [self._place[name] for name in errors]] - own)
            unlike = np.ma.masked_where(
                apart.count(axis=1) < 2, apart.std(axis=1) + LEVEL_WEIGHT * abs(apart.mean(axis=1))
            )
            # A dataset that cannot be compared, such as one with only a choice by hand, counts as near.
            distances = distances + unlike.filled(np.quantile(np.r_[unlike.compressed(), USELESS], 0.1))
            neighbours = NEIGHBOURS
        return np.asarray(np.exp(-np.sort(distances).searchsorted(distances) / neighbours))

    def _relative_costs(self, weights: Floats) -> Floats:
        """Each configuration's usual log cost, less that of the others on the same datasets."""
        costs = np.ma.masked_invalid(self._costs)
        relative = costs - costs.mean(axis=1, keepdims=True)
        return np.ma.filled(np.ma.average(relative, axis=0, weights=weights), 0)


def _parent(name: str) -> str:
    parent = name.partition("/")[0]
    return KIN.get(parent, parent)


def _table(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    return np.array([[row.get(name, np.nan) for name in names] for row in rows]).reshape(-1, len(names))
