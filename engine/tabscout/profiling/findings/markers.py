"""Numbers that stand for missing, such as -999, or 98 and 99 in a survey."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from tabscout.core.message import Message, Public
from tabscout.profiling.coded_columns import quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import ColumnFix, Finding, share_text
from tabscout.profiling.row_condition import RowCondition
from tabscout.stats.arrays import Floats

_ALL_NINES = [10.0**digits - 1 for digits in range(2, 10)]
NINES = {*_ALL_NINES, *(-nines for nines in _ALL_NINES), -9.0, -99.9, -999.9, 999.9}
# Surveys tell "refused" from "does not know" by such codes as 97 and 98, 77 and 88, or -7 and -8.
_VARIANTS = {
    code for nines in _ALL_NINES for less in (1, 2, 3) for code in (nines - less, nines / 9 * (9 - less))
}
CODES = NINES | _VARIANTS | {-code for code in _VARIANTS} | {float(code) for code in range(-8, 1)}
MAX_CODES = 5
MIN_OTHERS = 20


def missing_as_number(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.candidates():
        if column.kind != "numeric" or column.distinct < 3 or column.parsing.unit:
            continue
        for extreme in (column.minimum, column.maximum):
            is_count = extreme == 0 and 1 in column.counts  # As most columns of a wide table are.
            if extreme is not None and extreme in CODES and not is_count:
                yield from _as_markers(column, extreme, evidence)


def _as_markers(column: ColumnProfile, extreme: float, evidence: Evidence) -> Iterator[Finding]:
    """The longest run of codes, from this end of the column, that stands apart from the other values."""
    values = quantities(evidence.values(column))
    finite = np.sort(values[np.isfinite(values)])
    distinct = np.unique(finite)
    outermost = (distinct if extreme == column.minimum else distinct[::-1])[:MAX_CODES].tolist()
    codes = list(takewhile(lambda value: value in CODES and (value != 0 or extreme == 0), outermost))
    while codes and not _stand_apart(codes, finite, column):
        codes.pop()
    if not codes:
        return
    rest, texts = finite[~np.isin(finite, codes)], tuple(f"{code:.10g}" for code in sorted(codes))
    message = Message(
        "{0} is {1} in {2} of rows, and otherwise between {3:.6g} and {4:.6g}: {5} may stand for missing.",
        Public(column.name),
        Public(" or ".join(texts)),
        Public(share_text((len(finite) - len(rest)) / len(values))),
        rest[0],
        rest[-1],
        Public(" and ".join(texts)),
        redacted="{0} holds {5}, far from its other values: that may stand for missing.",
    )
    fix = ColumnFix("missing", column.name, (texts,))
    yield Finding(message, (column.name,), fix, rows=RowCondition(column.name, tuple(sorted(codes))))


def _stand_apart(codes: list[float], ascending: Floats, column: ColumnProfile) -> bool:
    """Whether the `codes`, from the outermost in, lie far from the other values."""
    is_code, nearest = np.isin(ascending, codes), codes[-1]
    rest, times = ascending[~is_code], int(is_code.sum())
    has_nines = not NINES.isdisjoint(codes)
    is_long = abs(nearest) >= 9  # A short code could well be a value.
    if len(rest) < MIN_OTHERS or rest[0] == rest[-1] or times < (1 if has_nines else 3) * len(codes):
        return False
    if (column.distinct < 6 and not is_long) or (nearest == 0 and times > len(ascending) / 3):
        return False
    low, middle, high = (rest[len(rest) * quarter // 4] for quarter in (1, 2, 3))
    gap, spread = min(abs(rest[0] - nearest), abs(rest[-1] - nearest)), high - low or rest[-1] - rest[0]
    # The lower tail of a quantity that can be negative is thin, while each code has its share of rows.
    are_usual = (has_nines or codes == [-1]) and (len(codes) == 1 or times >= 3 * len(codes))
    if are_usual and nearest < 0 <= rest[0] and column.distinct > 10 and rest[-1] > 10 * -codes[0]:
        return True
    is_zero_like = codes in ([0], [-1])
    apart = 0.8 * spread if is_zero_like else max(2 * spread, (rest[-1] - rest[0]) / 2)
    return bool(gap >= apart and abs(middle - nearest) > 2.5 * spread)
