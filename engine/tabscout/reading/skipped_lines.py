"""Lines of a file that are not rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tabscout.core.message import Message, Public

LISTED = 1000  # Runs that are listed one by one. Later ones are counted under their reason.
BLANK = "blank"
BORDER = f"{BLANK} but for a border"
COMMENT = "a comment"
TOO_LONG = "more cells than the table has columns"


@dataclass(frozen=True)
class SkippedLine:
    """A run of `count` skipped lines. The first is `line` (counted from 1) and starts with `text`."""

    line: int
    reason: str
    text: str = ""
    count: int = 1
    file: str = ""  # Given when several files are read as one.


def skipped_line(line: int, reason: str, cells: Iterable[str | None] = (), count: int = 1) -> SkippedLine:
    """The entry for a line, which shows the start of its cells."""
    return SkippedLine(line, reason, " ".join(filter(None, cells)).strip()[:80], count)


def left_out_notes(entries: Iterable[SkippedLine], where: str = "") -> list[Message]:
    """A sentence on the lines that were skipped, unless all of them are blank."""
    lost = [entry for entry in entries if not entry.reason.startswith(BLANK)]
    if not lost:
        return []
    lines, first = sum(entry.count for entry in lost), lost[0]
    return [
        Message(
            "Lines{} that are not rows are left out: {:,}, from line {:,} ({}).",
            Public(where),
            lines,
            first.line,
            Public(first.reason),
        )
    ]


class SkippedLines:
    """Collects the skipped lines, in bounded memory."""

    def __init__(self) -> None:
        self._runs: list[SkippedLine] = []
        self._later: dict[str, SkippedLine] = {}

    def add(self, entries: Iterable[SkippedLine]) -> None:
        for entry in sorted(entries, key=lambda entry: entry.line):
            last = self._runs[-1] if self._runs else None
            if last and last.reason == entry.reason == BLANK and last.line + last.count == entry.line:
                self._runs[-1] = replace(last, count=last.count + entry.count)
            elif len(self._runs) < LISTED:
                self._runs.append(entry)
            elif first := self._later.get(entry.reason):
                self._later[entry.reason] = replace(first, count=first.count + entry.count)
            else:
                self._later[entry.reason] = replace(entry, reason=f"{entry.reason} (from here to the end)")

    @property
    def entries(self) -> tuple[SkippedLine, ...]:
        return (*self._runs, *self._later.values())
