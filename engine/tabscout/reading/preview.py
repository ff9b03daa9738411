"""A first look at a table. For delimited text it reads only the head, and imports nothing slow."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from tabscout.core.progress import Progress, silent
from tabscout.core.tabular import cells_frame
from tabscout.reading.encoding import HEAD_BYTES, DecodedText
from tabscout.reading.footers import HEADER_AGAIN, JUDGED_ROWS, footer_reasons, repeats_header
from tabscout.reading.formats import delimited_text
from tabscout.reading.formula_escaping import unescaped
from tabscout.reading.inputs import open_inputs
from tabscout.reading.kind_inference import count_cells, guess_parsing
from tabscout.reading.parsing import Kind, kind_of
from tabscout.reading.settings import DETECT, SettingGuess, Settings
from tabscout.reading.skipped_lines import BLANK, SkippedLine, SkippedLines, skipped_line
from tabscout.reading.sources import TableSource, is_frame
from tabscout.reading.text_head import head_lines, read_head

if TYPE_CHECKING:
    import polars as pl


Line = tuple[int, str]  # Its number, counted from 1, and its text.
_JUDGED_CELLS = 8000
_PLAIN_NUMBERS = re.compile(r"(?: *+-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?: |$))++ *").fullmatch
_DIGIT_OR_INFINITY = re.compile("(?i)[0-9∞]|inf").search


@dataclass(frozen=True)
class Preview:
    """A table's first rows, and how it will be read.

    `guesses` has an entry for each setting that applies to the format. `kinds` are judged by the head.
    """

    format: str
    settings: Settings
    guesses: Mapping[str, SettingGuess]
    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    rows: tuple[tuple[str, ...], ...]
    raw_lines: tuple[Line, ...] = ()
    non_ascii_lines: tuple[Line, ...] = ()  # Only these can tell one encoding from another.
    set_aside: tuple[SkippedLine, ...] = ()
    notes: tuple[str, ...] = ()

    def to_frame(self) -> "pl.DataFrame":
        """The cells as they are written."""
        return cells_frame(self.names, self.rows)


def preview(
    source: TableSource, settings: Settings = DETECT, rows: int = 50, progress: Progress = silent
) -> Preview:
    """Of several files, the first is shown. A table with very long lines may give fewer rows than asked."""
    rows = min(rows, settings.max_rows or rows)
    text = None if is_frame(source) else delimited_text(open_inputs(source, progress)[0], settings)
    return _preview_text(text, settings, rows) if text else _preview_table(source, settings, rows, progress)


def _preview_text(text: DecodedText, settings: Settings, count: int) -> Preview:
    head = read_head(text, settings)
    layout, width = head.layout, len(head.layout.names)
    written, is_whole = head_lines(text, layout.first_line + count)
    wanted = max(count, min(JUDGED_ROWS, _JUDGED_CELLS // width))
    rows: list[tuple[str, ...]] = []
    lines, skipped = [], list(layout.set_aside)
    body = "".join(written.split("\n", layout.first_line - 1)[layout.first_line - 1 :])
    for record, reason in head.dialect.rows(body, width, layout.first_line, is_whole):
        if len(rows) == wanted:
            is_whole = False
            break
        if reason := reason or _why_filtered(record.cells, layout.written_names):
            skipped.append(skipped_line(record.line, reason, record.cells, record.lines))
        else:
            rows.append((*map(unescaped, record.cells), *[""] * (width - len(record.cells))))
            lines.append(record.line)
    if is_whole:
        footer = footer_reasons(rows, lines, lambda column, without: _sum(rows[:-without], column))
        skipped += [skipped_line(lines.pop(), reason, rows.pop()) for reason in reversed(footer)]
    listed = SkippedLines()
    listed.add(skipped)
    settings = replace(settings, **{name: guess.value for name, guess in head.guesses.items()})
    shown = written.removesuffix("\n").split("\n")[: lines[count - 1] if 0 < count < len(lines) else None]
    non_ascii = _non_ascii_lines(text, count)
    notes = [*text.notes, *head.notes]
    if bad := next((number for number, line in non_ascii if "\ufffd" in line), None):
        notes.append(f"Line {bad:,} has bytes that are not valid in {text.encoding}. Try another encoding.")
    return Preview(
        format=head.dialect.format,
        settings=settings,
        guesses=head.guesses,
        names=layout.names,
        kinds=_kinds(rows, width, settings),
        rows=tuple(rows[:count]),
        raw_lines=tuple((number, line.rstrip("\r")) for number, line in enumerate(shown, 1)),
        non_ascii_lines=non_ascii,
        set_aside=listed.entries,
        notes=tuple(notes),
    )


def _why_filtered(cells: Sequence[str], header: Sequence[str]) -> str | None:
    trimmed = [cell.strip() for cell in cells]
    if not any(trimmed):
        return BLANK
    return HEADER_AGAIN if repeats_header(trimmed, header) else None


def _preview_table(source: TableSource, settings: Settings, count: int, progress: Progress) -> Preview:
    from tabscout.reading.table import open_table

    table = open_table(source, replace(settings, max_rows=max(count, JUDGED_ROWS)), progress)
    rows = [tuple(cell or "" for cell in row) for row in table.first_batch(progress).rows()]
    kinds = _kinds(rows, len(table.names), table.settings)
    return Preview(
        format=table.format,
        settings=replace(table.settings, max_rows=settings.max_rows),
        guesses=table.guesses,
        names=table.names,
        kinds=tuple(
            kind_of(table.declared.get(name, kind)) for name, kind in zip(table.names, kinds, strict=True)
        ),
        rows=tuple(rows[:count]),
        set_aside=table.set_aside,
        notes=table.notes,
    )


def _kinds(rows: Sequence[Sequence[str]], width: int, settings: Settings) -> tuple[Kind, ...]:
    columns = zip(*rows[: max(5, _JUDGED_CELLS // width)], strict=True) if rows else [()] * width
    return tuple(
        _obvious_kind(cells) or guess_parsing(count_cells(cells), settings).kind for cells in columns
    )


def _obvious_kind(cells: Sequence[str]) -> Kind | None:
    """A short cut for tables with thousands of columns."""
    written = " ".join(cells)
    if written.count(" ") >= len(cells):
        return None
    if _PLAIN_NUMBERS(written):
        return "numeric"
    return "categorical" if len(cells) < 10 and not _DIGIT_OR_INFINITY(written) else None


def _non_ascii_lines(text: DecodedText, count: int) -> tuple[Line, ...]:
    written, is_whole = text.head(HEAD_BYTES)
    lines = [] if written.isascii() else written.split("\n")[: None if is_whole else -1]
    found = ((number, line.rstrip("\r")) for number, line in enumerate(lines, 1) if not line.isascii())
    return tuple(islice(found, count))


def _sum(rows: Sequence[Sequence[str]], column: int) -> float | None:
    try:
        return sum(float(row[column].strip() or 0) for row in rows)
    except ValueError:
        return None
