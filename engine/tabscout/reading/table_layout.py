"""Find the table among a file's first records: what stands above it, its header and its width."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tabscout.core.errors import LimitError, ReadError
from tabscout.core.limits import MAX_COLUMNS
from tabscout.core.message import Hint, Message
from tabscout.reading.formula_escaping import unescaped
from tabscout.reading.header import (
    count_filled,
    describing_rows,
    has_row_labels,
    header_evidence,
    is_value,
    joined_names,
    names_values,
    naming_rows,
)
from tabscout.reading.records import Record
from tabscout.reading.settings import SettingGuess, Settings
from tabscout.reading.skipped_lines import BLANK, BORDER, SkippedLine, skipped_line


@dataclass(frozen=True)
class TableLayout:
    """A table's columns, and where its header and its rows are."""

    names: tuple[str, ...]
    written_names: tuple[str, ...]  # The header's first row, trimmed; empty if there is none.
    spare: int  # Empty cells that trailing separators add to each row.
    header: SettingGuess
    skip_rows: SettingGuess
    first_line: int  # Where the rows start.
    set_aside: tuple[SkippedLine, ...]
    notes: tuple[str, ...]


def find_layout(name: str, records: Sequence[Record], settings: Settings, width: int = 0) -> TableLayout:
    """Find the table among `records`. `width` is given where it is certain, as it is in a sheet."""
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
    naming = rows[start : start + naming_rows(rows[start:])]
    if settings.header is not None:
        header = SettingGuess(settings.header, 1.0, (not settings.header,))
    else:
        evidence = 1 if len(naming) > 1 else header_evidence(_uncommented(top.cells), body)
        header = SettingGuess(evidence >= 0, min(1.0, 0.6 + abs(evidence) / 2), (evidence < 0,))

    naming = naming if header.value else []
    written = _uncommented(top.cells) if header.value else []
    names = joined_names([row.cells for row in naming]) if len(naming) > 1 else written
    end = start + len(naming)
    end += describing_rows(written, rows[end:]) if header.value else 0
    body, notes = rows[end:], []
    if not header.value and settings.header is None:
        notes.append(
            Message(
                "The first row looks like data, so columns are named by position. If not, use {}.",
                Hint("header", True),
            )
        )
    labelled = not width and has_row_labels(names, body)
    names = ["row_label", *names] if labelled else names
    width = width or _width(names, body)
    check_width(name, width)
    first_line = rows[end - 1].line + rows[end - 1].lines if header.value else top.line
    header_lines = {record.line for record in naming}
    above = [record for record in records if record.line < first_line and record.line not in header_lines]
    return TableLayout(
        names=distinct_names(list(map(unescaped, names)), width),
        written_names=tuple(written[:width]),
        spare=max(0, _usual([len(row.cells) for row in body]) - width),
        header=header,
        skip_rows=SettingGuess(
            top.line - 1,
            1.0 if start == 0 else 0.8,
            tuple(row.line - 1 for row in rows[: start + 3] if row is not top),
        ),
        first_line=first_line,
        set_aside=tuple(skipped_line(r.line, _reason_above(r, top), r.cells, r.lines) for r in above),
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
        return BLANK if record.cells else BORDER
    return "above the table" if record.line < top.line else "a further line of the header"


def _usual(numbers: Sequence[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number), default=0)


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
    width, filled, reach = (_usual(list(map(measure, split))) for measure in (len, count_filled, _reach))
    first_full = next((index for index, row in enumerate(rows) if _reach(row.cells) >= reach), 0)
    has_names = names_values(rows[first_full].cells, rows[first_full + 1 :])
    first = first_full if has_names else 0
    for index in range(max(0, first - 2), first):
        if index + naming_rows(rows[index : index + 32]) > first:
            return index
    for index in range(first, len(rows) - 1):
        if naming_rows(rows[index : index + 32]) > 1:
            return index
        row, following, rest = rows[index], rows[index + 1], rows[index + 2 : index + 32]
        cells, is_comment = row.cells, row.cells[0].startswith(("#", "//", "%"))
        is_sparse = count_filled(cells) <= max(1, (filled - 1) // 2) and count_filled(cells) < filled
        is_apart = (
            is_comment or following.line > row.line + row.lines or len(cells) > len(following.cells) == width
        )
        is_title = (
            len(cells) == 1 < width
            or _is_merged_title(cells, following.cells, rest)
            or re.fullmatch("(?i)sep=.{0,4}", cells[0])
            or (is_comment and len(cells) != width)
            or (cells[0].startswith("# ") and (width == 1 or following.cells[0].startswith("# ")))
            or (is_apart and _reach(following.cells) >= reach and names_values(following.cells, rest))
            or (
                is_sparse
                and _reach(cells) < width
                and not _is_among(cells, rest)
                and (
                    count_filled(cells) == 1
                    or len(cells) < width
                    or header_evidence(following.cells, rest) > 0
                )
            )
        )
        if not is_title:
            return index
    return 0


def _is_merged_title(cells: Sequence[str], following: list[str], rest: Sequence[Record]) -> bool:
    """Whether a record is one cell that was merged across a sheet, above its header."""
    texts = set(cells) - {""}
    if len(texts) > 1 or count_filled(cells) < 2 or _is_among(cells, rest) or is_value(texts.pop()):
        return False
    return len(set(following)) > 1 and header_evidence(following, rest) >= 0


def _is_among(cells: Sequence[str], rows: Sequence[Record]) -> bool:
    """Whether a sparse record is only a row with missing values."""
    firsts = [row.cells[0] for row in rows]
    return bool(cells[0]) and (cells[0] in firsts or (is_value(cells[0]) and all(map(is_value, firsts))))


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
