"""Tables with borders, as database consoles print them and as Markdown writes them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from tabscout.reading.records import Dialect
from tabscout.reading.skipped_lines import BORDER

_BARS = "|│┃║┆┊"
_ELLIPSES = ({"·"}, {"…"})  # Of DuckDB and polars.
_DRAWN_BAR = re.compile(f"[{_BARS[1:]}]")
_PLAIN_BAR = re.compile(r"(?<!\\)\|")
_OPENS_QUOTE = re.compile(r'(?:^|[,;\t|])"').search
is_border = re.compile(r"(?=.*(?:--|==|[:|]-[:|]|[─━═╌]))[-=+:|\s─-╿]++$").match


@dataclass(frozen=True)
class BorderedDialect(Dialect):
    """Cells between bars. Nothing is quoted, and a border is a record without cells."""

    format: ClassVar[str] = "boxed table"

    header: str = ""  # Its first line of cells, which shows where the bars are.

    @property
    def is_plain(self) -> bool:
        return False

    def why_skipped(self, cells: list[str], width: int) -> str | None:
        if not cells:
            return BORDER
        if set(cells) in _ELLIPSES:
            return "in place of rows that were not printed"
        if len(cells) == 1 < width and cells[0]:
            return "outside the table's columns"
        return super().why_skipped(cells, width)

    @cached_property
    def split(self) -> Callable[[str], list[str]]:
        bar = _DRAWN_BAR if _DRAWN_BAR.search(self.header) else _PLAIN_BAR
        positions = [found.start() for found in bar.finditer(self.header)]
        spans = list(zip([-1, *positions], [*positions, None], strict=True))
        has_sides = self.header.lstrip()[0] in _BARS

        def split(line: str) -> list[str]:
            parts = bar.split(line)
            if is_border(line):
                return []
            if len(parts) > len(spans) and all(bar.match(line, position) for position in positions):
                parts = [line[start + 1 : end] for start, end in spans]  # Consoles do not escape a bar.
            cells = [part.strip().replace("\\|", "|") for part in parts]
            if has_sides and len(cells) > 1:
                cells = cells[not cells[0] : None if cells[-1] else -1]
            return cells[:1] if set(cells) in _ELLIPSES else cells

        return split


def find_box(lines: Sequence[str]) -> BorderedDialect | None:
    """The dialect of these filled lines, if they are a table with borders."""
    unruled = [line for line in lines if not is_border(line)]
    barred = [line for line in unruled if any(bar in line for bar in _BARS)]
    if len(barred) <= len(unruled) / 2:
        return None
    under = lines.index(barred[0]) + 1
    is_ruled = any(map(is_border, lines[max(0, under - 2) : under + 1]))
    has_sides = all(line.lstrip()[0] in _BARS and line.rstrip()[-1] in _BARS for line in barred)
    if not has_sides and any(map(_OPENS_QUOTE, lines)):
        return None
    is_padded = all(line.lstrip()[1:2] == " " for line in barred)
    return BorderedDialect("|", "", barred[0]) if is_ruled or (has_sides and is_padded) else None
