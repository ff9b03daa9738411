"""Tell a header from the rows under it, and make one set of names from a header of several rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise, zip_longest

from tabscout.reading.dates import is_date
from tabscout.reading.kind_inference import VALUE_MARKERS
from tabscout.reading.numbers import is_number, number_pattern
from tabscout.reading.records import Record

MAX_HEADER_ROWS = 4
_JUDGED_COLUMNS = 60  # From each end of a wide table.
_MAX_CHANCE = 0.002
_NUMBER_LIKE = re.compile(r"[<>~-]?[0-9.]++(?!/)").match
_YEAR = re.compile("(19|20)[0-9]{2}").fullmatch


def naming_rows(rows: Sequence[Record]) -> int:
    """How many of the first rows make up the names: more than one where names span several columns."""
    count = 1
    while count < min(MAX_HEADER_ROWS, len(rows) - 1):
        upper, lower = rows[count - 1], rows[count]
        is_adjacent = lower.line <= upper.line + upper.lines
        if not (is_adjacent and _spans_names(upper.cells, lower.cells, rows[count + 1 :])):
            break
        count += 1
    # pandas gives the names of its index a row of their own, under blank cells.
    columns = zip_longest(*(row.cells for row in rows[: count + 1]), fillvalue="")
    names_index = count > 1 and not any(column[-1] and any(column[:-1]) for column in columns)
    return count + 1 if names_index else count


def joined_names(rows: Sequence[Sequence[str]]) -> list[str]:
    """Each column's names from the top down, such as `Spring Height`."""
    previous = [""] * len(rows)
    columns = [list(column) for column in zip_longest(*rows, fillvalue="")]
    for column in columns[: _end_of_groups(rows[-2], rows[-1])]:
        for level in range(len(rows) - 1):
            is_same_group = column[:level] == previous[:level]
            if not column[level] and is_same_group and any(column[level:]) and any(previous[level + 1 :]):
                column[level] = previous[level]
        previous = column
    return [" ".join(name for name, _ in groupby(filter(None, column))) for column in columns]


def _end_of_groups(upper: Sequence[str], lower: Sequence[str]) -> int | None:
    """Where the last group ends if it repeats the one before it: no blank cell shows that."""
    starts = [position for position, name in enumerate(upper) if name][-2:]
    if len(starts) < 2:
        return None
    before, last = starts
    end = 2 * last - before
    return end if lower[before:last] == lower[last:end] else None


def describing_rows(names: Sequence[str], body: Sequence[Record]) -> int:
    """How many rows under the names hold units, a ruler, or a survey's questions and their ids."""
    for count in range(min(MAX_HEADER_ROWS - 1, len(body) - 3), 0, -1):
        above, rest = [row.cells for row in body[:count]], body[count:]
        if all(_could_describe(cells, rest) for cells in above) and _describes(above[-1], names, rest):
            return count
    return 0


def _could_describe(cells: Sequence[str], body: Sequence[Record]) -> bool:
    """Whether a record has no value above any column of values, and none of a column's usual labels."""
    has_label = any(below.count(cell) > 1 for cell, below, _ in _columns(cells, body))
    return names_values(cells, body, columns=0) and not has_label


def _describes(cells: Sequence[str], names: Sequence[str], body: Sequence[Record]) -> bool:
    if all(re.fullmatch("[-=+:| ]*", cell) for cell in cells) and "---" in "".join(cells).replace("=", "-"):
        return True
    if all(cell.startswith('{"') for cell in cells) and not body[0].cells[0].startswith("{"):
        return True
    # One word will do where the record has nothing else but dashes, or repeats some of the names.
    words = sum(cell not in ("", "-") for cell in cells)
    is_bare = words < 2 < len(cells) and all(count_filled(row.cells) > len(cells) / 2 for row in body)
    if is_bare:
        return names_values(cells, body, columns=words)
    repeats_name = any(cell and cell == name for cell, name in zip(cells, names, strict=False))
    return names_values(cells, body, columns=1 if repeats_name else 2) or _is_new_throughout(cells, body)


def _is_new_throughout(cells: Sequence[str], body: Sequence[Record]) -> bool:
    """Whether a row would hardly have a new label in all these columns, by the Good-Turing estimate."""
    chance = 1.0
    for cell, below, holds_values in _columns(cells, body[:100]):
        singletons = 0 if holds_values else list(Counter(below).values()).count(1)
        chance *= 1 if cell in below else (singletons + 1) / (len(below) + 1)
    return chance < _MAX_CHANCE


