"""Fixed-width text: columns are known by their positions, so a cell may be blank or hold spaces."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile, zip_longest
from typing import ClassVar

from tabscout.reading.bordered import is_border
from tabscout.reading.footers import starts_like_note
from tabscout.reading.numbers import is_number
from tabscout.reading.records import Dialect
from tabscout.reading.skipped_lines import BORDER

Span = tuple[int, int]  # The positions from a column's first character to just past its last.

_MAX_TITLES = 12
_MAX_LINE = 2000
_WORD = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: \S+)*")


@dataclass(frozen=True)
class FixedWidthDialect(Dialect):
    """Cells at fixed positions. Nothing is quoted."""

    format: ClassVar[str] = "fixed-width text"

    spans: tuple[Span, ...] = ()

    def why_skipped(self, cells: list[str], width: int) -> str | None:
        return super().why_skipped(cells, width) if cells else BORDER

    @cached_property
    def split(self) -> Callable[[str], list[str]]:
        gutters = [slice(end, start) for (_, end), (start, _) in pairwise(self.spans)]
        cuts = [0, *(gutter.start for gutter in gutters), None]
        columns = [slice(*ends) for ends in pairwise(cuts)]

        def split(line: str) -> list[str]:
            if "---" in line.replace("=", "-") and is_border(line):
                return []
            if line.startswith("# "):  # A comment, which may be the header, is not lined up.
                return line.split()
            if any(line[gutter].strip() for gutter in gutters):
                return self._split_wider(line)
            return [line[column].strip() for column in columns]

        return split

    def _split_wider(self, line: str) -> list[str]:
        """Split a title, or a row with a cell that is wider than any in the head."""
        phrases, words = _PHRASE.findall(line), line.split()
        if len(phrases) in (1, len(self.spans)) and len(words) != len(self.spans):
            return phrases
        if len(phrases) > 1 and len(words) == len(self.spans):
            return words
        middles = [(end + start) / 2 for (_, end), (start, _) in pairwise(self.spans)]
        cells = [""] * len(self.spans)
        for phrase in _PHRASE.finditer(line):
            column = bisect_right(middles, (phrase.start() + phrase.end()) / 2)
            cells[column] = f"{cells[column]} {phrase[0]}".lstrip()
        return phrases if len(phrases) == 1 and not all(map(is_number, words)) else cells


def find_fixed_width(lines: Sequence[str], separator: str = " ") -> FixedWidthDialect | None:
    """The dialect of these filled lines, if blank gutters run down between their columns."""
    lines = [line for line in lines if not line.startswith("# ") and not _is_solid_border(line)]
    written = "\n".join(lines)
    if "  " not in written or "\t" in written or max(map(len, lines)) > _MAX_LINE:
        return None
    if len({line.count(" ") for line in lines}) == 1:
        return None  # Single spaces separate the cells, and some are empty.
    for top in range(min(_MAX_TITLES, len(lines) // 2)):
        table = [*lines[top : top + 2], *takewhile(_is_in_table, lines[top + 2 :])]
        spans = _columns(table)
        if len(spans) > 1 and _are_cells(spans, table, separator):
            return FixedWidthDialect(separator, "", tuple(spans))
    return None


def _is_solid_border(line: str) -> bool:
    return bool(is_border(line)) and " " not in line.strip()


def _is_in_table(line: str) -> bool:
    """Whether a line is not yet a note under the table."""
    return "  " in line or not starts_like_note(line)


def _filled_spans(lines: Sequence[str]) -> list[Span]:
    """The runs of positions at which any line has a character."""
    length = max(map(len, lines))
    positions = zip(*(line.ljust(length) for line in lines), strict=True)
    outline = "".join(" " if characters.count(" ") == len(lines) else "x" for characters in positions)
    return [word.span() for word in _WORD.finditer(outline)]


def _columns(table: Sequence[str]) -> list[Span]:
    """A span that lacks either a name or values is part of its neighbour, as the time beside a date is."""
    top, *body = table
    spans = _filled_spans(table)
    if sum(bool(top[start:end].strip()) for start, end in spans) <= len(spans) / 3:
        return []

    def has_name(span: Span) -> bool:
        return bool(top[slice(*span)].strip())

    def has_values(span: Span) -> bool:
        return any(line[slice(*span)].strip() for line in body)

    def is_right_aligned(span: Span) -> bool:
        cells = [cell for line in body if (cell := line[slice(*span)]).strip()]
        return any(cell[0] == " " for cell in cells) and all(cell[-1] != " " for cell in cells)

    def starts_next(last: Span, span: Span, following: Span | None) -> bool:
        """Whether a span is the first word of a right-aligned column."""
        if not following or following[0] - span[1] > 1 or not top[last[1] - 1 : last[1]].strip():
            return False
        return is_right_aligned(last) or top[following[0] : following[0] + 1] == " "

    columns = spans[:1]
    is_open = False  # Whether the last column goes on in the next span.
    for span, following in zip_longest(spans[1:], spans[2:]):
        last = columns[-1]
        is_close = span[0] - last[1] == 1
        if is_open:
            is_part, is_open = True, False
        elif has_name(span) and has_values(span):
            is_part = is_close and not has_values(last)
        elif is_open := starts_next(last, span, following):
            is_part = False
        elif has_name(span):
            is_part = is_close and has_name(last)
        else:
            is_part = is_close or not has_values(last)
        if is_part:
            columns[-1] = (last[0], span[1])
        else:
            columns.append(span)
    return columns


def _are_cells(spans: Sequence[Span], table: Sequence[str], separator: str) -> bool:
    """Whether each span holds one value, and not several that failed to line up."""
    widths = [len(Dialect(separator).split(line)) for line in table]
    if widths[0] > len(spans) and widths.count(widths[0]) > 0.9 * len(widths):
        return False
    for start, end in spans:
        cells = [line[start:end].strip() for line in table[:60]]
        if sum(map(_is_several, cells)) > len(cells) / 10:
            return False
    return True


def _is_several(cell: str) -> bool:
    words = cell.split()
    return "  " in cell or (len(words) > 1 and all(map(is_number, words)) and not is_number(cell))
