"""Columns from cells that each have a type of their own, as in a workbook, SQLite or an object array."""

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any
from uuid import UUID

import polars as pl

from tabscout.reading.numbers import detect_decimal, number_text

_DTYPES: dict[frozenset[type], pl.DataType] = {
    frozenset([bool]): pl.Boolean(),
    frozenset([int]): pl.Int64(),
    frozenset([float]): pl.Float64(),
    frozenset([int, float]): pl.Float64(),
    frozenset([bytes]): pl.Binary(),
    frozenset([date]): pl.Date(),
    frozenset([datetime]): pl.Datetime("us"),
    frozenset([date, datetime]): pl.Datetime("us"),
    frozenset([time]): pl.Time(),
    frozenset([timedelta]): pl.Duration("us"),
    frozenset([time, timedelta]): pl.Duration("us"),
}
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}").fullmatch
_JUDGED_CELLS = 300


def common_dtype(types: Iterable[type]) -> pl.DataType:
    """The dtype that holds cells of all these types. That is String if there is no other."""
    return _DTYPES.get(frozenset(types) - {type(None)}, pl.String())


def column_of(values: Sequence[Any], decimal: str = ".") -> pl.Series:
    """A column in the cells' common dtype. `decimal` is the mark of text that proves no other."""
    types = set(map(type, values))
    dtype = common_dtype(types)
    if dtype == pl.String and types - {str, type(None)}:
        return text_column(values, mark_beside(values, decimal))
    if {time, timedelta} <= types:
        values = [_since_midnight(value) if isinstance(value, time) else value for value in values]
    if {date, datetime} <= types:
        values = [datetime.combine(value, time()) if type(value) is date else value for value in values]
    return pl.Series(values, dtype=dtype)


def text_among(rows: Iterable[Sequence[Any]]) -> list[str]:
    """The cells that are text. A typed number proves nothing about the decimal mark in those."""
    return [cell for row in rows for cell in row if isinstance(cell, str)]


def mark_beside(values: Collection[Any], decimal: str) -> str | None:
    """The decimal mark for typed numbers among text: the text's own, or None if the column is of words."""
    texts = [value.strip() for value in values if isinstance(value, str)]
    words = sum(not re.search("[0-9]", text) for text in texts if text)
    if 2 * words > sum(value is not None for value in values):
        return None
    marked = [text for text in dict.fromkeys(texts) if "," in text or "." in text][:_JUDGED_CELLS]
    proved, doubt = detect_decimal(marked, ";")
    return decimal if doubt else str(proved.value)


def text_column(values: Iterable[Any], mark: str | None) -> pl.Series:
    """Cells of mixed types as text, in which each typed one can be read in one way only."""
    return pl.Series([None if value is None else cell_text(value, mark) for value in values], dtype=pl.String)


def cell_text(value: object, mark: str | None = None) -> str:
    """A cell as text. Given a decimal mark, 1.001 gains a zero, so that it cannot pass for a thousand."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            text = number_text(value)
            return (f"{text}0" if _LIKE_THOUSANDS(text) else text).replace(".", mark) if mark else text
        case timedelta():
            hours, rest = divmod(abs(value), timedelta(hours=1))
            return f"{'-' if value.days < 0 else ''}{hours}{str(rest).removeprefix('0')}"
        case bytes():
            return bytes_text(value)
    return str(value)


def bytes_text(value: bytes) -> str:
    """Bytes as the text that they are, else as a UUID or in hexadecimal."""
    text = value.decode(errors="surrogateescape")
    if "".join(text.split()).isprintable():
        return text
    return str(UUID(bytes=value)) if len(value) == 16 else value.hex()


def whole_as_integers(column: pl.Series) -> pl.Series:
    """For formats that store every number as a float."""
    return column.cast(pl.Int64) if is_whole(column) else column


def is_whole(column: pl.Series) -> bool:
    return column.dtype.is_float() and bool(((column == column.floor()) & (column.abs() <= 2**53)).all())


def _since_midnight(value: time) -> timedelta:
    return datetime.combine(date.min, value) - datetime.min
