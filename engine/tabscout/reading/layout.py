"""Find the table among a file's first records: what stands above it, its header and its width."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tabscout.core.errors import LimitError, ReadError
from tabscout.core.limits import MAX_COLUMNS
from tabscout.reading.dates import is_date
from tabscout.reading.kinds import VALUE_MARKERS
from tabscout.reading.numbers import is_number, number_pattern
from tabscout.reading.records import Record
from tabscout.reading.settings import Guess, Settings
from tabscout.reading.skipped_lines import BLANK, SkippedLine, set_aside

_JUDGED_COLUMNS = 60  # From each end of a wide table.
_NUMBER_LIKE = re.compile(r"[<>~-]?[0-9.]++(?!/)").match


@dataclass(frozen=True)
class TableLayout:
    names: tuple[str, ...]
    written_names: tuple[str, ...]  # The header's cells, trimmed; empty if there is none.
    spare: int  # Empty cells that trailing separators add to each row.
    header: Guess
    skip_rows: Guess
    first_line: int  # Where the rows start.
    set_aside: tuple[SkippedLine, ...]
    notes: tuple[str, ...]


def find_layout(name: str, records: Sequence[Record], settings: Settings, width: int = 0) -> TableLayout:
    """`width` is given where it is certain, as it is in a sheet."""
    rows = [
        record._replace(cells=[cell.strip() for cell in record.cells])
        for record in records
        if record.line > (settings.skip_rows or 0) and any(cell.strip() for cell in record.cells)
    ]
    if not rows:
        if settings.skip_rows:
            raise ReadError(f"{name} has nothing after line {settings.skip_rows:,}. Skip fewer lines.")
        raise ReadError(f"{name} is empty. Choose a file that holds a table.")
    start = 0 if settings.skip_rows is not None else _table_start(rows)
    top, *body = rows[start:]
    if settings.header is not None:
        header = Guess(settings.header, 1.0, (not settings.header,))
    else:
        evidence = _header_evidence(_uncommented(top.cells), body)
        header = Guess(evidence >= 0, min(1.0, 0.6 + abs(evidence) / 2), (evidence < 0,))

    taken, notes = [top] if header.value else [], []
    written = _uncommented(top.cells) if header.value else []
    if header.value and len(body) > 3 and _holds_units(body[0].cells, body[1:]):
        taken.append(body.pop(0))
    if not header.value:
        body.insert(0, top)
        if settings.header is None:
            notes.append(
                "The first row looks like data, so columns are named by position. If not, give --header."
            )
    labelled = not width and _has_row_labels(written, body)
    width = width or _width(["", *written] if labelled else written, body)
    check_width(name, width)
    first_line = taken[-1].line + taken[-1].lines if taken else top.line
    header_lines = {record.line for record in taken[:1]}
    above = [record for record in records if record.line < first_line and record.line not in header_lines]
    return TableLayout(
        names=distinct_names(["row_label"] * labelled + written, width),
        written_names=tuple(written[:width]),
        spare=max(0, _usual([len(row.cells) for row in body]) - width),
        header=header,
        skip_rows=Guess(
            top.line - 1,
            1.0 if start == 0 else 0.8,
            tuple(row.line - 1 for row in rows[: start + 3] if row is not top),
        ),
        first_line=first_line,
        set_aside=tuple(set_aside(r.line, _reason_above(r, top), r.cells, r.lines) for r in above),
        notes=tuple(notes),
    )


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise LimitError(
            f"{name} has at least {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Check the separator and the line ends, or split the table."
        )


def distinct_names(written: Sequence[str], width: int) -> tuple[str, ...]:
    """Empty names become `column_3`, and repeated ones `name_2`, without taking a name that is in use."""
    written = [*written[:width], *[""] * (width - len(written))]
    used, seen, names = set(written), Counter[str](), []
    for position, name in enumerate(written, 1):
        seen[name] += 1
        if not name or seen[name] > 1:
            name = f"{name}_{seen[name]}" if name else f"column_{position}"
            while name in used:
                name += "_"
            used.add(name)
        names.append(name)
    return tuple(names)


def _reason_above(record: Record, top: Record) -> str:
    if not "".join(record.cells).strip():
        return BLANK
    return "above the table" if record.line < top.line else "a second line of the header"


def _usual(numbers: Sequence[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=0)


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _reach(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1]), 0)


def _uncommented(cells: list[str]) -> list[str]:
    """NumPy and others write the header as a comment."""
    return [cells[0][2:].lstrip(), *cells[1:]] if re.match(r"# (?!of\b)", cells[0]) else cells


def _table_start(rows: Sequence[Record]) -> int:
    """The index of the first record that is not a title or a comment."""
    plain = [row.cells for row in rows if not row.cells[0].startswith("#")] or [row.cells for row in rows]
    later = plain[len(plain) // 2 :]
    split = [cells for cells in later if len(cells) > 1] or later
    width, filled, reach = (_usual(list(map(measure, split))) for measure in (len, _filled, _reach))
    first_full = next((index for index, row in enumerate(rows) if _reach(row.cells) >= reach), 0)
    has_names = _names_values(rows[first_full].cells, rows[first_full + 1 :])
    for index in range(first_full if has_names else 0, len(rows) - 1):
        row, following, rest = rows[index], rows[index + 1], rows[index + 2 : index + 32]
        cells, is_comment = row.cells, row.cells[0].startswith(("#", "//", "%"))
        is_sparse = _filled(cells) <= max(1, (filled - 1) // 2) and _filled(cells) < filled
        is_apart = (
            is_comment or following.line > row.line + row.lines or len(cells) > len(following.cells) == width
        )
        is_title = (
            len(cells) == 1 < width
            or re.fullmatch("(?i)sep=.{0,4}", cells[0])
            or (is_comment and len(cells) != width)
            or (cells[0].startswith("# ") and (width == 1 or following.cells[0].startswith("# ")))
            or (is_apart and _reach(following.cells) >= reach and _names_values(following.cells, rest))
            or (
                is_sparse
                and _reach(cells) < width
                and not _is_among(cells, rest)
                and (_filled(cells) == 1 or len(cells) < width or _header_evidence(following.cells, rest) > 0)
            )
        )
        if not is_title:
            return index
    return 0


def _names_values(cells: Sequence[str], body: Sequence[Record], columns: int = 1) -> bool:
    """Whether a record has a word above every column of numbers or dates, of which there are enough."""
    tops = [(cell, below) for cell, below, holds_values in _columns(cells, body[:30]) if holds_values]
    return len(tops) >= columns and not any(
        _NUMBER_LIKE(cell) or _is_value(cell) or cell in below for cell, below in tops
    )


def _is_among(cells: Sequence[str], rows: Sequence[Record]) -> bool:
    """Whether a sparse record is only a row with missing values."""
    firsts = [row.cells[0] for row in rows]
    return bool(cells[0]) and (cells[0] in firsts or (_is_value(cells[0]) and all(map(_is_value, firsts))))


def _is_value(cell: str) -> bool:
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
            columns.append((top[position], below, sum(map(_is_value, judged)) > 0.7 * len(judged)))
    return columns


def _header_evidence(top: list[str], body: Sequence[Record]) -> float:
    """Positive if `top` names the columns of `body`, and negative if it is one more row."""
    if _has_row_labels(top, body):
        return 1
    body = [row for row in body if row.cells != top]  # Files that were joined repeat their header.
    named = numbers = repeated = strange = 0
    for cell, below, holds_values in _columns(top, body):
        if holds_values:
            is_value = _is_value(cell) or (cell in below and len(below) > 2)
            numbers, named = numbers + is_value, named + (not is_value)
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


def _holds_units(cells: Sequence[str], body: Sequence[Record]) -> bool:
    """Whether a record has words above every column of numbers, as a line of units or a ruler has."""
    if all(re.fullmatch("[-=+:| ]*", cell) for cell in cells) and "---" in "".join(cells).replace("=", "-"):
        return True
    # Fewer than two words will do where the record has nothing else but dashes.
    words = sum(cell not in ("", "-") for cell in cells)
    is_bare = words < 2 < len(cells) and all(_filled(row.cells) > len(cells) / 2 for row in body)
    return _names_values(cells, body, columns=words if is_bare else 2)


def _has_row_labels(written: Sequence[str], body: Sequence[Record]) -> bool:
    """R leaves the first column, which labels the rows, out of the header."""
    longer = [row.cells for row in body if len(row.cells) == len(written) + 1]
    return (
        len(written) > 0
        and len(longer) > 0.9 * len(body)
        and any(cells[-1] for cells in longer)
        and len({cells[0] for cells in longer}) == len(longer)
        and not any(map(is_number, written[:_JUDGED_COLUMNS]))
    )


def _width(written: Sequence[str], body: Sequence[Record]) -> int:
    """Columns without a name count if they hold values in more rows than a slip would explain."""
    reaches = sorted(_reach(row.cells) for row in body)
    if not reaches:
        return _reach(written)
    if not written:
        return max(
            reaches[len(reaches) * 9 // 10], min(reaches[-1], _usual([len(row.cells) for row in body]))
        )
    return max(_reach(written), reaches[(len(reaches) - 1) // 2], min(reaches[-1], len(written)))
