"""How a table's cells are measured, cut and ordered."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual.content import Content

from tabscout_tui.views.blocks import Cell, Line, Number
from tabscout_tui.views.terminal import fit_text, plain
from tabscout_tui.widgets.hints import with_keys

LONGEST_SHOWN = 400  # Characters of a cell that are looked at: more than a terminal is wide.

TableCell = Cell | Line


def text_of(cell: TableCell) -> str:
    return with_keys(cell if isinstance(cell, str) else cell.text)


def width_of(cell: TableCell) -> int:
    return cell_len(plain(text_of(cell)[:LONGEST_SHOWN]))


def fit(cell: TableCell, width: int, right: bool = False) -> str:
    return fit_text(plain(text_of(cell)[:LONGEST_SHOWN]), width, right)


def sorted_order(cells: Sequence[TableCell], descending: bool) -> list[int]:
    """The cells' indices in order. Absent values come last in both directions."""

    def key(index: int) -> tuple[bool, float, str]:
        cell = cells[index]
        return (
            (False, cell.value or 0, "") if isinstance(cell, Number) else (True, 0, text_of(cell).casefold())
        )

    absent = [cell.value is None if isinstance(cell, Number) else not text_of(cell) for cell in cells]
    return sorted(sorted(range(len(cells)), key=key, reverse=descending), key=absent.__getitem__)


def wrapped(text: str, width: int, most: int) -> list[str]:
    """At most `most` lines, by the terminal's cells: `textwrap` takes a wide character for one."""
    words, width = " ".join(map(plain, text.split())), max(20, width)
    lines = [line.plain.rstrip() for line in Content(words).wrap(width)] if words else []
    return lines if len(lines) <= most else [*lines[: most - 1], fit(" ".join(lines[most - 1 :]), width)]
