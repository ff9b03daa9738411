"""A model's predictions from the likeliest down, and the lines that stand above them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.blocks import Cell, Grid, Line, Number
from tabscout_tui.views.decision import cost_sentence, precision_sentence
from tabscout_tui.views.model_card import title
from tabscout_tui.views.numbers import count, figure
from tabscout_tui.views.prediction import drift_view
from tabscout_tui.views.scores import errors_sentence

if TYPE_CHECKING:
    from tabscout import FittedModel, ModelCard, Prediction

MAX_COLUMNS = 60


def model_caption(model: FittedModel, card: ModelCard, source: object) -> list[Line]:
    metric, score = METRICS[card.metric], model.promise.score if model.promise else card.score
    head = f"{source.name}: {title(card)}" if isinstance(source, Path) else title(card)
    lines = [Line(head + ("" if score is None else f", {metric.label} {metric.format(score)}"), "heading")]
    if card.errors:
        lines.append(Line(errors_sentence(card.errors, card.target)))
    if point := model.operating_point:
        rule = "The label" if point.threshold is None else f"Threshold {point.threshold:g}"
        lines.append(Line(f"{rule} flags {point.flagged:,} of {point.rows:,} rows as {point.positive}."))
        lines += [
            Line(precision_sentence(point), "good"),
            Line(cost_sentence(point, model.costs) + ("" if model.costs else " c sets it.")),
        ]
    elif model.threshold is not None:
        lines.append(Line(f"Threshold {model.threshold:g}. This file holds no held-out rows to count."))
    return lines


def ranked_note(ranked: Prediction, is_seen: bool) -> list[Line]:
    if drift := [change for change in ranked.drift if change.severity != "info"]:
        return drift_view(drift[:1])
    if is_seen:
        return [Line("It has learned from these rows, so they look too sure. p takes new ones.", "dim")]
    return [Line(f"The top {len(ranked.row_numbers):,} of the {ranked.rows:,} rows of {ranked.name}.", "dim")]


def ranked_grid(ranked: Prediction, card: ModelCard) -> tuple[Grid, list[float]]:
    """The rows with the target and the main inputs first, and each one's probability or value."""
    frame = ranked.to_frame()
    scores = frame.get_columns()[-1].to_list()
    own = frame.columns[: frame.columns.index(ranked.column)]
    first = [card.target, *(each.column for each in card.importances)]
    names = [name for name in dict.fromkeys([*first, *own]) if name in own][:MAX_COLUMNS]
    shown = [Number(s, f"{s:.3f}") if card.classes else figure(s) for s in scores]
    cells = ([_cell(value) for value in frame.get_column(name)] for name in names)
    rows = zip(map(count, ranked.row_numbers), shown, *cells, strict=True)
    return Grid(["row", "probability" if card.classes else "prediction", *names], list(rows)), scores


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Number(value, f"{value:.12g}" if isinstance(value, float) else str(value))
    return "" if value is None else str(value).removesuffix(" 00:00:00")
