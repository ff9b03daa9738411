"""Split delimited text into records. A valid one is read as it stands, and any other is repaired."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from tabscout.reading.skipped_lines import COMMENT, TOO_LONG

# In the notation of both Python and polars. A code such as #ff0000 or #12 is no comment.
COMMENT_START = r"^#(?:\s|$|\S* \S* )"


class Record(NamedTuple):
    """The cells of a line, or of several `lines` if a quoted cell holds line breaks."""

    line: int
    cells: list[str]
    end: int = 0  # Where the next record starts in the text.
    lines: int = 1


@dataclass(frozen=True)
class Dialect:
    """How cells are separated and quoted."""

    format: ClassVar[str] = "delimited text"

    separator: str = ","
    quote: str = '"'

    @property
    def is_aligned(self) -> bool:
        return not self.separator.strip(" ")

    @property
    def is_plain(self) -> bool:
        """Whether any CSV parser can split it."""
        return len(self.separator.encode()) == 1 and len(self.quote.encode()) <= 1 and not self.is_aligned

    def records(self, text: str, line: int = 1, is_whole: bool = True, width: int = 0) -> Iterator[Record]:
        """The records of `text`. If more text may follow, this stops before one whose quote is still open.

        Lines that two stray quotes would join are kept apart if only that gives them the table's `width`.
        """
        start, quote, split = 0, self.quote, self.split
        while start < len(text):
            end = text.find("\n", start)
            end = len(text) if end < 0 else end
            written, lines = text[start:end].rstrip("\r"), 1
            if not quote or quote not in written:
                cells = split(written)
            else:
                cells, stop = self._split_quoted(text, start, is_whole)
                if stop < 0:
                    return
                if stop > end and width and not _has_width(cells, width):
                    alone, _ = self._split_quoted(written, 0, is_whole=True)
                    if _has_width(alone, width):
                        cells, stop = alone, end
                if stop > end:
                    end, lines = stop, 1 + text.count("\n", start, stop)
            start = end + 1
            yield Record(line, cells, start, lines)
            line += lines

    def rows(self, text: str, width: int, line: int, is_whole: bool) -> Iterator[tuple[Record, str | None]]:
        """Each record with at most `width` cells, or else as it is written and with why it is not a row."""
        start = 0
        for record in self.records(text, line, is_whole, width):
            if len(record.cells) == width:
                yield record, None
            else:
                written = text[start : record.end]
                cells = self._fit(record.cells, written, width)
                reason = self.why_skipped(cells, width)
                yield record._replace(cells=[written] if reason else cells), reason
            start = record.end

    def why_skipped(self, cells: list[str], width: int) -> str | None:
        """Why cells are not a row of a table of this width, if they are not."""
        if len(cells) > width:
            return TOO_LONG
        return COMMENT if 0 < len(cells) < width and re.match(COMMENT_START, cells[0]) else None

    @cached_property
    def split(self) -> Callable[[str], list[str]]:
        """The function that splits a line without quotes."""
        if not self.is_aligned:
            return lambda line: line.split(self.separator)
        between = re.compile(self._between)
        return lambda line: between.split(line.strip(" \t"))

    def _fit(self, cells: list[str], written: str, width: int) -> list[str]:
        if 0 < len(cells) < width and self.separator == " " and written.count(" ") == width - 1:
            # These spaces do not align columns: two in a row enclose an empty cell.
            return [cell.strip(self.quote) for cell in written.rstrip("\r\n").split(" ")]
        return cells[:width] if _has_width(cells, width) else cells

    @cached_property
    def _between(self) -> str:
        if self.is_aligned:
            return r"[ \t]++" if self.separator == " " else r"(?:[ \t]{2,}+|\t)"
        return re.escape(self.separator)

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        quote, between = re.escape(self.quote), self._between
        other = rf"[^{quote}\n]"
        return re.compile(
            rf"(?: *+{quote}(?:"
            rf"(?P<doubled>(?:[^{quote}]++|{quote}{quote})*+)"
            rf"|(?P<escaped>(?:[^{quote}\\\n]++|\\.)*+)"
            rf"|(?P<nested>{other}*+(?:{quote}{other}*+{quote}{other}*+){{1,20}}?)"
            rf"){quote} *?|(?P<bare>[^\n]*?))"
            rf"(?:(?P<last>\r*+(?=\n|\Z))|{between})"
        )

    @cached_property
    def _unclosed(self) -> re.Pattern[str]:
        quote = re.escape(self.quote)
        return re.compile(rf" *+{quote}(?:[^{quote}]++|{quote}{quote})*+\Z")

    def _split_quoted(self, text: str, position: int, is_whole: bool) -> tuple[list[str], int]:
        """The cells of the record at `position` and where it ends, which is -1 if that is not yet known."""
        cells, quote = [], self.quote
        while cell := self._cell.match(text, position):
            doubled, escaped, nested, bare, last = cell.groups()
            if doubled is not None:
                cells.append(doubled.replace(quote * 2, quote))
            elif not is_whole and self._unclosed.match(text, position):
                return cells, -1
            elif escaped is not None:
                cells.append(escaped.replace("\\" + quote, quote))
            elif nested or bare or not self.is_aligned:
                cells.append(nested or bare)
            position = cell.end()
            if last is not None:
                break
        return cells, position


def _has_width(cells: list[str], width: int) -> bool:
    """Whether there are `width` cells, but for the empty ones that trailing separators add."""
    return len(cells) >= width and not any(cell.strip() for cell in cells[width:])
