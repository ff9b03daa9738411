"""The status line: a message, and the progress of jobs."""

import time
from collections.abc import Sequence

from rich.cells import cell_len
from textual.strip import Strip

from tabscout.core.progress import ProgressStep
from tabscout_tui.jobs import Job
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.progress import progress_text
from tabscout_tui.widgets.cells import wrapped
from tabscout_tui.widgets.hints import with_keys
from tabscout_tui.widgets.lines import KEY, piece, spread

MAX_MESSAGE_LINES = 6
BAR_WIDTH = 10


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


def progress_line(jobs: Sequence[Job], width: int) -> Strip:
    """The job that has most to tell: the others are often waiting for it."""
    job = max(jobs, key=lambda job: (bool(job.step), bool(job.step and (job.step.total or job.step.done))))
    step = job.step or ProgressStep("Working")
    filled = round(BAR_WIDTH * min(1, step.done / step.total)) if step.total else None
    bar = "" if filled is None else " " + "█" * filled + "░" * (BAR_WIDTH - filled)
    text = progress_text(step, time.monotonic() - job.stage_started)
    stop = [piece(" ctrl+c", KEY), piece(" stop ")]
    if len(bar) + cell_len(text) + 1 > width - Strip(stop).cell_length:
        bar = ""
    return spread([piece(bar, KEY), piece(f" {text}")], stop, width)
