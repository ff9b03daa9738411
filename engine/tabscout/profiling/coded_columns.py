"""Columns of any kind as small codes in one matrix, so that thousands of them are compared at once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.profiling.row_condition import as_compared
from tabscout.stats.ranks import Ranks

BINS = 16
SHAPE_BINS = 10
MAX_LEVELS = 250
CELLS_AT_ONCE = 250_000
MISSING = 0


@dataclass(frozen=True)
class CodedColumns:
    """Columns as matrices of small codes, each with a row for each column of the table.

    `codes` are a quantity's bins of equal frequency, or a label's levels with the rarest taken as one.
    `scores` are centred and of unit length, so their products are correlations: a quantity's ranks, or for a
    label an arbitrary number that does not depend on how its levels are spelled. `ranks` number a column's
    values in order, from 1, with equal numbers for equal values. `shapes` are a quantity's counts in bins of
    equal width.
    """

    codes: NDArray[np.uint8]
    scores: NDArray[np.float32]
    ranks: Ranks
    shapes: NDArray[np.intp]
    ordered: NDArray[np.bool_]

    @cached_property
    def present(self) -> NDArray[np.intp]:
        """How many cells of each column hold a value."""
        return np.asarray(np.count_nonzero(self.ranks, axis=1))


def quantities(values: pl.Series) -> NDArray[np.float64]:
    """A numeric or datetime column as floats, with NaN for missing and dates as seconds since 1970."""
    return as_compared(values).to_numpy()


def level_codes(values: pl.Series) -> NDArray[np.intp]:
    """Each value's place among the distinct ones, from 1, with 0 for missing."""
    return values.rank("dense").fill_null(MISSING).to_numpy().astype(np.intp)


def code_columns(
    columns: Sequence[pl.Series], rows: NDArray[np.intp], progress: Progress = silent
) -> CodedColumns:
    ordered = np.array([column.dtype != pl.String for column in columns], dtype=bool)
    codes = np.zeros((len(columns), len(rows)), np.uint8)
    scores = np.zeros(codes.shape, np.float32)
    ranks = np.zeros(codes.shape, np.min_scalar_type(len(rows)))
    shapes = np.zeros((len(columns), SHAPE_BINS), np.intp)
    step = max(1, CELLS_AT_ONCE // max(1, len(rows)))
    for start in range(0, len(columns) if len(rows) else 0, step):
        progress(ProgressStep("Checking the columns", start, len(columns), "columns"))
        part = slice(start, start + step)
        matrix = _matrix(columns[part], rows)
        codes[part], scores[part], ranks[part], shapes[part] = _code(matrix, ordered[part])
    return CodedColumns(codes, scores, ranks, shapes, ordered)


def _matrix(columns: Sequence[pl.Series], rows: NDArray[np.intp]) -> NDArray[np.float64]:
    """Labels become their hashes, and missing cells infinite, which sorts them last."""
    matrix, length = np.empty((len(columns), len(rows))), len(columns[0])
    by_type = defaultdict(list)
    for place, column in enumerate(columns):
        by_type[column.dtype].append(place)
    # Columns are joined, since each call into polars costs more than a short column.
    for dtype, places in by_type.items():
        cells = pl.concat([columns[place] for place in places], rechunk=False).alias("")
        if len(rows) < length:
            cells = cells.gather((np.arange(len(places))[:, None] * length + rows).ravel())
        numbers = (
            np.where(cells.is_null().to_numpy(), np.nan, cells.hash().to_numpy())
            if dtype == pl.String
            else quantities(cells)
        )
        matrix[places] = numbers.reshape(len(places), -1)
    return np.nan_to_num(matrix, copy=False, nan=np.inf)


def _code(matrix: NDArray[np.float64], ordered: NDArray[np.bool_]) -> tuple[NDArray[Any], ...]:
    """Work on runs of equal values in each sorted column, then spread the results over their cells."""
    height, width = matrix.shape
    order = matrix.argsort(axis=1)
    cells = (order + np.arange(height)[:, None] * width).ravel()
    values = matrix.ravel()[cells]
    begins = np.r_[True, values[1:] != values[:-1]]
    begins[::width] = True
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=matrix.size)
    column, offset = np.divmod(starts, width)
    missing = np.isinf(values[starts])

    present = np.maximum(1, np.isfinite(matrix).sum(axis=1))
    rank = np.where(missing, 0.5, (offset + lengths / 2) / present[column])
    common = ~missing & (lengths > max(1, width // MAX_LEVELS))
    common_so_far = np.cumsum(common)
    common_in_earlier_columns = (common_so_far - common)[offset == 0]
    place_in_column = common_so_far - common_in_earlier_columns[column]
    level = np.where(common, 1 + place_in_column, 1)  # The rare labels share level 1.
    quantile_bin = 1 + (rank * BINS).astype(int)
    code = np.where(ordered[column], quantile_bin, level)
    code[missing] = MISSING
    first_row = np.minimum.reduceat(order.ravel(), starts)
    arbitrary = np.random.default_rng(0).random(size=(width,))[first_row]
    score = np.where(ordered[column], rank, arbitrary)

    run = np.empty(matrix.shape, np.intp)
    run.ravel()[cells] = np.cumsum(begins) - 1
    shapes = _shapes(values.reshape(matrix.shape), present)
    return code[run], _unit_length(score[run]), np.where(missing, MISSING, 1 + offset)[run], shapes


def _shapes(ascending: NDArray[np.float64], present: NDArray[np.intp]) -> NDArray[np.intp]:
    """The outer bins take the farthest 0.5% too, so that an outlier does not flatten the rest."""
    columns, tail = np.arange(len(ascending)), present // 200
    low, high = ascending[columns, tail, None], ascending[columns, present - 1 - tail, None]
    with np.errstate(all="ignore"):
        below = [(ascending < low + (high - low) * n / SHAPE_BINS).sum(axis=1) for n in range(1, SHAPE_BINS)]
    return np.diff([0 * present, *below, present], axis=0).T


def _unit_length(scores: NDArray[Any]) -> NDArray[np.float32]:
    centred = scores - scores.mean(axis=-1, keepdims=True)
    length = np.linalg.norm(centred, axis=-1, keepdims=True)
    return np.asarray(centred / np.where(length > 1e-9, length, np.inf), np.float32)
