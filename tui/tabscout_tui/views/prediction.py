"""What predicting wrote, and how it scored."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabscout_tui.views.blocks import Grid, Line, View
from tabscout_tui.views.numbers import count, percent
from tabscout_tui.views.prepared import written_view
from tabscout_tui.views.scores import METRIC_NAMES

if TYPE_CHECKING:
    from tabscout.workflows.predicting.predict import Prediction

MAX_CLASSES = 12


def prediction_view(prediction: Prediction) -> View:
    p = prediction
    commonest = sorted(p.predicted.items(), key=lambda item: -item[1])[:MAX_CLASSES]
    view: list[Line | Grid] = [
        Line(f"{p.name}: {p.rows:,} rows.", "heading"),
        *(Line(note, "warning") for note in p.notes),
        Grid([p.column, "rows", "share"], [[c, count(n), percent(n / max(1, p.rows))] for c, n in commonest]),
    ]
    if len(p.predicted) > MAX_CLASSES:
        view.append(Line(f"{len(p.predicted) - MAX_CLASSES:,} more classes.", "dim"))
    if p.scores:
        ordered = sorted(p.scores, key=lambda metric: metric != p.metric)
        scores = ", ".join(f"{METRIC_NAMES[metric]} {p.scores[metric]:.1%}" for metric in ordered)
        view.append(Line(f"Against {p.target}, on {p.scored_rows:,} rows: {scores}."))
        view.append(Line("If it learned from these rows, expect less on new ones.", "dim"))
    return [*view, *written_view(p.written)]
