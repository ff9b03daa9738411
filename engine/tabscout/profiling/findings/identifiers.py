"""Columns that name rows, or the people and things that rows belong to, and measure nothing."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.profiling.coded import quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, leave_out

FEWEST_ROWS = 20
NEARLY_ALL = 0.95
KEY_WORDS = {"id", "uid", "uuid", "guid", "identifier", "key", "pk", "mrn", "ssn", "rowid", "rownames"}
NUMBER_WORDS = {"no", "nr", "num", "nbr", "number", "code", "ref", "index", "idx", "serial", "ticket", "row"}
ENTITY_WORDS = {
    *("patient", "subject", "participant", "person", "respondent", "speaker", "student", "employee"),
    *("customer", "client", "user", "member", "account", "household", "device", "session", "animal"),
}


def identifiers(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.columns:
        if column.present >= 10 and column.distinct > column.present / 2 and column.kind != "datetime":
            explain = _why_a_number_is_a_key if column.kind == "numeric" else _why_a_label_is_a_key
            if why := explain(column, evidence):
                sorting = ", and the file is sorted by class" if evidence.sorted_by_class else ""
                yield leave_out(column.name, "identifier", f"{column.name} {why}{sorting}.")


def repeated_identifiers(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.candidates():
        if 10 <= column.distinct < column.present and _names_entities(column, evidence):
            yield leave_out(
                column.name,
                "repeated identifier",
                f"{column.name} is an identifier that repeats: {column.distinct:,} values in "
                f"{column.present:,} rows. Rows that share one must stay in one fold.",
            )


def _words(name: str) -> list[str]:
    """`PatientID`, `patient_id` and `patientid` all give patient and id."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if words and words[-1].endswith("id") and words[-1][:-2] in ENTITY_WORDS:
        words[-1:] = words[-1][:-2], "id"
    return words


def _named_like_a_key(name: str) -> bool:
    words = _words(name)
    return bool(words) and (words[-1] in KEY_WORDS or words[0] in ("id", "uuid"))


def _whole_numbers(column: ColumnProfile, evidence: Evidence) -> NDArray[np.float64] | None:
    """The sampled values in the file's order, if all are whole."""
    if column.minimum is None or column.maximum is None or column.minimum % 1 or column.maximum % 1:
        return None
    values = quantities(evidence.values(column))
    values = values[np.isfinite(values)]
    return values if len(values) > 1 and not (values % 1).any() else None


def _without_copies(column: ColumnProfile, evidence: Evidence) -> float:
    """How many values a key would have, given that some rows are copies of others."""
    return max(1.0, column.present * (1 - evidence.profile.duplicates / evidence.profile.rows))


def _why_a_label_is_a_key(column: ColumnProfile, evidence: Evidence) -> str | None:
    if not _nearly_unique(column, evidence):
        return None
    if column.kind == "text" and (evidence.values(column).str.contains(" ", literal=True).mean() or 0) > 0.5:  # type: ignore[operator]
        return None
    enough = column.present >= FEWEST_ROWS or _named_like_a_key(column.name)
    return "has a different label in nearly every row" if enough else None


def _nearly_unique(column: ColumnProfile, evidence: Evidence) -> bool:
    return column.distinct >= NEARLY_ALL * _without_copies(column, evidence)


def _why_a_number_is_a_key(column: ColumnProfile, evidence: Evidence) -> str | None:
    if not _nearly_unique(column, evidence) or (values := _whole_numbers(column, evidence)) is None:
        return None
    words = _words(column.name)
    if _named_like_a_key(column.name) or (words and words[-1] in ENTITY_WORDS):
        return "is named like a key and has a different number in nearly every row"
    steps, distinct = np.diff(values), np.unique(values)
    if (steps == 1).mean() >= 0.9:
        return "numbers the rows"
    if len(values) < FEWEST_ROWS:
        return None
    evenly = _is_evenly_spread(distinct)
    if max((steps > 0).mean(), (steps < 0).mean()) >= NEARLY_ALL and evenly:
        return "counts along the file"
    # Measurements this close together would often be equal: a pair for every two gaps of one.
    gaps = np.diff(distinct)
    if (ties := np.mean(gaps == 1) * len(gaps) / 2) >= 8 and (
        len(values) - len(distinct) <= ties / 8 + len(values) - _share_of_originals(evidence) * len(values)
    ):
        return "gives nearly every row its own number from a narrow range"
    long_codes = distinct[0] >= 10_000 and distinct[-1] < 10 * distinct[0] and _is_uniform(distinct)
    if long_codes or (distinct[-1] >= 1e6 and _is_uniform(distinct)) or (words and words[-1] in NUMBER_WORDS):
        return "has a different code in nearly every row"
    return None


def _share_of_originals(evidence: Evidence) -> float:
    return 1 - evidence.profile.duplicates / evidence.profile.rows


def _is_evenly_spread(ascending: NDArray[np.float64]) -> bool:
    """A counter's steps are alike all along, while a measurement that the file is sorted by has tails."""
    fifths = [np.median(gaps) for gaps in np.array_split(np.diff(ascending), 5)]
    return bool(max(fifths) <= 2 * min(fifths)) or _is_uniform(ascending)


def _is_uniform(ascending: NDArray[np.float64]) -> bool:
    """The Kolmogorov-Smirnov test against a uniform distribution, at about the 1% level."""
    shares = (ascending - ascending[0]) / (ascending[-1] - ascending[0] or 1)
    return bool(np.abs(shares - np.linspace(0, 1, len(shares))).max() < 1.6 / np.sqrt(len(shares)))


def _names_entities(column: ColumnProfile, evidence: Evidence) -> bool:
    if column.kind == "datetime" or (column.kind == "numeric" and _whole_numbers(column, evidence) is None):
        return False
    words, rows_each = _words(column.name), column.present / column.distinct
    stem = [word for word in words if word not in KEY_WORDS | NUMBER_WORDS | {"name"}]
    if len(stem) == 1 and stem[0] in ENTITY_WORDS and words[0] not in NUMBER_WORDS:
        return True
    # Keys of small lookup tables, such as a region's, are ordinary categories.
    if _named_like_a_key(column.name):
        return column.distinct >= FEWEST_ROWS and (rows_each <= 50 or not stem)
    return column.distinct >= 30 and rows_each <= 20 and _look_like_codes(evidence.values(column))


def _look_like_codes(values: pl.Series) -> bool:
    """One prefix and a number, such as P-0042, or long hexadecimal hashes."""
    if values.dtype != pl.String or not len(labels := values.drop_nulls().unique()):
        return False
    if labels.str.contains(r"^[0-9a-fA-F-]{16,}$").all():
        return True
    prefixes = labels.str.extract(r"^(\D+)\d+$")
    return not prefixes.null_count() and prefixes.n_unique() == 1