def _spans_names(upper: Sequence[str], lower: Sequence[str], body: Sequence[Record]) -> bool:
    """Whether `upper` names groups of columns, and `lower` the columns within them."""
    groups: list[tuple[str, list[str]]] = []
    for above, below in zip_longest(upper, lower, fillvalue=""):
        if not groups or above not in ("", groups[-1][0]):
            groups.append((above, []))
        if below and below != above:
            groups[-1][1].append(below)
    groups = [(name, members) for name, members in groups if name]
    spans = [members for _, members in groups if len(members) > 1]
    if not spans or len(groups) < 2 or any(name.endswith(":") or is_date(name) for name, _ in groups[:2]):
        return False  # It is an ordinary header, or a title.
    are_words = all(_YEAR(cell) or not is_value(cell) for cell in lower)
    is_repeated = len(set(spans[0])) > 1 and any(span[: len(spans[0])] == spans[0] for span in spans[1:])
    if are_words and is_repeated and not _recur(lower, body):
        return True
    # A name with nothing under it takes up both rows, which no title does.
    is_tall = any(not members for _, members in groups)
    is_full = len(groups) > 2 and all(upper[1:])
    is_title = max(name.count(" ") for name, _ in groups) > 3 or (len(spans) < 2 and not is_full)
    if is_title and not is_tall and len(set(lower)) == len(lower):
        return False
    placeholders = [cell or "name" for cell in lower]
    return names_values(placeholders, body, columns=0 if _is_new_throughout(lower, body) else 2)


def _recur(cells: Sequence[str], body: Sequence[Record]) -> bool:
    """Whether most of a record's cells come again further down their columns."""
    return sum(cell in below for cell, below, _ in _columns(cells, body)) > count_filled(cells) / 2


def count_filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def header_evidence(top: list[str], body: Sequence[Record]) -> float:
    """Positive if `top` names the columns of `body`, and negative if it is one more row."""
    if has_row_labels(top, body):
        return 1
    body = [row for row in body if row.cells != top]  # Files that were joined repeat their header.
    named = numbers = repeated = strange = 0
    for cell, below, holds_values in _columns(top, body):
        if holds_values:
            fits = is_value(cell) or (cell in below and len(below) > 2)
            numbers, named = numbers + fits, named + (not fits)
        elif _belongs(cell, below):
            repeated += 1
        else:
            strange += len(set(below)) <= len(below) / 3
    if numbers and not repeated and _counts_up(top) and not any(_counts_up(row.cells) for row in body[:5]):
        return 0.5
    if named and (named >= numbers / 4 or strange) and named > repeated / 2:
        return named
    return (
        (strange / 2 if not numbers else strange / 4) - repeated - numbers
        if repeated or numbers
        else min(strange, 1) / 2
    )


def names_values(cells: Sequence[str], body: Sequence[Record], columns: int = 1) -> bool:
    """Whether a record has a word above every column of numbers or dates, of which there are enough."""
    tops = [(cell, below) for cell, below, holds_values in _columns(cells, body[:30]) if holds_values]
    return len(tops) >= columns and not any(
        _NUMBER_LIKE(cell) or is_value(cell) or cell in below for cell, below in tops
    )


def has_row_labels(written: Sequence[str], body: Sequence[Record]) -> bool:
    """R leaves the first column, which labels the rows, out of the header."""
    longer = [row.cells for row in body if len(row.cells) == len(written) + 1]
    return (
        len(written) > 0
        and len(longer) > 0.9 * len(body)
        and any(cells[-1] for cells in longer)
        and len({cells[0] for cells in longer}) == len(longer)
        and not any(map(is_number, written[:_JUDGED_COLUMNS]))
    )


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return is_number(cell) or is_date(cell)


def _columns(top: Sequence[str], body: Sequence[Record]) -> list[tuple[str, list[str], bool]]:
    """Each cell of `top`, with the cells below it and whether those are numbers or dates."""
    positions = range(len(top))
    if len(top) > 2 * _JUDGED_COLUMNS:
        positions = [*positions[:_JUDGED_COLUMNS], *positions[-_JUDGED_COLUMNS:]]  # type: ignore[assignment]
    columns = []
    for position in positions:
        below = [row.cells[position] for row in body if position < len(row.cells)]
        below = [cell for cell in below if cell and cell not in VALUE_MARKERS]
        if below and top[position] and top[position] not in VALUE_MARKERS:
            judged = below[:12]
            columns.append((top[position], below, sum(map(is_value, judged)) > 0.7 * len(judged)))
    return columns


def _belongs(cell: str, labels: Sequence[str]) -> bool:
    """Whether a cell is one of a column's labels. Among labels that are all different, once may be chance."""
    if labels.count(cell) > (len(set(labels)) > 0.8 * len(labels)):
        return True
    return _shape(cell) != "a" and all(_shape(label) == _shape(cell) for label in labels[:12])


def _shape(cell: str) -> str:
    """Codes such as P-017 share a shape. Anything without a digit is just a word."""
    return re.sub("[0-9]+", "0", cell) if re.search("[0-9]", cell) else "a"


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether the numbers among the cells are years, positions or wavelengths, which can be names."""
    numbers = [float(cell) for cell in cells[:200] if re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell)]
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    if len(numbers) < sum(1 for cell in cells[:200] if number_pattern().match(cell)) or not steps:
        return False
    are_years = all(1900 <= number <= 2100 and number.is_integer() for number in numbers)
    is_ordered = min(steps) > 0 or max(steps) < 0
    return is_ordered and (
        are_years or len(numbers) >= 10 or (steps == {1} and numbers[0] == 0 and len(numbers) > 2)
    )
