"""A struct is read as a column for each field, named as in JSON (`address.city`)."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl


class Leaf(NamedTuple):
    """A column that is no struct, or such a field of one."""

    path: tuple[str, ...]
    dtype: pl.DataType
    expression: pl.Expr

    @property
    def name(self) -> str:
        return ".".join(self.path)


def flatten(schema: pl.Schema) -> list[Leaf]:
    """Columns and fields go by position, since polars takes some names for patterns."""
    columns = (
        Leaf((name,), dtype, pl.nth(position)) for position, (name, dtype) in enumerate(schema.items())
    )
    return [leaf for column in columns for leaf in _leaves(column)]


def _leaves(column: Leaf) -> Iterator[Leaf]:
    if not isinstance(column.dtype, pl.Struct) or not column.dtype.fields:
        yield column
        return
    numbered = column.expression.struct.rename_fields(list(map(str, range(len(column.dtype.fields)))))
    for position, (name, dtype) in enumerate(pl.Schema(column.dtype.to_schema()).items()):
        yield from _leaves(Leaf((*column.path, name), dtype, numbered.struct.field(str(position))))
