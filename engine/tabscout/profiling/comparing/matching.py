"""Which column of a new table is which of the old one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

import polars as pl

from tabscout.core.progress import Progress, ProgressStep
from tabscout.profiling.comparing.sampled_column import SampledColumn
from tabscout.profiling.comparing.shifts import WARNING_DISTANCE, is_later, missing_shift, value_shifts
from tabscout.stats.distances import FALSE_ALARM_RATE, share_noise

SIMILAR_NAMES = 0.7
MAX_TRIED_PAIRS = 2000
MAX_RENAMED_DISTANCE = 0.3  # Short tables have so much noise that any two columns would be within it.
Pair = tuple[SampledColumn, SampledColumn]


def matched_columns(
    old: Sequence[SampledColumn], new: Sequence[SampledColumn], progress: Progress
) -> list[Pair]:
    """The columns with one name, then with one name but for its case and punctuation, then the renamed."""
    pairs: list[Pair] = []
    for spelling in (str, _bare):
        by_name = {spelling(column.name): column for column in new}
        for column in old:
            if (name := spelling(column.name)) and name in by_name:
                pairs.append((column, by_name.pop(name)))
        old, new = unmatched(old, new, pairs)
    taken_old, taken_new = set(), set()
    for _, (before, after) in sorted(_renamings(old, new, progress), key=lambda scored: -scored[0]):
        if before.name not in taken_old and after.name not in taken_new:
            pairs.append((before, after))
            taken_old.add(before.name)
            taken_new.add(after.name)
    return [(_like(before, after), _like(after, before)) for before, after in pairs]


def unmatched(
    old: Sequence[SampledColumn], new: Sequence[SampledColumn], pairs: Sequence[Pair]
) -> tuple[list[SampledColumn], list[SampledColumn]]:
    """The columns that have been removed, and those that have been added."""
    old_names, new_names = {pair[0].name for pair in pairs}, {pair[1].name for pair in pairs}
    return [c for c in old if c.name not in old_names], [c for c in new if c.name not in new_names]


def _like(column: SampledColumn, other: SampledColumn) -> SampledColumn:
    """Whole numbers as labels, if the other table reads such codes so. That is no change of kind."""
    if column.holds != "numbers" or other.profile.kind not in ("categorical", "ordinal"):
        return column
    codes = column.values.cast(pl.Int64, strict=False)
    labels = other.values.drop_nulls()
    if labels.is_empty() or not codes.eq_missing(column.values).all():
        return column
    words = 1 - labels.str.contains(r"^-?[0-9]+$").sum() / len(labels)
    if words > min(WARNING_DISTANCE, share_noise((0, float(words)), (len(codes), len(labels)))):
        return column
    profile = replace(column.profile, parsing=other.profile.parsing, counts_exact=False)
    return replace(column, profile=profile, values=codes.cast(pl.String))


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _renamings(
    old: Sequence[SampledColumn], new: Sequence[SampledColumn], progress: Progress
) -> Iterator[tuple[float, Pair]]:
    """The pairs that may be one column, with a score. Of many columns, only neighbours are tried."""
    reach = MAX_TRIED_PAIRS // (2 * len(old) + 1)
    for at, before in enumerate(old):
        progress(ProgressStep("Looking for renamed columns", at, len(old), "columns"))
        for after in new[max(0, at - reach) : at + reach + 1]:
            if before.holds == after.holds and (score := _likeness(before, after)):
                yield score, (before, after)


def _likeness(old: SampledColumn, new: SampledColumn) -> float:
    """Above 0 if two of these agree: values, name and place. Distinctive values suffice alone."""
    names = _bare(old.name), _bare(new.name)
    ratio = SequenceMatcher(None, *names).ratio()
    is_part = min(map(len, names)) >= 3 and (names[0] in names[1] or names[1] in names[0])
    by_name, by_place = ratio >= SIMILAR_NAMES or is_part, old.place == new.place
    if old.key or new.key or is_later(old, new):  # Their values are expected to differ.
        by_values, distance, is_distinctive = bool(old.key) == bool(new.key), 0.0, False
    else:
        shifts = [missing_shift(old, new, FALSE_ALARM_RATE), *value_shifts(old, new, FALSE_ALARM_RATE)]
        distance = max(shift.distance for shift in shifts)
        by_values = all(
            shift.distance <= min(max(shift.noise, WARNING_DISTANCE), MAX_RENAMED_DISTANCE)
            for shift in shifts
        )
        is_distinctive = old.profile.distinct > 2
    agreeing = by_values + by_name + by_place
    if agreeing < 2 and not (by_values and is_distinctive):
        return 0.0
    return 2 * by_values + agreeing - distance
