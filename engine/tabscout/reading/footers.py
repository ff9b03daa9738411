"""Tell rows from the lines that stand among and under them: repeated headers, totals and notes."""

import math
import re
from collections.abc import Callable, Sequence

from tabscout.reading.dates import is_date
from tabscout.reading.numbers import is_number

HEADER_AGAIN = "the header again"
FOOTER_ROWS = 20  # No more than these are ever taken for a footer.
JUDGED_ROWS = 200

_TOTAL = re.compile(
    r"(grand |sub-?|overall )?(totals?|totaa?le?s?|totalt|sum|summe|suma|somme|soma|gesamt(summe)?|insgesamt"
    r"|celkem|součet|spolu|razem|összesen|toplam|итого|всего|σύνολο|合計|合计|总计|합계|average|mean)"
    r"( \(.*\)| général| general| all| of .*| for .*| result)? ?:?",
    re.IGNORECASE,
).fullmatch
_NOTE_WORDS = (
    r"(sources?|notes?|quelle|zdroj|fuente)\b.*:|(generated|exported|printed|copyright|end of)\b"
    r"|[(\[]?[0-9]+ (rows?|records?)\b"
)
_ROW_COUNT = re.compile(r"\(?[0-9]+ +rows? +(selected|affected)\W*").fullmatch
starts_like_note = re.compile(rf"[*#†©]|```|[-=_]{{3}}|{_NOTE_WORDS}", re.IGNORECASE).match


def repeats_header(row: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a trimmed record is the header again, as in files that were joined."""
    return len(row) > 1 and [row[0].lstrip("\ufeff"), *row[1 : len(header)]] == list(header)


def footer_reasons(
    rows: Sequence[Sequence[str]], lines: Sequence[int], total: Callable[[int, int], float | None]
) -> list[str]:
    """Why each of the last rows is not an observation; the list is as long as the footer.

    `rows` are a table's last. `total(column, n)` sums a column without its last n cells.
    """
    breaks = ["".join(row).count("\n") for row in rows]
    follows_gap = [False, *(lines[i + 1] - lines[i] - breaks[i] > 1 for i in range(len(rows) - 1))]
    rows = [[cell.strip() for cell in row] for row in rows]
    reasons: list[str] = []
    first = max(2, len(rows) - FOOTER_ROWS)
    for index in range(len(rows) - 1, first - 1, -1):
        above = rows[: min(index, max(first, len(rows) // 2))]
        is_apart = any(follows_gap[len(above) : index + 1]) and not any(follows_gap[: len(above)])
        if _is_total(rows[index], rows[:index], lambda column: total(column, len(reasons) + 1)):
            reasons.insert(0, "a total under the table")
        elif _ROW_COUNT(" ".join(rows[index])) or (
            _is_note(rows[index], above, is_apart) and all(row[0] != rows[index][0] for row in rows[:index])
        ):
            reasons.insert(0, "a note under the table")
        else:
            break
    return reasons


def _is_total(
    row: Sequence[str], above: Sequence[Sequence[str]], total: Callable[[int], float | None]
) -> bool:
    words = [(column, cell) for column, cell in enumerate(row) if cell and not is_number(cell)]
    numbers = [
        (column, cell) for column, cell in enumerate(row[:50]) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell)
    ]
    if words and any(other[words[0][0]] == words[0][1] for other in above):
        return False
    if words and _TOTAL(words[0][1]):
        # A row that only happens to be called Total or Mean is as complete as the others.
        if words[0][0] <= 1 and all(_TOTAL(cell) or cell == "-" for _, cell in words[1:]):
            return len(row) > 1 and any(map(is_number, row))
    elif len(words) > 1 or len(above) < 5 or (not words and all(row)):
        return False
    sums = [
        math.isclose(float(cell), total(column) or math.nan, rel_tol=1e-4)
        for column, cell in numbers
        if abs(float(cell)) > 1
    ]
    return sum(sums) >= (1 if words and _TOTAL(words[0][1]) else 2)


def _is_note(row: Sequence[str], above: Sequence[Sequence[str]], is_apart: bool) -> bool:
    first, filled = row[0], sum(map(bool, row))
    if len(row) == 1 or not first or row[-1] or is_number(first) or is_date(first):
        return False
    if sum(sum(map(bool, other)) <= filled for other in above) > len(above) / 10:
        return False
    firsts = [other[0] for other in above[-20:] if other[0]]
    under_values = bool(firsts) and all(is_number(cell) or is_date(cell) for cell in firsts)
    extra_words = first.count(" ") - max((cell.count(" ") for cell in firsts), default=0)
    is_prose = extra_words > (0 if under_values else 1)
    is_marked = bool(starts_like_note(first)) and not any(map(starts_like_note, firsts))
    if is_apart or under_values:
        return is_marked or is_prose or (is_apart and filled == 1)
    # Right under other labels, a long label or one such as #12 starts a row with missing values.
    if filled == 1:
        return is_marked or extra_words > 3
    return is_marked and (extra_words > 3 or re.match(_NOTE_WORDS, first, re.IGNORECASE) is not None)
