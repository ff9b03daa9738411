"""A choice of rows, as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Where:
    """The rows that meet all that is given.

    `values` (None stands for missing), `low` (inclusive) and `high` (exclusive) test the column's values,
    with dates as seconds since 1970. `contains` searches its text, or every column's if there is no column.
    """

    column: str | None = None
    values: tuple[str | float | None, ...] = ()
    low: float | None = None
    high: float | None = None
    contains: str = ""
    negated: bool = False
    rows: tuple[int, ...] = ()  # Counted from 0.
