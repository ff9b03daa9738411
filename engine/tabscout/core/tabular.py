"""Results as polars frames. polars is imported only when one is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Union, get_args, get_origin

from tabscout.core.arguments import annotations_of
from tabscout.core.errors import ArgumentError, unknown
from tabscout.core.plain_data import to_plain

if TYPE_CHECKING:
    import polars as pl


class TabularResult:
    """A result with one or more lists of records. `TABLE` names the field that holds the main one."""

    TABLE: ClassVar[str]
    SPREAD: ClassVar[str | None] = None  # A dict of numbers in its records, whose keys become columns.

    def to_frame(self, table: str | None = None) -> pl.DataFrame:
        """The main list of records as a polars frame, or the one in the field named `table`.

        It has a column for each field that holds a value or a list of values.
        """
        import polars as pl

        kinds = _record_kinds(type(self))
        table = self.TABLE if table is None else table
        if table not in kinds:
            raise ArgumentError(*unknown("table", str(table), kinds).args)
        records = getattr(self, table)
        frame = records_frame(records, kinds[table])
        if table != self.TABLE or self.SPREAD is None:
            return frame
        numbers = [getattr(record, self.SPREAD) for record in records]
        names = dict.fromkeys(name for row in numbers for name in row if name not in frame.columns)
        return frame.hstack(
            [pl.Series(name, [row.get(name) for row in numbers], pl.Float64) for name in names]
        )


def records_frame(records: Sequence[Any], kind: Any) -> pl.DataFrame:
    """Dataclasses of one `kind`, under their keys in JSON. The columns' types follow from the annotations."""
    import polars as pl

    columns = []
    for field in fields(kind):
        if field.repr and (dtype := _dtype(annotations_of(kind)[field.name])) is not None:
            values = [to_plain(getattr(record, field.name)) for record in records]
            columns.append(pl.Series(field.name.removesuffix("_"), values, dtype))
    return pl.DataFrame(columns)


def _record_kinds(result: Any) -> dict[str, Any]:
    """The fields that hold a tuple of dataclasses, each with their class."""
    annotations = annotations_of(result)
    lists = [
        field.name for field in fields(result) if field.repr and get_origin(annotations[field.name]) is tuple
    ]
    return {name: kind for name in lists if is_dataclass(kind := get_args(annotations[name])[0])}


def _dtype(annotation: Any) -> pl.DataType | None:
    """None for what is neither a value nor a list of values."""
    import polars as pl

    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType, tuple):
        dtypes = {_dtype(part) for part in parts if part not in (NoneType, ...)}
        dtype = dtypes.pop() if len(dtypes) == 1 else None
        return pl.List(dtype) if kind is tuple and dtype is not None else dtype
    if kind is Literal:
        return _dtype(type(parts[0]))
    by_type = {bool: pl.Boolean(), int: pl.Int64(), float: pl.Float64(), str: pl.String(), Path: pl.String()}
    return next((dtype for base, dtype in by_type.items() if issubclass(kind, base)), None)


def cells_frame(names: Sequence[str], rows: Sequence[Sequence[str | None]]) -> pl.DataFrame:
    """Rows of cells as they are written."""
    import polars as pl

    return pl.DataFrame(list(rows), dict.fromkeys(names, pl.String), orient="row")
