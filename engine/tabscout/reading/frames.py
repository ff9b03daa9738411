"""Tables in memory become polars frames. pandas is used through its objects, and never imported."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import timezone
from typing import Any

import numpy as np
import polars as pl

from tabscout.core.errors import ReadError
from tabscout.reading.cells import cell_text, column_of, text_column
from tabscout.reading.table_layout import distinct_names

Columns = list[tuple[object, Any]]  # Names, with values in any kind of sequence.


def as_frame(table: Any) -> pl.DataFrame | pl.LazyFrame:
    """A polars or pandas frame or series, an array, a dict of columns, a list of rows or an Arrow stream.

    Columns without names become `column_1`, `column_2`... A pandas index comes first, if it says anything.
    """
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table
    allow_odd_types()
    try:
        columns = _columns(table)
        names = distinct_names([_name(name) for name, _ in columns], len(columns))
        series = {name: as_series(values) for name, (_, values) in zip(names, columns, strict=True)}
    except (TypeError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ReadError(
            f"Cannot read this {type(table).__name__}: {cause}. Give a path, a polars or pandas frame, "
            "a NumPy array, a dict of columns or an Arrow stream."
        ) from error
    for name, column in series.items():
        if len(column) != len(series[names[0]]):
            raise ReadError(
                f"The column {name!r} has {len(column):,} values, and {names[0]!r} has "
                f"{len(series[names[0]]):,}. Give every column the same number."
            )
    return pl.DataFrame(series)


def allow_odd_types() -> None:
    """Have polars import Arrow's intervals, and zones such as +05:30, at which it would panic."""
    for switch in ("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "POLARS_IMPORT_INTERVAL_AS_STRUCT"):
        if switch not in os.environ:
            os.environ[switch] = "1"
            pl.Config.reload_env_vars()


def index_names(table: object) -> tuple[str, ...]:
    """The columns of `as_frame(table)` that come from a pandas index."""
    if not (_is_pandas(table) and hasattr(table, "index")) or not (count := len(_index_columns(table))):
        return ()
    columns = _columns(table)
    return distinct_names([_name(name) for name, _ in columns], len(columns))[:count]


def as_series(values: Any) -> pl.Series:
    """One column, from a polars or pandas series, an Arrow or NumPy array, or a sequence."""
    if isinstance(values, pl.Series):
        return values.alias("")
    if _is_pandas(values):
        return _from_pandas(values)
    if isinstance(values, np.ndarray):
        return _from_numpy(values)
    if hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return pl.Series(values).alias("")
    if isinstance(values, str | bytes) or not isinstance(values, Sequence):
        raise TypeError(f"a column must be a sequence of values, not {type(values).__name__}")
    return _from_objects(values)


def _columns(table: Any) -> Columns:
    if _is_pandas(table) and not hasattr(table, "index"):  # An index itself, or a bare array.
        return [(None, table)]
    if _is_pandas(table):
        own = table.items() if table.ndim == 2 else [(table.name, table)]
        return [*_index_columns(table), *own]
    if isinstance(table, pl.Series):
        return [(table.name, table)]
    if isinstance(table, Mapping):
        return list(table.items())
    if hasattr(table, "__arrow_c_stream__") or hasattr(table, "__arrow_c_array__"):
        rows = pl.Series(table)
        return list(rows.struct.unnest().to_dict().items()) if rows.dtype == pl.Struct else [(None, rows)]
    if isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        return [(name, [row.get(name) for row in table]) for name in names]
    if isinstance(table, list | tuple):
        if not all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(table[0]) for row in table):
            raise TypeError("its items are neither all paths nor rows of one length")
        return [(None, values) for values in zip(*table, strict=True)]
    if hasattr(table, "toarray"):
        raise TypeError("it is sparse, and needs .toarray()")
    if not hasattr(table, "__array__"):
        raise TypeError("it is not a table")
    array = np.asarray(table) if not np.ma.isMaskedArray(table) else table
    if array.dtype.names and array.ndim == 1:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim not in (1, 2):
        raise ValueError(f"it has {array.ndim} dimensions, and a table has 2")
    return [(None, column) for column in np.atleast_2d(array.T)]


