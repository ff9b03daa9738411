"""What a column's cells mean, as plain data that can be stored and applied to other files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

from tabscout.core.plain import as_text

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["numeric", "categorical", "ordinal", "datetime", "text"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class Parsing:
    """How one column's text becomes values. Cells are trimmed first, and an empty one is always missing."""

    kind: Kind = "categorical"
    missing: tuple[str, ...] = ()  # Among numbers, "-999" also stands for -999.0.
    decimal: str = "."
    thousands: str = ""
    symbol: str = ""  # A currency or percent sign, which is dropped.
    date_formats: tuple[str, ...] = ()  # In the notation of polars; the first that fits is used.
    levels: tuple[str, ...] = ()  # An ordinal's levels, from the lowest.
    aliases: tuple[tuple[str, str], ...] = ()  # Other spellings of a label, such as ("1.0", "1").

    @property
    def holds_labels(self) -> bool:
        """Whether the values stay text."""
        return self.kind not in ("numeric", "datetime")

    @property
    def is_plain_number(self) -> bool:
        return self.kind == "numeric" and self.decimal == "." and not self.thousands and not self.symbol

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Parsing:
        """The reverse of `core.plain.to_plain`. Damage raises TypeError, ValueError or KeyError."""
        if plain["kind"] not in KINDS:
            raise ValueError(f"{plain['kind']!r:.40} is not a kind")
        fields: dict[str, Any] = {name: as_text(plain[name]) for name in ("decimal", "thousands", "symbol")}
        fields |= {name: tuple(map(as_text, plain[name])) for name in ("missing", "date_formats", "levels")}
        aliases = tuple((as_text(spelling), as_text(label)) for spelling, label in plain["aliases"])
        return cls(plain["kind"], aliases=aliases, **fields)


Choice = Kind | Parsing  # A kind leaves the formats and markers to be found. A parsing is used as it is.


def kind_of(choice: Choice) -> Kind:
    return choice.kind if isinstance(choice, Parsing) else choice


def parse(cells: pl.DataFrame, parsings: Mapping[str, Parsing]) -> pl.DataFrame:
    """Turn the named columns of text cells into values: Float64, Datetime or String, with null for missing.

    Address a column of the result as `batch.unnamed(frame, name)`: polars takes `*` and `^a$` for patterns.
    """
    from tabscout.reading.values import parse_columns  # Keeps polars out of the preview.

    return parse_columns(cells, parsings)
