"""A job's progress as one line."""

from tabscout.core.progress import ProgressStep
from tabscout_tui.views.numbers import duration, size


def progress_text(step: ProgressStep, elapsed: float) -> str:
    """A progress line. The rate and time left follow from the seconds `elapsed` in this activity."""
    parts = [step.activity]
    if step.unit == "bytes":
        parts.append(size(step.done).text + (f" of {size(step.total).text}" if step.total else ""))
        if elapsed > 0.3:
            parts.append(f"{size(step.done / elapsed).text}/s")
    elif step.total or step.done:
        whole = f" of {step.total:,.0f}" if step.total else ""
        parts.append(f"{step.done:,.0f}{whole} {step.unit}".rstrip())
    if step.total and 0 < step.done < step.total and elapsed > 1:
        parts.append(f"{duration(max(1, elapsed * (step.total / step.done - 1))).text} left")
    return ", ".join(parts)
