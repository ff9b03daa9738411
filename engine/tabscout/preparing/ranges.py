"""Ranges of a numeric target, which stand in for classes in the methods that need those."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.target import QuantityTarget


def in_ranges(data: LabeledData) -> LabeledData:
    """The rows with classes. A quantity is cut on these very rows, and not where the whole table's is."""
    return data if data.classes else replace(data, target=QuantityTarget.of(data.y)).as_classes()


def range_codes(y: Floats, edges: Sequence[float] | Floats) -> Indices:
    """Each row's range, or -1 if it has no value."""
    return np.where(np.isfinite(y), np.searchsorted(edges, y), -1)


def range_labels(edges: Sequence[float] | Floats) -> tuple[str, ...]:
    return QuantityTarget(np.zeros(1), 1, np.asarray(edges)).as_classes().labels
