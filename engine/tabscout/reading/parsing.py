"""What a column's cells mean, as plain data that can be stored and applied to other files."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, get_args
from zoneinfo import ZoneInfo

from tabscout.core.plain_data import as_text

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["numeric", "categorical", "ordinal", "datetime", "text"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Unit = Literal["", "duration", "time"]
UTC = "+00:00"


@dataclass(frozen=True)
class Parsing:
    """How one column's cells become values.

    Text is trimmed first, and is missing if it is empty. Typed numbers and dates need no marks or formats.
    """

    kind: Kind = "categorical"
    missing: tuple[str, ...] = ()  # Among numbers, "-999" also stands for -999.0.
    decimal: str = "."
    thousands: str = ""
    symbol: str = ""  # A currency or percent sign, which is dropped.
    date_formats: tuple[str, ...] = ()  # In the notation of polars; the first that fits is used.
    levels: tuple[str, ...] = ()  # An ordinal's levels, from the lowest.
    aliases: tuple[tuple[str, str], ...] = ()  # Other spellings of a label, such as ("1.0", "1").
    negative: str = ""  # Which of the suffixes DR and CR makes an amount negative, if amounts have them.
    unit: Unit = ""  # Durations and times of day are numbers of seconds.
    # Times are local. One with an offset that is not listed here is first moved to the first of these zones.
    zones: tuple[str, ...] = ()
    first_year: int = 1970  # Years of two digits fall in the hundred years from this one.

    @property
    def holds_labels(self) -> bool:
        """Whether the values stay text."""
        return self.kind not in ("numeric", "datetime")

    @property
    def is_plain_number(self) -> bool:
        marks = (self.thousands, self.symbol, self.negative, self.unit)
        return self.kind == "numeric" and self.decimal == "." and not any(marks)

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Parsing:
        """The reverse of `core.plain.to_plain`. Damage raises TypeError, ValueError or KeyError."""
        if plain["kind"] not in KINDS:
            raise ValueError(f"{plain['kind']!r:.40} is not a kind")
        fields: dict[str, Any] = {name: as_text(plain[name]) for name in ("decimal", "thousands", "symbol")}
        fields |= {name: tuple(map(as_text, plain[name])) for name in ("missing", "date_formats", "levels")}
        aliases = tuple((as_text(spelling), as_text(label)) for spelling, label in plain["aliases"])
        if "zones" not in plain:
            return from_version_1(cls(plain["kind"], aliases=aliases, **fields))
        if plain["unit"] not in get_args(Unit) or plain["negative"] not in ("", "DR", "CR"):
            raise ValueError("a unit or a sign is unknown")
        if not 1000 <= plain["first_year"] <= 9000:
            raise ValueError(f"{plain['first_year']} is not a year")
        fields |= {
            "negative": plain["negative"],
            "unit": plain["unit"],
            "first_year": int(plain["first_year"]),
        }
        return cls(plain["kind"], aliases=aliases, zones=tuple(map(checked_zone, plain["zones"])), **fields)


def from_version_1(parsing: Parsing) -> Parsing:
    """A parsing as version 1 of the stored formats meant it: times with an offset became UTC."""
    has_offset = any("%#z" in spelled for spelled in parsing.date_formats)
    return replace(parsing, zones=(UTC,)) if has_offset else parsing


def is_offset(zone: str) -> bool:
    return re.fullmatch("[-+][0-2][0-9]:[0-5][0-9]", zone) is not None


def checked_zone(zone: str) -> str:
    """An offset such as +09:00, or a name such as Asia/Tokyo. Anything else raises ValueError."""
    if not is_offset(as_text(zone)):
        try:
            ZoneInfo(zone)
        except (KeyError, OSError) as error:
            raise ValueError(f"{zone!r:.40} is not a time zone") from error
    return zone


Choice = Kind | Parsing  # A kind leaves the formats and markers to be found. A parsing is used as it is.


def kind_of(choice: Choice) -> Kind:
    return choice.kind if isinstance(choice, Parsing) else choice


def parse(cells: pl.DataFrame, parsings: Mapping[str, Parsing]) -> pl.DataFrame:
    """Turn the named columns of cells into values: Float64, Datetime or String, with null for missing.

    Address a column of the result as `batch.unnamed(frame, name)`: polars takes `*` and `^a$` for patterns.
    """
    from tabscout.reading.value_parsing import parse_columns  # Keeps polars out of the preview.

    return parse_columns(cells, parsings)
