"""The features that are read from a cell, or from two, without the target.

A feature's `part` names one of them. Where it needs an argument, that follows a colon.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tabscout.profiling.label_patterns import LIST_MARKS, amounts_in, list_items, split_amounts
from tabscout.reading.batch import unnamed
from tabscout.reading.parsing import Parsing
from tabscout.stats.arrays import Floats

# The last level of a `common` or `unit` part, which stands for all that are not listed.
RARE = "(rare)"


def derived_values(frame: pl.DataFrame, name: str, part: str, levels: tuple[str, ...]) -> Floats:
    cells = unnamed(frame, name)
    match part.partition(":")[::2]:
        case "length", _:
            values = cells.str.len_chars()
        case "words", _:
            values = cells.str.count_matches(r"\S+")
        case "common", _:
            values = _common_codes(cells, levels)
        case "items", separator:
            values = list_items(cells, separator).list.len()
        case "has", separated_item:
            separator, item, marks = map(pl.escape_regex, (separated_item[0], separated_item[1:], LIST_MARKS))
            values = cells.str.contains(f"(?:^|{separator})[{marks}]*{item}[{marks}]*(?:{separator}|$)")
        case "amount", unit:
            values = amounts_in(cells, unit)
        case "unit", _:
            values = _common_codes(split_amounts(cells)[1], levels)
        case "since", other:
            values = (cells.dt.epoch("s") - unnamed(frame, other).dt.epoch("s")) / 86_400
    return np.asarray(values.cast(pl.Float64).to_numpy())


def is_derived(parsings: Mapping[str, Parsing], name: str, part: str, levels: tuple[str, ...]) -> bool:
    """Whether a stored feature is one that can be read from these columns."""
    kind, _, argument = part.partition(":")
    if kind == "since":
        return parsings[name].kind == parsings[argument].kind == "datetime"
    if not parsings[name].holds_labels:
        return False
    if kind in ("common", "unit"):
        return levels[-1:] == (RARE,)
    return kind in ("length", "words", "amount") or (kind in ("items", "has") and bool(argument))


def _common_codes(labels: pl.Series, levels: tuple[str, ...]) -> pl.Series:
    found = labels.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int64)
    return found.fill_null(len(levels) - 1).set(labels.is_null(), None)
