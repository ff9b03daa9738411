"""How much a model's probabilities depend on its columns."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tabscout.models.importance import likeliest_groups
from tabscout.stats.arrays import Floats
from tabscout.stats.sampling import uniform_sample
from tabscout.tasks.labeled_data import LabeledData

# The rows that are predicted for all columns together, and the least and most for one.
PREDICTED_ROWS, MIN_ROWS, MAX_ROWS = 6000, 60, 400

Probabilities = Callable[[Floats], Floats]


def importances(
    probabilities: Probabilities, data: LabeledData, positions: Mapping[str, Sequence[int]]
) -> dict[str, float]:
    """For each column, the probability that moves when it is shuffled. Of very many, only the likeliest."""
    names, random = list(positions), np.random.default_rng(0)
    measured = [names[index] for index in likeliest_groups(data, list(positions.values()))]
    rows = int(np.clip(PREDICTED_ROWS // len(measured), MIN_ROWS, MAX_ROWS))
    X = data.X[np.resize(uniform_sample(rows, len(data), 0), rows)]
    donors, before = data.X[random.integers(len(data), size=rows)], probabilities(X)

    def moved(columns: Sequence[int]) -> float:
        shuffled = X.copy()
        shuffled[:, columns] = donors[:, columns]
        return round(moved_probability(before, probabilities(shuffled)), 4)

    return {name: moved(positions[name]) for name in measured}


def moved_probability(before: Floats, after: Floats) -> float:
    """The mean total variation distance between two sets of answers."""
    return min(1.0, float(np.abs(after - before).sum(axis=1).mean() / 2))
