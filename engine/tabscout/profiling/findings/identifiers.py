"""Columns that name rows, or the people and things that rows belong to, and measure nothing."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.core.message import Message, Public
from tabscout.profiling.coded_columns import BINS, MISSING, level_codes, quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings import names
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, leave_out, switch_off
from tabscout.profiling.label_patterns import MAX_LABELS, are_titles, have_units, phrase_count, some_labels
from tabscout.profiling.words import WordEvidence
from tabscout.stats.arrays import Floats
from tabscout.stats.contingency import contingency, independence_p_value

MIN_ROWS = 20
NEARLY_ALL = 0.95
MAX_UNNAMED_KEYS = 2  # More columns like this are measurements given as ranks, or random numbers.
MAX_TRIED = 50
YEARS = (1700, 2050)
SIGNIFICANCE = 0.001


def identifiers(evidence: Evidence) -> Iterator[Finding]:
    reasons, unnamed, random = {}, [], []
    for column in _nearly_unique(evidence):
        if _repeats(column, evidence) and names.names_an_entity(column.name):
            continue  # Its rows must share a fold, which is for the next check to say.
        if column.kind in ("categorical", "text") and _is_a_label_key(column, evidence):
            reasons[column.name] = "has a different label in nearly every row"
        elif (numbers := _whole_numbers(column, evidence)) is None:
            continue
        elif _is_named_as_key(column):
            reasons[column.name] = _why_a_named_key(numbers)
        elif is_a_time(column):
            continue
        elif why := _why_a_plain_key(column.name, numbers):
            reasons[column.name] = why
        elif names.names_a_measure(column.name):
            continue
        elif _avoid_each_other(numbers, evidence):
            unnamed.append(column)
        elif _look_random(numbers, evidence):
            random.append(column)
    if len(random) <= MAX_TRIED:
        unnamed += [column for column in random if not _is_associated(column, evidence)]
    for column in unnamed if len(unnamed) <= MAX_UNNAMED_KEYS else ():
        reasons[column.name] = "gives nearly every row a number of its own, as no measurement would"
    for name, why in reasons.items():
        sorting = ", and the file is sorted by the target" if evidence.sorted_by_class else ""
        yield leave_out(name, "identifier", Message("{} {}{}.", Public(name), Public(why), Public(sorting)))


def key_or_feature(evidence: Evidence) -> Iterator[Finding]:
    """Numbers that look like a key, but predict the target as a measurement would."""
    if evidence.sorted_by_class:
        return
    tried = islice(_nearly_unique(evidence), MAX_TRIED)
    doubtful = [c for c in tried if _may_be_a_key(c, evidence) and _predicts_class(c, evidence)]
    for column in doubtful if len(doubtful) <= MAX_UNNAMED_KEYS else ():
        message = Message(
            "{} looks like a key, but predicts the target. It may be a measurement, "
            "or a key that was given out by the target or in time.",
            Public(column.name),
        )
        is_left_out = column.name in evidence.left_out
        yield Finding(message, (column.name,)) if is_left_out else switch_off(column.name, message)


def is_a_time(column: ColumnProfile) -> bool:
    """Whether whole numbers count time, by the column's name or because all could be years."""
    if not _ends_are_whole(column) or _is_named_as_key(column):
        return False
    are_years = YEARS[0] <= (column.minimum or 0) and (column.maximum or 0) <= YEARS[1]
    return are_years or names.mentions(column.name, names.TIMES)


def repeated_identifiers(evidence: Evidence) -> Iterator[Finding]:
    columns = [
        column
        for column in evidence.candidates()
        if 10 <= column.distinct < column.present
        and (column.kind == "categorical" or _ends_are_whole(column))
    ]
    many_valued = [c for c in columns if c.distinct >= max(30, 10 * evidence.strata_count)]
    tried = {column.name for column in many_valued[:MAX_TRIED]}
    for column in columns:
        if _reads_as_entities(column, evidence) or (column.name in tried and _shares_class(column, evidence)):
            yield leave_out(
                column.name,
                "repeated identifier",
                Message(
                    "{} is an identifier that repeats: {:,} values in {:,} rows. "
                    "Rows that share one must stay in one fold.",
                    Public(column.name),
                    column.distinct,
                    column.present,
                ),
            )