def _name(name: object) -> str:
    """The levels of a pandas MultiIndex are joined, as the rows of a header are."""
    return " ".join(filter(None, map(_name, name))) if isinstance(name, tuple) else cell_text(name)


def _is_pandas(table: object) -> bool:
    return any(kind.__module__.partition(".")[0] == "pandas" for kind in type(table).__mro__)


def _index_columns(table: Any) -> Columns:
    """Unnamed whole numbers are only the rows' positions, now or before a filter."""
    levels = map(table.index.get_level_values, range(table.index.nlevels))
    kept = [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]
    names = ["index" if level.name is None else level.name for level in kept]
    # A column keeps its name, since the index is often a copy of it.
    own = list(table.columns) if table.ndim == 2 else [table.name]
    return [
        (f"{name}_index" if name in own else name, level) for name, level in zip(names, kept, strict=True)
    ]


def _from_pandas(column: Any) -> pl.Series:
    """polars' own conversion needs pyarrow for all but plain numbers."""
    array, dtype = getattr(column, "array", column), column.dtype
    if isinstance(dtype, np.dtype):
        plain = np.asarray(array)
        return _from_numpy(np.ma.array(plain, mask=array.isna()) if dtype.kind == "O" else plain)
    if hasattr(dtype, "pyarrow_dtype"):
        return pl.Series(array.__arrow_array__())
    if hasattr(dtype, "categories"):
        labels = distinct_names(list(map(cell_text, dtype.categories)), len(dtype.categories))
        codes = _from_numpy(np.ma.masked_less(array.codes, 0))
        return pl.Series(labels, dtype=pl.Enum(labels)).gather(codes)
    if hasattr(dtype, "tz"):
        instants = _from_numpy(np.asarray(array.tz_convert(None))).dt.replace_time_zone("UTC")
        return instants.dt.convert_time_zone(_zone_name(dtype.tz))
    if hasattr(dtype, "numpy_dtype"):
        return _from_numpy(np.ma.array(array.to_numpy(dtype.numpy_dtype, na_value=0), mask=array.isna()))
    return _from_numpy(np.ma.array(np.asarray(array, dtype=object), mask=np.asarray(array.isna())))


def _zone_name(zone: object) -> str:
    if isinstance(zone, timezone):
        return str(timezone(zone.utcoffset(None))).removeprefix("UTC") or "UTC"
    named = re.search(r"(?:zoneinfo/)?((?:[A-Z][\w+-]*/)*[A-Z][\w+-]*)(?:'\))?$", str(zone))
    return named[1] if named else "UTC"


def _from_numpy(array: Any) -> pl.Series:
    if array.dtype.kind not in "biufmM" or array.ndim > 1:
        return _from_objects(array.tolist())
    values = np.asarray(array, array.dtype.newbyteorder("="))
    if values.dtype.kind in "mM" and np.datetime_data(values.dtype)[0] not in ("ms", "us", "ns"):
        is_day = values.dtype == np.dtype("M8[D]")
        values = values if is_day else values.astype(f"{values.dtype.kind}8[ms]")
    if values.dtype == np.longdouble:
        values = values.astype(float)
    column = pl.Series(np.ascontiguousarray(values), nan_to_null=True)
    return column.scatter(np.flatnonzero(array.mask), None) if np.ma.is_masked(array) else column


def _from_objects(values: Sequence[Any]) -> pl.Series:
    cells = [_plain(value) for value in values]
    types = set(map(type, cells)) - {type(None)}
    try:
        if len(types) != 1:
            return column_of(cells)
        column = pl.Series(cells)  # It also knows decimals, zones, lists and dicts.
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        return text_column(cells, None)
    return text_column(cells, None) if column.dtype == pl.Object else column


def _plain(value: Any) -> Any:
    """NumPy's scalars become Python's, and NaN is missing."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    return None if isinstance(value, float) and value != value else value
