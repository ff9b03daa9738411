"""The status line: a message, and the progress of jobs."""

from collections.abc import Sequence

from textual.strip import Strip

from tabscout_tui.jobs import Job
from tabscout_tui.views.blocks import Line
from tabscout_tui.widgets.cells import wrapped
from tabscout_tui.widgets.frame import progress_line
from tabscout_tui.widgets.hints import with_keys
from tabscout_tui.widgets.lines import piece, spread

MAX_MESSAGE_LINES = 6


def status_lines(message: Line, jobs: Sequence[Job], place: str, width: int) -> list[Strip]:
    """The message, and then the jobs' progress, or else the cursor's `place` where there is room for it."""
    texts = wrapped(with_keys(message.text), width - 2, MAX_MESSAGE_LINES)
    lines = [Strip([piece(f" {text}", message.tone)]) for text in texts]
    if jobs:
        return [*lines, progress_line(jobs, width)]
    *first, last = lines or [Strip([])]
    if last.cell_length + len(place) < width:
        last = spread(last, [piece(place, "dim")], width)
    return [*first, last]
