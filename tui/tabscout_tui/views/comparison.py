"""The measured models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.about import about_view
from tabscout_tui.views.blocks import Cell, Chart, Grid, Line, Number, View
from tabscout_tui.views.caveats import HowToAnswer, answer_options, caveat_lines, without_warnings
from tabscout_tui.views.numbers import ABSENT, count, duration, percent
from tabscout_tui.views.scores import baseline_sentence, difference_cell, holds_for, score_cell

if TYPE_CHECKING:
    from tabscout.workflows.comparing.results import Comparison, ModelDetails, ModelResult

MAX_CURVES = 6
MAX_MATRIX_CLASSES = 12
MAX_IMPORTANT = 25
BAR_WIDTH = 20


def leaderboard(comparison: Comparison) -> Grid:
    header = ["model", "score", "±", "gap", "rows", "folds", "fit", "predict", ""]
    running = comparison.state == "running"
    return Grid(header, [_row(result, comparison.metric, running) for result in comparison.results])


def _row(r: ModelResult, metric: str, running: bool) -> list[Cell]:
    words = {"best": "leads", "unfinished": "running"} if running else {"unfinished": "stopped"}
    status = words.get(r.status, r.status)
    if r.score is None:
        return [r.model, *[ABSENT] * 7, status]
    return [
        r.model,
        score_cell(metric, r.score),
        difference_cell(metric, r.standard_error),
        _gap_cell(r, metric),
        count(r.rows),
        count(r.folds),
        duration(r.fit_seconds),
        duration(r.predict_seconds),
        status,
    ]


def _gap_cell(result: ModelResult, metric: str) -> Number:
    if result.status == "best":
        return ABSENT
    gap = difference_cell(metric, result.gap)
    return Number(gap.value, f"({gap.text})") if result.on_sample else gap


def beats_baseline(comparison: Comparison) -> bool:
    best = comparison.results[0]
    if best.score is None:
        return False
    return METRICS[comparison.metric].beats_baseline(
        best.score, comparison.baseline, best.standard_error or 0
    )


def verdict(comparison: Comparison, how_to_answer: HowToAnswer = answer_options) -> View:
    metric, results = METRICS[comparison.metric], comparison.results
    baseline = baseline_sentence(metric.name, comparison.baseline)
    failures = [Line(f"{r.model} failed: {r.failure}.", "warning") for r in results if r.failure]
    if comparison.best is None:
        yet = " yet" if comparison.state == "running" else ""
        return [Line(f"No model has a score{yet}. {baseline}"), *failures]
    best, tied = results[0], [r.model for r in results if r.status == "tied"]
    text = "Best" if comparison.state == "finished" else "Best so far"
    text += f": {best.model}, {metric.label} {score_cell(metric.name, best.score).text}"
    text += "" if best.complete else f" ({best.folds} of {comparison.folds} folds)"
    text += holds_for(comparison.about)
    flattered = "high" if metric.greater_is_better else "low"
    text += f" (selected on these folds, so a little {flattered})." if comparison.selected else "."
    text += f" Tied with it: {', '.join(tied)}." if tied else ""
    lines = [Line(f"{text} {baseline}"), *caveat_lines(comparison, how_to_answer), *failures]
    if comparison.state != "running" and not beats_baseline(comparison):
        lines.insert(0, Line(f"No model clearly beats {metric.baseline_phrase}.", "warning"))
    if comparison.state in ("stopped", "out of time"):
        lines.append(Line(f"{comparison.state.capitalize()} before the end.", "warning"))
    if any(r.on_sample and r.status != "best" for r in results):
        text = "A gap in brackets comes from training on a sample: with all rows it is usually smaller."
        lines.append(Line(text, "dim"))
    if any(r.score is not None and not r.complete and not r.on_sample for r in results):
        lines.append(Line("Scores on fewer folds are partial: compare those by their gap.", "dim"))
    return lines


def curves(comparison: Comparison, chosen: str | None = None) -> View:
    """The leading models' curves, and that of the `chosen` one."""
    leading = [r for r in comparison.results if r.curve][:MAX_CURVES]
    shown = leading + [r for r in comparison.results if r.model == chosen and r not in leading]
    metric = METRICS[comparison.metric]
    series = {r.model: [(float(rows), metric.shown(score)) for rows, score in r.curve] for r in shown}
    if len({rows for curve in series.values() for rows, _ in curve}) < 2:
        return []
    return [Chart("training rows", f"{metric.label} on the first fold", series, log_x=True)]


def details_view(details: ModelDetails) -> View:
    labels = [c.class_ for c in details.classes]
    small = len(labels) <= MAX_MATRIX_CLASSES
    rows: list[list[Cell]] = []
    for index, c in enumerate(details.classes):
        wrong, label = max((n * (at != index), labels[at]) for at, n in enumerate(c.confusion))
        mistakes: list[Cell] = (
            [*map(count, c.confusion)] if small else [f"{label} ({wrong:,})" if wrong else ""]
        )
        rows.append([c.class_, count(c.rows), percent(c.precision), percent(c.recall), *mistakes])
    decided = [f"→{label}" for label in labels] if small else ["most taken for"]
    view: list[Line | Grid] = [
        Line(f"{details.model}: scored rows by true class, and by the class predicted", "heading"),
        Grid(["class", "rows", "precision", "recall", *decided], rows),
    ]
    if important := details.importance[:MAX_IMPORTANT]:
        most = max(important[0].loss, 1e-9)
        losses: list[list[Cell]] = [
            [
                i.column,
                difference_cell(details.metric, i.loss),
                difference_cell(details.metric, i.standard_error, sign="±"),
                "█" * round(BAR_WIDTH * i.loss / most),
            ]
            for i in important
        ]
        metric = METRICS[details.metric]
        change = (
            f"Points of {metric.label} lost" if metric.percent else f"How much worse the {metric.label} is"
        )
        title = f"{change} when a column is shuffled"
        view += [Line(), Line(title, "heading"), Grid(["column", "loss", "error", ""], losses)]
        if more := len(details.importance) - len(important):
            view.append(Line(f"{more:,} more columns lose less.", "dim"))
        if details.untested:
            view.append(
                Line(f"Not shuffled, as they explain least of the class: {details.untested:,}.", "dim")
            )
    return view


def comparison_view(comparison: Comparison) -> View:
    details = [Line(), *details_view(comparison.details)] if comparison.details else []
    return [
        *about_view(without_warnings(comparison)),
        Line(),
        leaderboard(comparison),
        Line(),
        *verdict(comparison),
        *details,
    ]
