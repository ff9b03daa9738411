"""What a column's cells mean, as plain data that can be stored and applied to other files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["numeric", "categorical", "ordinal", "datetime", "text"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Parsing:
    """How one column's text becomes values. Cells are trimmed first, and an empty one is always missing."""

    kind: Kind = "categorical"
    missing: tuple[str, ...] = ()
    decimal: str = "."
    thousands: str = ""
    symbols: tuple[str, ...] = ()  # Currency and percent signs, which are dropped.
    date_format: str | None = None
    levels: tuple[str, ...] = ()  # An ordinal's levels, from the lowest.
    aliases: tuple[tuple[str, str], ...] = ()  # Other spellings of a label, such as ("1.0", "1").

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Parsing:
        """The reverse of `core.plain.to_plain`."""
        lists = {name: tuple(plain[name]) for name in ("missing", "symbols", "levels")}
        return cls(**{**plain, **lists, "aliases": tuple(map(tuple, plain["aliases"]))})


def parse(cells: pl.DataFrame, parsings: Mapping[str, Parsing]) -> pl.DataFrame:
    """Turn the named columns of text cells into values: Float64, Datetime or String, with null for missing.

    Address a column of the result as `frame[name]`, since `pl.col` takes `*` and `^a$` for patterns.
    """
    from tabscout.reading.values import parse_columns  # Keeps polars out of the preview.

    return parse_columns(cells, parsings)
