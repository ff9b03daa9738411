"""A job's progress as one line."""

from tabscout.core.progress import Step
from tabscout_tui.views.numbers import duration


def progress_text(step: Step, elapsed: float) -> str:
    """`elapsed` is the seconds since this activity began; the rate and the time left follow from it."""
    parts = [step.activity]
    if step.unit == "bytes":
        parts.append(_size(step.done) + (f" of {_size(step.total)}" if step.total else ""))
        if elapsed > 0.3:
            parts.append(f"{_size(step.done / elapsed)}/s")
    elif step.total or step.done:
        whole = f" of {step.total:,.0f}" if step.total else ""
        parts.append(f"{step.done:,.0f}{whole} {step.unit}".rstrip())
    if step.total and 0 < step.done < step.total and elapsed > 1:
        parts.append(f"{duration(max(1, elapsed * (step.total / step.done - 1))).text} left")
    return ", ".join(parts)


def _size(amount: float) -> str:
    return f"{amount / 1e9:.1f} GB" if amount >= 1e9 else f"{amount / 1e6:.0f} MB"
