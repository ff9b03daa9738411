"""A target of amounts in one unit, such as `12.5 kg`, which is read as numbers."""

import re
from dataclasses import replace

from tabscout.profiling.column import ColumnProfile
from tabscout.reading.numbers import number_format
from tabscout.reading.parsing import Parsing

_AMOUNT = re.compile(r"(.*\d)\s?([^\W\d_][\w/°]*|°\w?)")


def parsing_with_unit(column: ColumnProfile, decimal: str | None) -> Parsing | None:
    """How to read a column of labels as numbers, if each that was counted is a number with the same unit."""
    first = next(iter(column.counts), None)
    if not isinstance(first, str) or not (amount := _AMOUNT.fullmatch(first)):
        return None
    unit = amount[2]
    if not all(str(label).endswith(unit) for label in column.counts):
        return None
    numbers = {str(label).removesuffix(unit).strip(): rows for label, rows in column.counts.items()}
    parsing, unread = number_format(numbers, decimal or ".")
    if unread or parsing.symbol or parsing.negative:
        return None
    return replace(parsing, symbol=unit, missing=column.parsing.missing)
