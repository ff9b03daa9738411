"""What the Import screen says of a preview."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tabscout.reading.preview import Preview
from tabscout.reading.settings import Settings
from tabscout_tui.views.blocks import Cell, Line, Number
from tabscout_tui.views.command import command_text

NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", ".": "point", "": "none"}
NAMES |= {" ": "space", "  ": "wide space"}


def setting_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ",".join(marker for marker in value if marker) or "none"
    return f"{value:,}" if isinstance(value, int) else NAMES.get(value, value)


def parsed_rows(preview: Preview) -> list[Sequence[Cell | Line]]:
    """Each column's kind, then the first rows."""
    numeric = [kind == "numeric" for kind in preview.kinds]

    def cell(text: str, right: bool) -> Cell:
        return Number(None, text) if right else text

    rows: list[Sequence[Cell | Line]] = [[Line(kind, "dim") for kind in preview.kinds]]
    return rows + [list(map(cell, row, numeric)) for row in preview.rows]


def raw_rows(preview: Preview, lines: Sequence[tuple[int, str]]) -> list[Sequence[Cell | Line]]:
    """The lines as they are in the file. One that is not a row says why."""

    def shown(number: int, text: str) -> Cell | Line:
        reasons = (run.reason for run in preview.set_aside if run.line <= number < run.line + run.count)
        reason, text = next(reasons, None), text.replace("\t", "→")
        return text if reason is None else Line(f"[{reason}] {text}", "warning")

    return [(Number(number, str(number)), shown(number, text)) for number, text in lines]


def repeating_command(files: Sequence[str], settings: Settings) -> str:
    """The command that reads the same files in the same way."""
    return command_text("profile", files, asdict(settings))
