"""The measured models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabscout_tui.views.about import about_view
from tabscout_tui.views.blocks import Grid, Line, View
from tabscout_tui.views.numbers import ABSENT, count, duration, percent
from tabscout_tui.views.scores import METRIC_NAMES, points

if TYPE_CHECKING:
    from tabscout.workflows.compare import Comparison


def leaderboard(comparison: Comparison) -> Grid:
    rows = [
        [
            r.model,
            percent(r.score),
            points(r.standard_error, sign="±"),
            count(r.rows),
            duration(r.seconds),
            "",
        ]
        if r.failure is None
        else [r.model, *[ABSENT] * 4, f"failed: {r.failure}"]
        for r in comparison.results
    ]
    rows += [[model, *[ABSENT] * 4, "not finished"] for model in comparison.unfinished]
    return Grid(["model", METRIC_NAMES[comparison.metric], "error", "rows", "CPU time", ""], rows)


def verdict(comparison: Comparison) -> Line:
    best = f"Best: {comparison.best}. " if comparison.best else ""
    return Line(f"{best}Always answering the commonest class scores {comparison.baseline:.1%}.")


def comparison_view(comparison: Comparison) -> View:
    return [*about_view(comparison.about), Line(), leaderboard(comparison), Line(), verdict(comparison)]
