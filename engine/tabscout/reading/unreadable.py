"""Cells that a parsing turns into missing values, although nothing marks them as missing."""

from collections.abc import Mapping

import polars as pl

from tabscout.reading.batch import unnamed
from tabscout.reading.numbers import marked_numbers
from tabscout.reading.parsing import Parsing
from tabscout.reading.typed_cells import as_text


def unreadable_cells(text: pl.Series, values: pl.Series, parsing: Parsing) -> pl.Series:
    """The cells of a column that should be numbers or dates, and are neither that nor marked as missing."""
    if parsing.holds_labels or values.null_count() == text.null_count():
        return pl.Series(dtype=pl.String)
    lost = as_text(text.filter(values.is_null())).drop_nulls().str.strip_chars()
    lost = lost.filter(~lost.is_in(["", *parsing.missing]))
    numbers = lost.str.replace(parsing.decimal, ".", literal=True).cast(pl.Float64, strict=False)
    return lost.filter(~(numbers.is_in(marked_numbers(parsing)) | numbers.is_nan()).fill_null(False))


def count_unreadable(
    text: pl.DataFrame, values: pl.DataFrame, parsings: Mapping[str, Parsing]
) -> dict[str, int]:
    """How many there are in each of the `values`' columns."""
    return {
        name: len(unreadable_cells(unnamed(text, name), unnamed(values, name), parsings[name]))
        for name in values.columns
    }
