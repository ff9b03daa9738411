"""What the user should know of how a column was read."""

from collections.abc import Iterable, Mapping
from itertools import islice

import polars as pl

from tabscout.core.message import Hint, Message, Public
from tabscout.profiling.column import ColumnProfile
from tabscout.reading.dates import has_short_years, is_date, is_day_first
from tabscout.reading.kind_inference import is_padded, is_too_long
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
            Message(
                "In {!r}, {} not a {} and read as missing: {}. If they carry meaning, correct them or "
                "make it categorical with {}.",
                Public(name),
                Public(cells),
                Public("number" if parsing.kind == "numeric" else "date"),
                quoted(column.unreadable_cells),
                Hint("kinds", {name: "categorical"}),
                redacted="In {!r}, {} not a {} and read as missing.",
            )
        )
    day_first = is_day_first(parsing) if parsing.date_formats else None
    if settings.day_first is None and day_first is not None:
        dates = pl.from_epoch(pl.Series(sample, nan_to_null=True).cast(pl.Int64))
        if (dates.dt.day() <= 12).all() and (dates.dt.day() != dates.dt.month()).any():
            first = "day" if day_first else "month"
            notes.append(
                Message(
                    "The dates in {!r} are ambiguous: no day is above 12, so day and month could be swapped. "
                    "They were read with the {} first. If that is wrong, use {}.",
                    Public(name),
                    Public(first),
                    Hint("day_first", not day_first),
                )
            )
    if has_short_years(parsing) and column.present:
        earliest, latest = pl.from_epoch(pl.Series([column.minimum, column.maximum]).cast(pl.Int64)).dt.year()
        notes.append(
            Message(
                "The years in {!r} have two digits, so their century is a guess: they were read as {} to "
                "{}. If that is wrong, save them with four digits.",
                Public(name),
                earliest,
                latest,
                redacted="The years in {!r} have two digits, so their century is a guess.",
            )
        )
    if parsing.negative:
        notes.append(
            Message(
                "In {!r}, amounts marked {} were read as negative.", Public(name), Public(parsing.negative)
            )
        )
    return tuple(notes)


def merge_remarks(name: str, counts: Mapping[str, int], parsing: Parsing) -> tuple[str, ...]:
    """Which rare spellings were taken for a common label."""
    aliases = dict(parsing.aliases)
    merged = {cell: label for cell, label in slips(counts).items() if cell in aliases} if aliases else {}
    if not merged:
        return ()
    pairs = Message(", ").join(
        Message("{!r} as {!r}", cell[:30], aliases[cell][:30]) for cell in islice(merged, 4)
    )
    return (
        Message(
            "In {!r}, cells that differ from a common label only in case, width or a final full stop "
            "were read as that label ({:,}): {}{}.",
            Public(name),
            sum(counts[cell] for cell in merged),
            pairs,
            Public(" and others" if len(merged) > 4 else ""),
            redacted="In {!r}, {:,} cells that differ from a common label only in case, width or a final "
            "full stop were read as that label.",
        ),
    )


def label_remarks(name: str, counts: Mapping[str, int]) -> tuple[str, ...]:
    """Why a column that looks like numbers or dates holds labels."""
    if not any(label[-1].isdigit() for label in islice(counts, 20)):
        return ()
    counts = dict(islice(counts.items(), 2000))
    others = [label for label in counts if not is_number(label)]
    hint = Message("make it numeric with {}.", Hint("kinds", {name: "numeric"}))
    if len(others) > 0.2 * len(counts):
        return _date_remarks(name, list(counts))
    if is_too_long(counts):
        return (
            Message(
                "{!r} has whole numbers too long to hold exactly, so they are labels. To round them, {}",
                Public(name),
                hint,
            ),
        )
    if not others and is_padded(counts) and not any("." in label for label in counts):
        # Codes are few, or scattered over their range. Measurements fill theirs.
        numbers = [int(label) for label in counts if label.isdecimal() and len(label) < 16]
        if len(numbers) < 10 or len(numbers) < 0.02 * (max(numbers) - min(numbers)):
            return ()
        padded = next(label for label in counts if label.startswith("0"))
        return (
            Message(
                "{!r} has zero-padded values such as {}, so they are labels, but they look like "
                "measurements. If they are, {}",
                Public(name),
                padded,
                hint,
                redacted="{0!r} has zero-padded values, so they are labels, but they look like "
                "measurements. If they are, {2}",
            ),
        )
    if others and len(counts) > 12:
        return (
            Message(
                "{!r} holds numbers, but also {}, so it has labels. To read those as missing, {}",
                Public(name),
                quoted(others),
                hint,
                redacted="{0!r} holds numbers, but also text, so it has labels. To read that as missing, {2}",
            ),
        )
    return ()


def _date_remarks(name: str, labels: list[str]) -> tuple[str, ...]:
    if len(labels) <= 12 or not any(map(is_date, labels[:20])):
        return ()
    others = [label for label in labels if not is_date(label)]
    if not 0 < len(others) <= 0.2 * len(labels):
        return ()
    return (
        Message(
            "{!r} holds dates, but also {}, so it has labels. To read those as missing, use {}.",
            Public(name),
            quoted(others),
            Hint("kinds", {name: "datetime"}),
            redacted="{0!r} holds dates, but also text, so it has labels. To read that as missing, use {2}.",
        ),
    )


def quoted(cells: Iterable[str], limit: int = 5) -> Message:
    """The first few cells, each cut short and in quotes."""
    first = list(islice(cells, limit + 1))
    listed = Message(", ").join((cell[:30] for cell in first[:limit]), "{!r}")
    return listed + Message(" and others") if len(first) > limit else listed
