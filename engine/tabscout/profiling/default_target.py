"""Columns that the guess at the target passes over."""

from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings import names
from tabscout.profiling.findings.identifiers import NEARLY_ALL, is_a_time
from tabscout.profiling.profile import Profile
from tabscout.profiling.target_units import parsing_with_unit
from tabscout.reading.batch import unnamed
from tabscout.reading.value_parsing import parse_cells

MIN_VALUES = 10


def unfit_as_target(column: ColumnProfile, profile: Profile) -> str | None:
    """What a column is, if nobody would predict it. It may be the profile's target, or not.

    Numbers that are all different are an identifier only by their name, or if they count the rows.
    """
    column = profile.shown(column)
    if column.distinct <= 1:
        return "constant" if column.distinct else "empty"
    if column.distinct < MIN_VALUES or parsing_with_unit(column, profile.settings.decimal):
        return None
    if column.kind != "numeric" and column.distinct > column.present / 2:
        return {"text": "text", "datetime": "a date"}.get(column.kind, "an identifier")
    is_key = names.names_a_key(column.name)
    if is_key and (column.distinct > column.present / 2 or names.names_an_entity(column.name)):
        return "an identifier"
    return "an identifier" if _counts_the_rows(column, profile) else None


def _counts_the_rows(column: ColumnProfile, profile: Profile) -> bool:
    if column.kind != "numeric" or column.distinct < NEARLY_ALL * column.present:
        return False
    if names.names_a_quantity(column.name) or is_a_time(column):
        return False
    values = unnamed(profile.sample, column.name)
    numbers = parse_cells(values, column.parsing) if column is profile.shown_target else values
    return bool((numbers.diff() == profile.sample_rows.diff()).sum() >= 0.9 * (len(numbers) - 1))
