"""Whether equal rows are copies of each other, or equal by chance."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Chance explains the equal rows if independent columns would give at least this share of them.
NATURAL_SHARE = 0.25
FEW_PAIRS = 20  # Up to so many, the pairs of equal rows are about as many as the rows that repeat.
NO_PAIRS = 0.01


def expected_equal_pairs(columns: Iterable[NDArray[Any]], rows: int) -> float:
    """The pairs of equal rows among `rows`, if the columns were independent and had these frequencies."""
    pairs = rows * (rows - 1) / 2
    for values in columns:
        counts = np.unique(values, return_counts=True)[1].astype(float)
        pairs *= counts @ (counts - 1) / max(1, len(values) * (len(values) - 1))
        if pairs < NO_PAIRS:
            return 0.0
    return float(pairs)


def chance_explains(repeats: int, expected: float) -> bool:
    """Whether so many repeated rows are no surprise, where chance alone gives `expected`."""
    return expected >= NATURAL_SHARE * repeats or repeats <= expected + 3 * math.sqrt(expected)


def has_copies(cells: NDArray[np.uint64]) -> bool:
    """Whether rows repeat, and far more than independent columns would make them. Cells are hashes."""
    if not (repeats := _repeats(cells)):
        return False
    expected = expected_equal_pairs(cells.T, len(cells))
    if expected > FEW_PAIRS:
        expected = _repeats(np.random.default_rng(0).permuted(cells, axis=0))
    return not chance_explains(repeats, expected)


def _repeats(cells: NDArray[np.uint64]) -> int:
    """By the rows' hashes, which is ten times as quick as sorting the rows."""
    weights = np.random.default_rng(0).integers(2**64, size=cells.shape[1], dtype=np.uint64) | np.uint64(1)
    return len(cells) - len(np.unique(cells @ weights))
