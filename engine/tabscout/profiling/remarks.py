"""What the user should know of how a column was read."""

from collections.abc import Iterable, Mapping
from itertools import islice

import polars as pl

from tabscout.profiling.column import ColumnProfile
from tabscout.reading.dates import has_short_years, is_day_first
from tabscout.reading.kinds import is_padded, is_too_long
from tabscout.reading.labels import slips
from tabscout.reading.numbers import is_number
from tabscout.reading.parsing import Parsing
from tabscout.reading.settings import Settings
from tabscout.stats.arrays import Floats


def value_remarks(column: ColumnProfile, sample: Floats, settings: Settings) -> tuple[str, ...]:
    name, parsing, notes = column.name, column.parsing, []
    if column.unreadable:
        cells = "1 cell is" if column.unreadable == 1 else f"{column.unreadable:,} cells are"
        notes.append(
            f"In {name!r}, {cells} not a {'number' if parsing.kind == 'numeric' else 'date'} and read as "
            f"missing: {_listed(column.unreadable_cells)}. If they carry meaning, correct them or give "
            f"{_option(name, 'categorical')}."
        )
    day_first = is_day_first(parsing) if parsing.date_formats else None
    if settings.day_first is None and day_first is not None:
        dates = pl.from_epoch(pl.Series(sample, nan_to_null=True).cast(pl.Int64))
        if (dates.dt.day() <= 12).all() and (dates.dt.day() != dates.dt.month()).any():
            first, other = ("day", "month") if day_first else ("month", "day")
            notes.append(
                f"The dates in {name!r} are ambiguous: no day is above 12, so day and month could be "
                f"swapped. They were read with the {first} first. If that is wrong, give --{other}-first."
            )
    if has_short_years(parsing) and column.present:
        earliest, latest = pl.from_epoch(pl.Series([column.minimum, column.maximum]).cast(pl.Int64)).dt.year()
        notes.append(
            f"The years in {name!r} have two digits, so their century is a guess: they were read as "
            f"{earliest} to {latest}. If that is wrong, save them with four digits."
        )
    if parsing.negative:
        notes.append(f"In {name!r}, amounts marked {parsing.negative} were read as negative.")
    return tuple(notes)


def merge_remarks(name: str, counts: Mapping[str, int], parsing: Parsing) -> tuple[str, ...]:
    """Which rare spellings were taken for a common label."""
    aliases = dict(parsing.aliases)
    merged = {cell: label for cell, label in slips(counts).items() if cell in aliases} if aliases else {}
    if not merged:
        return ()
    pairs = ", ".join(f"{cell[:30]!r} as {aliases[cell][:30]!r}" for cell in islice(merged, 4))
    return (
        f"In {name!r}, cells that differ from a common label only in case, width or a final full stop "
        f"were read as that label ({sum(counts[cell] for cell in merged):,}): "
        f"{pairs}{' and others' * (len(merged) > 4)}.",
    )


def label_remarks(name: str, counts: Mapping[str, int]) -> tuple[str, ...]:
    """Why a column that looks like numbers holds labels."""
    if not any(label[-1].isdigit() for label in islice(counts, 20)):
        return ()
    counts = dict(islice(counts.items(), 2000))
    others = [label for label in counts if not is_number(label)]
    cure = f"give {_option(name, 'numeric')}."
    if len(others) > 0.2 * len(counts):
        return ()
    if is_too_long(counts):
        return (
            f"{name!r} has whole numbers too long to hold exactly, so they are labels. To round them, {cure}",
        )
    if not others and is_padded(counts) and not any("." in label for label in counts):
        # Codes are few, or scattered over their range. Measurements fill theirs.
        numbers = [int(label) for label in counts if label.isdecimal() and len(label) < 16]
        if len(numbers) < 10 or len(numbers) < 0.02 * (max(numbers) - min(numbers)):
            return ()
        padded = next(label for label in counts if label.startswith("0"))
        return (
            f"{name!r} has zero-padded values such as {padded}, so they are labels, but they look like "
            f"measurements. If they are, {cure}",
        )
    if others and len(counts) > 12:
        return (
            f"{name!r} holds numbers, but also {_listed(others)}, so it has labels. "
            f"To read those as missing, {cure}",
        )
    return ()


def _listed(cells: Iterable[str]) -> str:
    first = list(islice(cells, 6))
    return ", ".join(repr(cell[:30]) for cell in first[:5]) + (" and others" if len(first) > 5 else "")


def _option(name: str, kind: str) -> str:
    return f"--kind {name}={kind}" if name.isidentifier() else f"--kind {f'{name}={kind}'!r}"