def _nearly_unique(evidence: Evidence) -> Iterator[ColumnProfile]:
    least = NEARLY_ALL * _originals(evidence)
    return (c for c in evidence.columns if c.present >= 10 and c.distinct >= least * c.present)


def _is_named_as_key(column: ColumnProfile) -> bool:
    return names.names_a_key(column.name) or names.names_an_entity(column.name)


def _originals(evidence: Evidence) -> float:
    """The share of rows that are not copies. Only so many can have a key of their own."""
    return max(0.5, 1 - evidence.profile.duplicates / evidence.profile.rows)


def _repeats(column: ColumnProfile, evidence: Evidence) -> bool:
    return (
        column.kind != "text"
        and column.distinct_exact
        and 10 <= column.distinct < column.present - evidence.profile.duplicates
    )


def _ends_are_whole(column: ColumnProfile) -> bool:
    ends = (column.minimum, column.maximum)
    is_number = column.kind == "numeric" and not column.parsing.unit
    return is_number and all(end is not None and end % 1 == 0 for end in ends)


def _whole_numbers(column: ColumnProfile, evidence: Evidence) -> Floats | None:
    """The sampled values in the file's order, if all are whole."""
    if not _ends_are_whole(column):
        return None
    values = quantities(evidence.values(column))
    values = values[np.isfinite(values)]
    return values if len(values) > 1 and not (values % 1).any() else None


def _is_a_label_key(column: ColumnProfile, evidence: Evidence) -> bool:
    """Free text is none, nor are amounts with a unit, nor titles and names whose words predict the target."""
    cells = evidence.values(column)
    labels = some_labels(cells.head(MAX_LABELS))
    if column.kind == "text" and 2 * phrase_count(labels) > len(labels):
        return False
    if names.names_a_key(column.name):
        return True
    if column.present < MIN_ROWS or have_units(labels):
        return False
    if not (evidence.can_be_predicted and are_titles(labels)):
        return True
    return not WordEvidence(cells, evidence.values(evidence.target)).predicts()


def _why_a_named_key(numbers: Floats) -> str:
    if _number_the_rows(numbers):
        return "numbers the rows"
    return "is named like a key, and has a different number in nearly every row"


def _number_the_rows(numbers: Floats) -> bool:
    return bool((np.diff(numbers) == 1).mean() >= 0.9)


def _why_a_plain_key(name: str, numbers: Floats) -> str | None:
    if _number_the_rows(numbers):
        return "numbers the rows"
    if len(distinct := np.unique(numbers)) < MIN_ROWS or names.names_a_measure(name):
        return None
    steps = np.diff(numbers)
    if max((steps > 0).mean(), (steps < 0).mean()) >= NEARLY_ALL and _is_evenly_spread(distinct):
        return "counts along the file"
    return "has a different code in nearly every row" if names.ends_in(name, names.NUMBERS) else None


def _avoid_each_other(numbers: Floats, evidence: Evidence) -> bool:
    """Measurements would be equal about once for every two that are one apart."""
    distinct = np.unique(numbers)
    ties_by_chance = np.count_nonzero(np.diff(distinct) == 1) / 2
    return bool(ties_by_chance >= 8 and _ties(numbers, evidence) <= ties_by_chance / 8)


def _ties(numbers: Floats, evidence: Evidence) -> float:
    """The numbers that repeat an earlier one, beyond those in copies of rows."""
    return len(numbers) * _originals(evidence) - len(np.unique(numbers))


def _look_random(numbers: Floats, evidence: Evidence) -> bool:
    """Long numbers of one width, or billions, that are uniform and never repeat."""
    distinct = np.unique(numbers)
    if len(distinct) < MIN_ROWS or distinct[0] < 0 or _ties(numbers, evidence) >= 0.5:
        return False
    ceiling = 10 ** np.ceil(np.log10(distinct[-1] + 1))
    has_one_width = distinct[0] >= max(1e5, ceiling / 10) and (ceiling > 1e6 or distinct[-1] > 9e5)
    return bool(has_one_width or distinct[-1] >= 1e9) and _is_uniform(distinct)


