"""Split delimited text into records, forgiving the quotes that people and programs get wrong."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tabscout.reading.numbers import is_number


class Record(NamedTuple):
    line: int
    cells: list[str]
    end: int = 0  # Where the next record starts in the text.
    lines: int = 1


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    quote: str = '"'

    @property
    def is_aligned(self) -> bool:
        return not self.separator.strip(" ")

    def records(self, text: str, line: int = 1, is_whole: bool = True) -> Iterator[Record]:
        """If more text may follow, this stops before a record whose quote is still open."""
        start, quote, split = 0, self.quote, self._split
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
                if stop > end and self.swallows_rows(text[start:stop]):
                    cells, _ = self._split_quoted(written, 0, True)
                elif stop > end:
                    end, lines = stop, 1 + text.count("\n", start, stop)
            start = end + 1
            yield Record(line, cells, start, lines)
            line += lines

    def fit(self, record: Record, written: str, width: int) -> list[str] | None:
        """At most `width` cells of a record, or None if that would lose a value."""
        cells = record.cells
        if len(cells) < width and self.separator == " " and written.count(" ") == width - 1:
            # These spaces do not align columns: two in a row enclose an empty cell.
            return [cell.strip(self.quote) for cell in written.rstrip("\r\n").split(" ")]
        return None if any(cell.strip() for cell in cells[width:]) else cells[:width]

    def swallows_rows(self, record: str) -> bool:
        """Whether the lines of a quoted record are really rows, between two stray quotes."""
        lines = record.split("\n")
        count = lines[0].count(self.separator)
        rows = [line for line in lines if line.count(self.separator) == count]
        if count < (1 if len(lines) > 5 else 2) or len(rows) < 0.9 * len(lines):
            return False
        numbers = [[is_number(cell.strip()) for cell in self._split(row)] for row in rows[:50]]
        return any(sum(column) >= 0.8 * len(column) for column in zip(*numbers, strict=False))

    @cached_property
    def _between(self) -> str:
        if self.is_aligned:
            return r"[ \t]++" if self.separator == " " else r"(?:[ \t]{2,}+|\t)"
        return re.escape(self.separator)

    @cached_property
    def _split(self) -> Callable[[str], list[str]]:
        if not self.is_aligned:
            return lambda line: line.split(self.separator)
        between = re.compile(self._between)
        return lambda line: between.split(line.strip(" \t"))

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
