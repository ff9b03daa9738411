"""Structs as a column for each field, named as in JSON (`address.city`), and back again."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import polars as pl


class NestedField(NamedTuple):
    """A column, or a field of a struct at any depth."""

    path: tuple[str, ...]
    dtype: pl.DataType
    expression: pl.Expr

    @property
    def name(self) -> str:
        return ".".join(self.path)


class Nesting(NamedTuple):
    """How a struct was flattened: each field became a column of the given name, or is a struct too."""

    fields: Mapping[str, "str | Nesting"]
    is_never_null: bool  # Otherwise a row whose fields are all null is taken to have had no struct.

    def columns(self) -> list[str]:
        parts = ([field] if isinstance(field, str) else field.columns() for field in self.fields.values())
        return [name for part in parts for name in part]


def flatten(schema: pl.Schema) -> list[NestedField]:
    """The columns and fields that are no structs."""
    return [leaf for column in _columns(schema) for leaf in _leaves(column)]


def find_nestings(frame: pl.LazyFrame, schema: pl.Schema, names: Sequence[str]) -> dict[str, Nesting]:
    """The frame's struct columns, given the names of all that `flatten` made. It reads those columns."""
    remaining = iter(names)

    def nesting(field: NestedField) -> str | Nesting:
        if not (children := _children(field)):
            return next(remaining)
        is_never_null = frame.select(field.expression.null_count() == 0).collect().item()
        return Nesting({child.path[-1]: nesting(child) for child in children}, is_never_null)

    found = {column.name: nesting(column) for column in _columns(schema)}
    return {name: own for name, own in found.items() if isinstance(own, Nesting)}


def nest(cells: pl.DataFrame, nestings: Mapping[str, Nesting]) -> pl.DataFrame:
    """Put back each struct whose columns are all there, in the place of the first."""
    columns = cells.to_dict()
    for name, nesting in nestings.items():
        own = nesting.columns()
        if name not in columns and columns.keys() >= set(own):
            columns[own[0]] = _struct(nesting, columns).alias(name)
            for flat in own[1:]:
                del columns[flat]
    return pl.DataFrame(list(columns.values()))


def _struct(nesting: Nesting, columns: Mapping[str, pl.Series]) -> pl.Series:
    fields = {
        name: columns[field] if isinstance(field, str) else _struct(field, columns)
        for name, field in nesting.fields.items()
    }
    struct = pl.DataFrame(fields).to_struct()
    if nesting.is_never_null:
        return struct
    filled = (columns[name].alias("").is_not_null() for name in nesting.columns())
    return pl.select(pl.when(reduce(or_, filled)).then(struct)).to_series()


def _columns(schema: pl.Schema) -> list[NestedField]:
    """Columns and fields go by position, since polars takes some names for patterns."""
    return [
        NestedField((name,), dtype, pl.nth(position)) for position, (name, dtype) in enumerate(schema.items())
    ]


def _children(field: NestedField) -> list[NestedField]:
    if not isinstance(field.dtype, pl.Struct):
        return []
    schema = pl.Schema(field.dtype.to_schema())
    numbered = field.expression.struct.rename_fields(list(map(str, range(len(schema)))))
    return [
        NestedField((*field.path, name), dtype, numbered.struct.field(str(position)))
        for position, (name, dtype) in enumerate(schema.items())
    ]


def _leaves(field: NestedField) -> list[NestedField]:
    return [leaf for child in _children(field) for leaf in _leaves(child)] or [field]
