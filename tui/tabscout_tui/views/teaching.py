"""What teaching the base did."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from tabscout_tui.views.about import about_view
from tabscout_tui.views.blocks import Line, View

if TYPE_CHECKING:
    from tabscout.workflows.base.learn import LearnResult
    from tabscout.workflows.base.teach import TeachResult


def teach_line(taught: TeachResult) -> Line:
    if taught.error:
        return Line(f"{taught.name}: failed. " + taught.error, "warning")
    text = f"{taught.name}: {taught.change}. Best: {taught.best or 'none'}"
    text += " (chosen by hand)." if taught.by_hand else "."
    text += "".join(f" {model} failed: {reason}." for model, reason in taught.failures.items())
    return Line(text, "warning" if taught.failures else "plain")


def learning_view(learning: LearnResult) -> View:
    lines = []
    if len(learning.lessons) == 1 and (about := learning.lessons[0].about):
        lines += [*about_view(about), teach_line(learning.lessons[0])]
    else:
        for taught in learning.lessons:
            line = teach_line(taught)
            lines.append(
                Line(line.text + (f" Target: {taught.about.target}." if taught.about else ""), line.tone)
            )
        changes = Counter(taught.change for taught in learning.lessons)
        lines.append(
            Line(
                ", ".join(f"{n:,} {change}" for change, n in changes.items()) or "Nothing was left to learn.",
                "heading",
            )
        )
    if learning.stopped:
        lines.append(
            Line("Stopped. What was measured is saved, and the same command goes on from there.", "warning")
        )
    return lines