def _may_be_a_key(column: ColumnProfile, evidence: Evidence) -> bool:
    """Whether only its values make it look like one."""
    if _is_named_as_key(column) or (numbers := _whole_numbers(column, evidence)) is None:
        return False
    if column.name in evidence.left_out:
        return evidence.left_out[column.name] == "identifier"
    return not (names.names_a_measure(column.name) or is_a_time(column)) and _look_random(numbers, evidence)


def _is_associated(column: ColumnProfile, evidence: Evidence) -> bool:
    """A random key is independent of the target and of every other column."""
    scores, place = evidence.coded.scores, evidence.place[column.name]
    correlations = np.delete(scores @ scores[place], place)
    far_beyond_chance = 5 / np.sqrt(scores.shape[1])
    return bool((np.abs(correlations) > far_beyond_chance).any()) or _predicts_class(column, evidence)


def _predicts_class(column: ColumnProfile, evidence: Evidence) -> bool:
    """By its thirds, which show a trend best, or by all its bins."""
    if not evidence.can_be_predicted:
        return False
    codes, classes = evidence.screened_by_class
    bins = codes[evidence.place[column.name]].astype(np.intp)
    tables = (contingency(parts, classes) for parts in (3 * bins // (BINS + 1), bins))
    return any(independence_p_value(table) < SIGNIFICANCE for table in tables)


def _is_evenly_spread(ascending: Floats) -> bool:
    """A counter's steps are alike all along, while a measurement that the file is sorted by has tails."""
    fifths = [np.median(gaps) for gaps in np.array_split(np.diff(ascending), 5)]
    return bool(max(fifths) <= 2 * min(fifths)) or _is_uniform(ascending)


def _is_uniform(ascending: Floats) -> bool:
    """The Kolmogorov-Smirnov test against a uniform distribution, at about the 0.1% level."""
    shares = (ascending - ascending[0]) / (ascending[-1] - ascending[0])
    return bool(np.abs(shares - np.linspace(0, 1, len(shares))).max() < 1.95 / np.sqrt(len(shares)))


def _reads_as_entities(column: ColumnProfile, evidence: Evidence) -> bool:
    """Keys of lookup tables, such as a region's, are ordinary categories."""
    name, rows_each = column.name, column.present / column.distinct
    if names.names_an_entity(name):
        return column.kind != "numeric" or _whole_numbers(column, evidence) is not None
    if column.distinct < MIN_ROWS or rows_each > 50 or names.names_a_category(name):
        return False
    if column.kind == "numeric":
        return names.names_a_key(name) and _whole_numbers(column, evidence) is not None
    return names.names_a_key(name) or (rows_each <= 20 and _look_like_codes(evidence.values(column)))


def _look_like_codes(values: pl.Series) -> bool:
    """One prefix and a number of fixed width, such as P-0042, or long hexadecimal hashes."""
    labels = values.drop_nulls().unique()
    if labels.str.contains(r"^[0-9a-fA-F-]{16,}$").all():
        return bool(len(labels))
    patterns = labels.str.replace_all(r"\d", "0").unique()
    return len(patterns) == 1 and patterns.str.contains(r"^\D+000+$").all()


def _shares_class(column: ColumnProfile, evidence: Evidence) -> bool:
    """Rows with one value have one target, though the next value says nothing of it: a patient's visits."""
    if not evidence.can_be_predicted or not evidence.may_settle_class(column):
        return False
    levels = level_codes(evidence.values(column))

    def holds(rows: NDArray[np.bool_]) -> bool:
        order = np.flatnonzero(rows)[levels[rows].argsort()]
        same_value, changes = np.diff(levels[order]) == 0, np.diff(evidence.classes[order]) != 0
        strata = evidence.strata[order]
        by_chance = 1 - ((np.bincount(strata) / max(1, len(order))) ** 2).sum()
        expected = same_value.sum() * by_chance
        unordered = np.count_nonzero(np.diff(strata)[~same_value]) >= (~same_value).sum() * by_chance / 2
        return bool(expected >= 15 and changes[same_value].sum() <= expected / 20 and unordered)

    known = evidence.labelled & (levels != MISSING)
    # Copies of a row share a target for a plainer reason.
    return holds(known) and holds(
        known & evidence.row_keys(evidence.candidates()).is_first_distinct().to_numpy()
    )
