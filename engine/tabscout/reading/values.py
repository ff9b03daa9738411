"""Apply parsings to cells, with polars."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from tabscout.core.errors import unknown
from tabscout.reading.numbers import FULL_WIDTH, marked_numbers, number_pattern, thousands_pattern
from tabscout.reading.parsing import Parsing

DATETIME = pl.Datetime("us")
_STACKED_CELLS = 250_000


def parse_columns(cells: pl.DataFrame, parsings: Mapping[str, Parsing]) -> pl.DataFrame:
    """Columns are text, or Float64 where the reader has already met plain numbers."""
    columns = cells.to_dict()
    if strangers := parsings.keys() - columns.keys():
        raise unknown("column", min(strangers), columns)
    values: dict[str, pl.Series] = {}
    for parsing, names, stacked in stacked_groups(columns, by_parsing(parsings)):
        values.update(zip(names, unstack(parse_cells(stacked, parsing), len(names)), strict=True))
    return pl.DataFrame({name: values[name] for name in parsings})


def by_parsing(parsings: Mapping[str, Parsing]) -> dict[Parsing, list[str]]:
    groups = defaultdict(list)
    for name, parsing in parsings.items():
        groups[parsing].append(name)
    return groups


def stacked_groups(
    columns: Mapping[str, pl.Series], groups: Mapping[Parsing, Sequence[str]]
) -> Iterator[tuple[Parsing, list[str], pl.Series]]:
    """Columns that share a parsing and a type, end to end. One call then serves many of them."""
    for parsing, names in groups.items():
        by_type = defaultdict(list)
        for name in names:
            by_type[columns[name].dtype.base_type()].append(name)
        step = max(1, _STACKED_CELLS // max(1, columns[names[0]].len()))
        for alike in by_type.values():
            for start in range(0, len(alike), step):
                some = alike[start : start + step]
                yield parsing, some, stack([columns[name] for name in some])


def stack(columns: Sequence[pl.Series]) -> pl.Series:
    return pl.concat(columns, rechunk=False).alias("")


def unstack(stacked: pl.Series, count: int) -> list[pl.Series]:
    height = stacked.len() // max(1, count)
    return [stacked.slice(index * height, height) for index in range(count)]


def parse_cells(cells: pl.Series, parsing: Parsing) -> pl.Series:
    cells = cells.alias("").rechunk()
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
    for marker in marked_numbers(parsing):
        numbers = _without(numbers, numbers == marker)
    return numbers


def _formatted_numbers(cells: pl.Series, parsing: Parsing) -> pl.Series:
    text = cells.str.strip_chars()
    pattern = number_pattern(parsing.decimal, parsing.thousands, parsing.symbol).pattern
    if (others := (~(fits := text.str.contains(pattern))).arg_true()).len():
        text = text.scatter(others, narrow := text.gather(others).str.replace_many(FULL_WIDTH))
        fits = fits.scatter(others, narrow.str.contains(pattern))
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
