"""Widgets that draw their own lines, so that a change sends only the lines that differ."""

import re
from collections.abc import Iterable, Sequence

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tabscout_tui.views.blocks import Tone
from tabscout_tui.views.terminal import STYLES, plain

KEY = Style(color="cyan", bold=True)
BAR = Style(color="cyan")
BARS = re.compile("([▁-▏]+)")
CURSOR = Style(reverse=True)


def piece(text: str, style: Tone | Style = "plain") -> Segment:
    """Any text, made safe for the terminal."""
    return Segment(plain(text), style if isinstance(style, Style) else Style.parse(STYLES[style] or "none"))


def spread(left: Iterable[Segment], right: Iterable[Segment], width: int) -> Strip:
    """A line with text at both ends. The left gives way."""
    end = Strip(right)
    return Strip.join([Strip(left).adjust_cell_length(max(0, width - end.cell_length), Style()), end])


def tinted(line: Iterable[Segment]) -> Strip:
    """The line with its bars in colour, so that they stand apart from the figures."""
    return Strip(
        Segment(part, BAR + style if BARS.match(part) else style)
        for text, style, _ in line
        for part in BARS.split(text)
        if part
    )


def flow(items: Iterable[Sequence[Segment]], width: int, gap: int = 2) -> list[Strip]:
    """The items side by side, on as many lines as they need."""
    lines: list[Strip] = []
    for item in map(Strip, items):
        if lines and lines[-1].cell_length + item.cell_length + gap < width:
            lines[-1] = Strip([*lines[-1], piece(" " * gap), *item])
        else:
            lines.append(item)
    return lines


class LineCanvas(Widget):
    """Shows the lines that it was last given."""

    ALLOW_SELECT = False
    _lines: Sequence[Strip] = ()

    def draw(self, lines: Sequence[Strip]) -> None:
        before, self._lines = self._lines, lines
        for y in range(max(len(before), len(lines))):
            if before[y : y + 1] != lines[y : y + 1]:
                self.refresh(Region(0, y, self.size.width, 1))

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else Strip([])
        return line.adjust_cell_length(self.size.width, Style())


class Separator(Widget):
    """A line between two panes."""

    def render_line(self, y: int) -> Strip:
        return Strip([piece(" " + "─" * (self.size.width - 2) + " ", "dim")])
