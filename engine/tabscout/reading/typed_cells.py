"""Cells that their source has typed: which types are values as they are, and how any type is spelled."""

import json
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from tabscout.reading.cells import cell_text

_MAX_DAYS = 90_000_000  # About 250,000 years, where the calendar of polars ends.
_TICKS_IN_DAY = {"d": 1.0, "ms": 864e5, "us": 864e8, "ns": 864e11}
_FREQUENCY = re.compile(
    r'"[0-9]*([YAQMWDBHTShs]|min|ms|us|ns)(?:-(MON|TUE|WED|THU|FRI|SAT|SUN)|-[A-Z]+)?"'
).search
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_NUMPY_UNITS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s"}


def is_quantity(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (pl.Duration, pl.Time)


def is_moment(dtype: pl.DataType) -> bool:
    return dtype in (pl.Date, pl.Datetime)


def as_text(column: pl.Series) -> pl.Series:
    """The cells as text that reads back as the same values. The result has no name."""
    column, dtype = column.alias(""), column.dtype
    if dtype == pl.String:
        return column
    if isinstance(dtype, pl.BaseExtension):
        return _extension_text(column.ext.storage(), dtype)
    if dtype == pl.Duration:
        return column.dt.total_seconds(fractional=True).cast(pl.String)
    if dtype == pl.Time:
        return column.dt.to_string("%T%.f")
    if is_moment(dtype):
        return _moment_text(column)
    if dtype == pl.Float16:  # polars would spell the Float32 nearest to it, 0.099975586 for 0.1.
        return _spelled(column, lambda value: str(np.float16(value)))
    if dtype in (pl.Binary, pl.Object):
        return _spelled(column, cell_text)
    if dtype.is_nested():
        return _nested_text(column)
    return column.cast(pl.String)


def _spelled(column: pl.Series, spell: Callable[[Any], str]) -> pl.Series:
    return pl.Series([None if value is None else spell(value) for value in column.to_list()], dtype=pl.String)


def _moment_text(column: pl.Series) -> pl.Series:
    """Databases store infinity as the largest number, which no calendar reaches."""
    unit = column.dtype.time_unit if isinstance(column.dtype, pl.Datetime) else "d"
    ticks = column.to_physical()
    is_endless = (ticks.cast(pl.Float64).abs() > _MAX_DAYS * _TICKS_IN_DAY[unit]).fill_null(False)
    finite = column.set(is_endless, None) if is_endless.any() else column
    clock = "%F %T%.f%:z" if getattr(column.dtype, "time_zone", None) else "%F %T%.f"
    text = finite.dt.to_string("%F" if unit == "d" else clock)
    if not is_endless.any():
        return text
    return text.set(is_endless & (ticks > 0), "infinity").set(is_endless & (ticks < 0), "-infinity")


def _nested_text(column: pl.Series) -> pl.Series:
    """Lists and maps are spelled as JSON, as they are when they come from it."""
    try:
        return _spelled(column, lambda value: json.dumps(_plain(value), ensure_ascii=False))
    except (ValueError, OverflowError):  # It holds a time that Python cannot.
        return _spelled(column.to_physical(), str)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {cell_text(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value if isinstance(value, int | float | None) else cell_text(value)


def _extension_text(storage: pl.Series, dtype: pl.BaseExtension) -> pl.Series:
    """pandas' periods and intervals are spelled as pandas does, and other extensions as what stores them."""
    name, metadata = dtype.ext_name(), dtype.ext_metadata() or ""
    if name == "arrow.bool8":
        return as_text(storage != 0)
    if name == "pandas.interval":
        opening = "[" if '"left"' in metadata or '"both"' in metadata else "("
        closing = "]" if '"right"' in metadata or '"both"' in metadata else ")"
        left, right = map(as_text, storage.struct.unnest())
        return opening + left + ", " + right + closing
    if name == "pandas.period" and (frequency := _FREQUENCY(metadata)):
        return _period_text(storage, *frequency.groups(""))
    return as_text(storage)


def _period_text(ordinals: pl.Series, unit: str, anchor: str) -> pl.Series:
    """A period is stored as the number of its units since 1970. A week is spelled as its first day."""
    if unit == "Q":
        return (1970 + ordinals // 4).cast(pl.String) + "Q" + (1 + ordinals % 4).cast(pl.String)
    if unit == "W":
        ordinals, unit = 7 * ordinals - 10 + _WEEKDAYS.index(anchor or "SUN"), "D"
    elif unit == "B":
        weeks, days = (ordinals + 3) // 5, (ordinals + 3) % 5
        ordinals, unit = 7 * weeks + days - 3, "D"
    starts = ordinals.fill_null(0).to_numpy().astype(f"datetime64[{_NUMPY_UNITS.get(unit, unit)}]")
    return pl.Series(starts.astype(str)).str.replace("T", " ").set(ordinals.is_null(), None)


def text_cells(cells: pl.DataFrame) -> pl.DataFrame:
    """A batch with every column as text."""
    if all(dtype == pl.String for dtype in cells.dtypes):
        return cells
    return pl.DataFrame({column.name: as_text(column) for column in cells})
