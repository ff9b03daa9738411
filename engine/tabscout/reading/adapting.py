"""One file's parsings, for another file that plainly writes its numbers or dates in another way."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from tabscout.reading.batch import unnamed
from tabscout.reading.dates import ISO_DATES
from tabscout.reading.parsing import Parsing
from tabscout.reading.table import Table


def adapted(parsing: Parsing, decimal: str | None = None) -> Parsing:
    """ISO dates mean one thing only, so they are always understood. `decimal` is the user's word."""
    if parsing.kind == "datetime":
        return replace(parsing, date_formats=tuple(dict.fromkeys([*parsing.date_formats, *ISO_DATES])))
    if decimal in (None, parsing.decimal) or parsing.kind != "numeric":
        return parsing
    thousands = parsing.decimal if parsing.thousands == decimal else parsing.thousands
    return replace(parsing, decimal=decimal or ".", thousands=thousands)


def for_cells(parsings: Mapping[str, Parsing], cells: pl.DataFrame, table: Table) -> Mapping[str, Parsing]:
    """A file with types of its own writes its numbers plainly."""
    if table.settings.separator is not None:
        return parsings
    return {name: _plainly(parsing, unnamed(cells, name)) for name, parsing in parsings.items()}


def _plainly(parsing: Parsing, text: pl.Series) -> Parsing:
    if parsing.kind != "numeric" or parsing.is_plain_number:
        return parsing
    plain = text.cast(pl.Float64, strict=False).null_count() == text.null_count()
    return Parsing("numeric", parsing.missing) if plain else parsing
