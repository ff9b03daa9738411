"""What the user should know of how a column was read."""

from collections.abc import Iterable, Mapping
from itertools import islice

import polars as pl

from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.moments import Floats
from tabscout.reading.dates import could_swap_day_and_month
from tabscout.reading.kinds import is_padded, is_too_long
from tabscout.reading.numbers import is_number
from tabscout.reading.settings import Settings


def value_remarks(column: ColumnProfile, sample: Floats, settings: Settings) -> tuple[str, ...]:
    name, parsing, notes = column.name, column.parsing, []
    if column.unreadable:
        cells = "1 cell is" if column.unreadable == 1 else f"{column.unreadable:,} cells are"
        notes.append(
            f"In {name!r}, {cells} not a {'number' if parsing.kind == 'numeric' else 'date'} and read as "
            f"missing: {_listed(column.unreadable_cells)}. If they carry meaning, correct them or give "
            f"{_option(name, 'categorical')}."
        )
    if settings.day_first is None and parsing.date_formats and could_swap_day_and_month(parsing):
        dates = pl.from_epoch(pl.Series(sample, nan_to_null=True).cast(pl.Int64))
        if (dates.dt.day() <= 12).all() and (dates.dt.day() != dates.dt.month()).any():
            spelled = parsing.date_formats[0]
            first, other = ("day", "month") if spelled.find("%d") < spelled.find("%m") else ("month", "day")
            notes.append(
                f"The dates in {name!r} are ambiguous: no day is above 12, so day and month could be "
                f"swapped. They were read with the {first} first. If that is wrong, give --{other}-first."
            )
    return tuple(notes)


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
    if not others and is_padded(counts):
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
