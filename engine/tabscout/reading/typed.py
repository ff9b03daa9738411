"""Cells that their source has typed: which types are values as they are, and how any type is spelled."""

import polars as pl


def is_quantity(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (pl.Duration, pl.Time)


def is_moment(dtype: pl.DataType) -> bool:
    return dtype in (pl.Date, pl.Datetime)


def as_text(column: pl.Series) -> pl.Series:
    """The cells as text that reads back as the same values. The result has no name."""
    column = column.alias("")
    if column.dtype == pl.String:
        return column
    if column.dtype == pl.Duration:
        return column.dt.total_seconds(fractional=True).cast(pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return pl.Series(
            [None if value is None else str(value) for value in column.to_list()], dtype=pl.String
        )
    return column.cast(pl.String)


def text_cells(cells: pl.DataFrame) -> pl.DataFrame:
    """A batch with every column as text."""
    if all(dtype == pl.String for dtype in cells.dtypes):
        return cells
    return pl.DataFrame({column.name: as_text(column) for column in cells})
