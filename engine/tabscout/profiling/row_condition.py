"""A choice of rows, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class RowCondition:
    """One test of rows.

    `values` (None stands for missing) or `low` (inclusive) and `high` (exclusive) test the column's values,
    with dates as seconds since 1970. `contains` searches its text, or every column's if there is no column.
    `rows` lists them by number.
    """

    column: str | None = None
    values: tuple[str | float | None, ...] = ()
    low: float | None = None
    high: float | None = None
    contains: str = ""
    negated: bool = False
    rows: tuple[int, ...] = ()  # Counted from 0.


def as_compared(values: pl.Series) -> pl.Series:
    """Typed values, with dates as seconds since 1970."""
    values = values.alias("")
    return values.dt.epoch("ms") / 1000 if values.dtype.is_temporal() else values


def matches(values: pl.Series, where: RowCondition) -> pl.Series:
    """Which of a column's typed values pass. A missing one is neither inside a range nor outside it."""
    values = as_compared(values)
    if where.values:
        passed = values.is_in([value for value in where.values if value is not None])
        passed = passed.fill_null(None in where.values)
    else:
        passed = values >= (float("-inf") if where.low is None else where.low)
        passed = passed if where.high is None else passed & (values < where.high)
    return (~passed if where.negated else passed).fill_null(False)
