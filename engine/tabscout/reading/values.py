"""Apply parsings to cells, with polars."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

import polars as pl

from tabscout.core.errors import unknown
from tabscout.reading.numbers import number_pattern, thousands_pattern
from tabscout.reading.parsing import Parsing

DATETIME = pl.Datetime("us")
_STACKED_BELOW = 5000  # Rows. For shorter columns, a call to polars costs more than its work.


def parse_columns(cells: pl.DataFrame, parsings: Mapping[str, Parsing]) -> pl.DataFrame:
    """Columns are text, or Float64 where the reader has already met plain numbers."""
    columns = cells.to_dict()
    alike: dict[tuple[Parsing, bool], list[pl.Series]] = defaultdict(list)
    for name, parsing in parsings.items():
        if name not in columns:
            raise unknown("column", name, columns)
        alike[parsing, columns[name].dtype == pl.Float64].append(columns[name])
    height = cells.height
    for (parsing, _), group in alike.items():
        if height < _STACKED_BELOW and len(group) > 1:
            values = parse_cells(stack(group), parsing)
            for index, column in enumerate(group):
                columns[column.name] = values.slice(index * height, height)
        else:
            columns.update({column.name: parse_cells(column, parsing) for column in group})
    return pl.DataFrame({name: columns[name] for name in parsings})


def stack(columns: Sequence[pl.Series]) -> pl.Series:
    """Columns of one type end to end, so that one call serves thousands of them."""
    return pl.concat(columns, rechunk=True)


def parse_cells(cells: pl.Series, parsing: Parsing) -> pl.Series:
    cells = cells.alias("")
    if parsing.kind == "numeric":
        return _numbers(cells, parsing)
    text = cells.cast(pl.String).str.strip_chars()
    text = _without(text, text.is_in(["", *parsing.missing]))
    if parsing.kind == "datetime":
        return _dates(text, parsing)
    return text.replace(dict(parsing.aliases)) if parsing.aliases else text


def _without(values: pl.Series, unwanted: pl.Series) -> pl.Series:
    return values.set(unwanted, None) if unwanted.any() else values


def _numbers(cells: pl.Series, parsing: Parsing) -> pl.Series:
    if cells.dtype != pl.String:
        numbers = cells.cast(pl.Float64)
    elif parsing.is_plain_number:
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() > cells.null_count():
            failed = (numbers.is_null() & cells.is_not_null()).arg_true()
            numbers = numbers.scatter(failed, _formatted_numbers(cells.gather(failed), parsing))
    else:
        numbers = _formatted_numbers(cells, parsing)
    numbers = _without(numbers, numbers.is_nan())
    for marker in parsing.missing:
        with suppress(ValueError):
            numbers = _without(numbers, numbers == float(marker.replace(parsing.decimal, ".")))
    return numbers


def _formatted_numbers(cells: pl.Series, parsing: Parsing) -> pl.Series:
    text = cells.str.strip_chars()
    fits = text.str.contains(number_pattern(parsing.decimal, parsing.thousands, parsing.symbol).pattern)
    if parsing.symbol:
        text = text.str.replace_all(parsing.symbol, "", literal=True).str.strip_chars()
    if parsing.thousands:
        text = text.str.replace_all(thousands_pattern(parsing.thousands), "")
    if parsing.decimal != ".":
        text = text.str.replace(parsing.decimal, ".", literal=True)
    numbers = text.cast(pl.Float64, strict=False)
    if (odd := (fits & numbers.is_null()).arg_true()).len():
        signed = text.gather(odd).str.replace_all(r"[\s)]", "").str.replace("^(.+)-$", "-$1")
        signed = signed.str.replace("[(−–]", "-").str.replace("∞", "inf")
        numbers = numbers.scatter(odd, signed.cast(pl.Float64, strict=False))
    return _without(numbers, ~fits)


def _dates(text: pl.Series, parsing: Parsing) -> pl.Series:
    """Times with a zone become UTC."""
    dates = pl.Series(text.name, dtype=DATETIME).extend_constant(None, text.len())
    for spelled in parsing.date_formats:
        if dates.null_count() > text.null_count():
            read = text.str.to_datetime(spelled, time_unit="us", strict=False).dt.replace_time_zone(None)
            if "%Y" in spelled:  # It also takes 24, for the year 24.
                read = _without(read, read.dt.year() < 100)
            dates = dates.zip_with(dates.is_not_null(), read)
    return dates
