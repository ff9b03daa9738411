"""Cells that are not what they seem."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import filterfalse

import numpy as np

from tabscout.profiling.coded import quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, Fix, share_text
from tabscout.profiling.where import Where
from tabscout.reading.durations import rounded_clock_text
from tabscout.reading.labels import MEANT_CASE, folded

NINES = {sign * (10.0**digits - 1) for sign in (1, -1) for digits in range(2, 10)} | {
    -9.0,
    -99.9,
    -999.9,
    999.9,
}
FAR = 10  # An outlier lies this many widths of the middle 90% beyond it.


def missing_as_number(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.candidates():
        if column.kind != "numeric" or column.distinct < 6 or column.parsing.unit:
            continue
        for value in (column.minimum, column.maximum):
            if value is not None and (value in NINES or value in (0, -1)):
                yield from _as_marker(column, value, evidence)


def _as_marker(column: ColumnProfile, value: float, evidence: Evidence) -> Iterator[Finding]:
    if value == 0 and 1 in column.counts:  # A count, as most such columns of a wide table are.
        return
    values = quantities(evidence.values(column))
    rest = np.sort(values[np.isfinite(values) & (values != value)])
    times = int((values == value).sum())
    if len(rest) < 20 or times < (1 if value in NINES else 3) or (value == 0 and times > len(values) / 3):
        return
    low, middle, high = (rest[len(rest) * quarter // 4] for quarter in (1, 2, 3))
    gap, spread = min(abs(rest[0] - value), abs(rest[-1] - value)), high - low or rest[-1] - rest[0]
    only_negative = value < 0 <= rest[0] and column.distinct > 10 and rest[-1] > 10 * -value
    apart = max(2 * spread, (rest[-1] - rest[0]) / 2) if value in NINES else 0.8 * spread
    if only_negative or (gap >= apart and abs(middle - value) > 2.5 * spread):
        text = f"{value:.10g}"
        yield Finding(
            f"{column.name} is {text} in {share_text(times / len(values))} of rows, and otherwise between "
            f"{rest[0]:.6g} and {rest[-1]:.6g}: {text} may stand for missing.",
            (column.name,),
            Fix("missing", column.name, ((text,),)),
            rows=Where(column.name, (value,)),
        )


def outliers(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.candidates():
        if column.kind != "numeric" or column.distinct < 10 or not column.quantiles:
            continue
        low, high = column.quantiles[0.05], column.quantiles[0.95]
        floor, ceiling = low - FAR * (high - low), high + FAR * (high - low)
        extremes = [v for v in (column.maximum, column.minimum) if v and v not in NINES]
        if high > low and (far := [value for value in extremes if not floor <= value < ceiling]):
            reached, start, end = (_figure(value, column) for value in (far[0], low, high))
            message = f"{column.name} reaches {reached}, while 90% of it is from {start} to {end}."
            yield Finding(
                message, (column.name,), rows=Where(column.name, low=floor, high=ceiling, negated=True)
            )


def _figure(value: float, column: ColumnProfile) -> str:
    return rounded_clock_text(value) if column.parsing.unit else f"{value:.6g}"


def unreadable_cells(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.profile.columns:
        if column.unreadable:
            cells = list(column.unreadable_cells)
            yield Finding(
                f"{column.name} is not {column.kind} in {column.unreadable:,} of the rows, which count as "
                f"missing: {', '.join(map(repr, cells[:4]))}{', ...' * (len(cells) > 4)}.",
                (column.name,),
                rows=Where(column.name, (None,)),
            )


def spellings(evidence: Evidence) -> Iterator[Finding]:
    for column in (*evidence.candidates(), evidence.target):
        if column.kind not in ("categorical", "ordinal"):
            continue
        if groups := spelling_groups(map(str, column.counts)):
            listed = "; ".join(" = ".join(map(repr, group[:4])) for group in groups[:3])
            yield Finding(
                f"{column.name} spells one category in several ways: {listed}{'; ...' * (len(groups) > 3)}.",
                (column.name,),
                Fix("merge", column.name, groups),
                rows=Where(column.name, tuple(label for group in groups for label in group[1:])),
            )


def spelling_groups(labels: Iterable[str]) -> tuple[tuple[str, ...], ...]:
    """The labels that spell the same category, each group in the order given."""
    alike = defaultdict(list)
    for label in filterfalse(MEANT_CASE.match, labels):
        alike[_plain_spelling(label)].append(label)
    # Single letters are codes, in which case matters, unless they are the few answers to a question.
    return tuple(tuple(g) for key, g in alike.items() if len(g) > 1 and (len(key) > 1 or len(alike) <= 3))


@lru_cache(maxsize=4096)  # The columns of a wide table share their labels.
def _plain_spelling(label: str) -> str:
    """Without case, and without the marks between words. Signs beside digits or at the end carry meaning."""
    return re.sub(r"(?<=[^\W\d])[\s_.-]+(?=[^\W\d])|(?<=[^\W\d])\.$|\s+", "", folded(label))
