"""How much a model's outputs depend on its columns."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tabscout.models.importance import likeliest_groups
from tabscout.stats.arrays import Floats
from tabscout.stats.sampling import uniform_sample
from tabscout.tasks.labeled_data import LabeledData

# The rows that are predicted for all columns together, and the least and most for one.
PREDICTED_ROWS, MIN_ROWS, MAX_ROWS = 6000, 60, 400


def importances(
    outputs: Callable[[Floats], Floats],
    unit: float,
    data: LabeledData,
    positions: Mapping[str, Sequence[int]],
) -> dict[str, float]:
    """For each column, how far the outputs move when it is shuffled. Of very many, only the likeliest."""
    names = list(positions)
    measured = [names[index] for index in likeliest_groups(data, list(positions.values()))]
    return shuffled_distances(outputs, unit, data.X, {name: positions[name] for name in measured})


def shuffled_distances(
    outputs: Callable[[Floats], Floats], unit: float, among: Floats, positions: Mapping[str, Sequence[int]]
) -> dict[str, float]:
    """For each of these columns, how far the outputs move when it is shuffled `among` some rows."""
    rows = int(np.clip(PREDICTED_ROWS // len(positions), MIN_ROWS, MAX_ROWS))
    X = among[np.resize(uniform_sample(rows, len(among), 0), rows)]
    donors, before = among[np.random.default_rng(0).integers(len(among), size=rows)], outputs(X)

    def moved(columns: Sequence[int]) -> float:
        shuffled = X.copy()
        shuffled[:, columns] = donors[:, columns]
        return round(output_distance(before, outputs(shuffled), unit), 4)

    return {name: moved(columns) for name, columns in positions.items()}


def output_distance(before: Floats, after: Floats, unit: float) -> float:
    """From 0 to 1: the mean total variation between probabilities, or half the mean change of values.

    With the target's mean deviation as the `unit`, values of 0 and 1 move as two even classes would.
    """
    return min(1.0, float(np.abs(after - before).sum(axis=1).mean() / 2 / unit))
