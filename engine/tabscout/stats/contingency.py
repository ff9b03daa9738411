"""Contingency tables of coded columns, and Pearson's chi-squared of one table or of a stack of them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabscout.stats.arrays import Floats, Indices

CELLS_AT_ONCE = 250_000


def contingency(first: NDArray[Any], second: NDArray[Any], shape: tuple[int, int] | None = None) -> Indices:
    """How often each pair of non-negative codes occurs: a row for each code of `first`.

    If `first` is a matrix, each of its rows is crossed with `second`, which gives a stack of tables.
    """
    height, width = shape or _shape(first, second)
    stack = first.shape[:-1]
    tables = int(np.prod(stack))
    starts = height * np.arange(tables).reshape(*stack, 1)
    cells = (starts + first) * width + second
    return np.bincount(cells.ravel("K"), minlength=tables * height * width).reshape(*stack, height, width)


def contingency_stacks(columns: NDArray[Any], other: NDArray[Any]) -> Iterator[Indices]:
    """Each coded column's table with `other`, in stacks of bounded size."""
    height, width = _shape(columns, other)
    step = max(1, CELLS_AT_ONCE // max(len(other), height * width))
    for start in range(0, len(columns), step):
        yield contingency(columns[start : start + step], other, (height, width))


def chi_squared(tables: NDArray[Any]) -> Floats:
    down, across = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    total = down.sum(axis=-2, keepdims=True)
    expected = down * across / np.where(total > 0, total, 1)
    return np.asarray(((tables - expected) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=(-2, -1)))


def degrees_of_freedom(tables: NDArray[Any]) -> Indices:
    return np.asarray(_free_sides(tables).prod(axis=0))


def independence_p_value(table: NDArray[Any]) -> float:
    """Of Pearson's test. Columns too thin for its approximation are pooled into the largest."""
    sizes = table.sum(axis=0)
    is_thin = sizes < 2 * np.count_nonzero(table.any(axis=1))
    is_thin[sizes.argmax()] = False
    pooled = np.where(is_thin, 0, table)
    pooled[:, sizes.argmax()] += table[:, is_thin].sum(axis=1)
    free = degrees_of_freedom(pooled)
    return chi_squared_tail(float(chi_squared(pooled)), int(free)) if free > 0 else 1.0


def chi_squared_tail(statistic: float, free: int) -> float:
    """The survival function, as a finite sum. Importing SciPy's would add a tenth to a profile's time."""
    if (half := statistic / 2) <= 0:
        return 1.0
    powers = np.arange(free % 2 / 2, free / 2 - 0.5)
    terms = np.exp(powers * math.log(half) - half - [math.lgamma(power + 1) for power in powers])
    return float(terms.sum()) + (math.erfc(math.sqrt(half)) if free % 2 else 0.0)


def cramers_v(tables: NDArray[Any], *, corrected: bool = False) -> Floats:
    """Cramér's V. If `corrected`, with Bergsma's allowance for what chance gives."""
    rows = np.maximum(2 if corrected else 1, tables.sum(axis=(-2, -1)))
    phi_squared, free = chi_squared(tables) / rows, _free_sides(tables).astype(float)
    if corrected:
        phi_squared = phi_squared - free.prod(axis=0) / (rows - 1)
        free = free - free**2 / (rows - 1)
    most = free.min(axis=0)
    return np.asarray(np.sqrt(np.clip(phi_squared / np.where(most > 1e-9, most, np.inf), 0, 1)))


def _shape(first: NDArray[Any], second: NDArray[Any]) -> tuple[int, int]:
    return int(first.max(initial=0)) + 1, int(second.max(initial=0)) + 1


def _free_sides(tables: NDArray[Any]) -> Indices:
    """The rows and the columns that are not empty, each less one."""
    return np.array([tables.any(axis=axis).sum(axis=-1) - 1 for axis in (-1, -2)])


def with_row_totals(table: Indices, totals: Floats) -> Indices:
    """The table with each row that has any counts scaled to its total, in whole numbers that add up to it."""
    scaled = table * (totals / table.sum(axis=1).clip(1))[:, None]
    return np.asarray(np.diff(scaled.cumsum(axis=1).round(), axis=1, prepend=0), dtype=np.intp)
