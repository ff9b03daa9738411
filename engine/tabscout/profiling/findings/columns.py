"""Columns that hold nothing, too little, too many levels, or the same as another."""

from collections.abc import Iterator

import numpy as np

from tabscout.profiling.associations import cramers_v
from tabscout.profiling.findings.evidence import MANY_LEVELS, Evidence
from tabscout.profiling.findings.finding import Finding, switch_off
from tabscout.profiling.where import Where

NEAR_DUPLICATE = 0.99
COMPARED_AT_ONCE = 500


def empty(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.columns:
        if not column.present:
            yield Finding(f"{column.name} is empty, so it is not used.", (column.name,))


def constant(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.columns:
        if column.present and not column.varies:
            yield Finding(f"{column.name} has only one value, so it is not used.", (column.name,))


def free_text(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.columns:
        if column.kind == "text" and column.varies and column.name not in evidence.left_out:
            yield Finding(f"{column.name} is free text, which models do not use.", (column.name,))


def mostly_missing(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.candidates():
        if column.missing > column.present:
            message = f"{column.name} is missing in {column.missing / evidence.profile.rows:.1%} of rows."
            yield switch_off(column.name, message, rows=Where(column.name, (None,), negated=True))


def many_levels(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.candidates():
        if column.kind == "categorical" and column.distinct > MANY_LEVELS:
            each = column.present / column.distinct
            rows = f"{each:,.0f}" if each >= 10 else f"{each:.1f}"
            message = f"{column.name} has {column.distinct:,} levels, with {rows} rows each on average."
            is_useful = evidence.tells.get(column.name, 0) >= 0.01
            yield Finding(message, (column.name,)) if is_useful else switch_off(column.name, message)


def duplicate_columns(evidence: Evidence) -> Iterator[Finding]:
    """Columns whose ranks or levels nearly agree. The later one of a pair is the copy."""
    columns, coded = evidence.profile.columns, evidence.coded
    places = np.array([evidence.place[column.name] for column in evidence.candidates()], dtype=int)
    if len(evidence.screened) < 20:
        return
    # Like columns project alike, so in a wide table only those that sort near each other are compared.
    direction = np.random.default_rng(0).standard_normal(len(evidence.screened), np.float32)
    nearby = places[np.abs(coded.scores[places] @ direction).round(4).argsort(kind="stable")]
    pairs = []
    for start in range(0, len(nearby), COMPARED_AT_ONCE):
        block = np.sort(nearby[start : start + COMPARED_AT_ONCE])
        scores = coded.scores[block]
        alike = np.tril(np.abs(scores @ scores.T) >= NEAR_DUPLICATE, -1)
        pairs += [(block[row], block[alike[row].argmax()]) for row in np.flatnonzero(alike.any(axis=1))]
    for later, earlier in sorted(pairs):
        copy, original = columns[later], columns[earlier]
        if evidence.values(copy).equals(evidence.values(original)):
            how = "is a copy of"
        elif coded.ordered[later] and coded.ordered[earlier]:
            how = "orders the rows almost exactly like"
        elif cramers_v(coded.codes[[later]], coded.codes[earlier])[0] >= 0.95:
            how = "groups the rows almost exactly like"
        else:
            continue
        yield switch_off(copy.name, f"{copy.name} {how} {original.name}.", original.name)
