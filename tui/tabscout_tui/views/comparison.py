"""The measured models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.about import about_view
from tabscout_tui.views.blocks import Cell, Chart, Grid, Line, Number, View
from tabscout_tui.views.caveats import HowToAnswer, answer_options, caveat_lines, without_warnings
from tabscout_tui.views.model_details import details_view
from tabscout_tui.views.numbers import ABSENT, count, duration
from tabscout_tui.views.scores import (
    baseline_sentence,
    difference_cell,
    errors_sentence,
    holds_for,
    score_cell,
)

if TYPE_CHECKING:
    from tabscout.workflows.comparing.results import Comparison, ModelResult

MAX_CURVES = 6


def leaderboard(comparison: Comparison) -> Grid:
    header = ["model", "score", "±", "gap", "rows", "folds", "", "fit", "predict"]
    running = comparison.state == "running"
    return Grid(header, [_row(result, comparison.metric, running) for result in comparison.results])


def _row(r: ModelResult, metric: str, running: bool) -> list[Cell]:
    words = {"best": "leads", "unfinished": "running"} if running else {"unfinished": "stopped"}
    status = words.get(r.status, r.status)
    if r.score is None:
        return [r.model, *[ABSENT] * 5, status, ABSENT, ABSENT]
    return [
        r.model,
        score_cell(metric, r.score),
        difference_cell(metric, r.standard_error),
        _gap_cell(r, metric),
        count(r.rows),
        count(r.folds),
        status,  # Before the times, which a narrow screen may cut off.
        duration(r.fit_seconds),
        duration(r.predict_seconds),
    ]


def _gap_cell(result: ModelResult, metric: str) -> Number:
    if result.status == "best":
        return ABSENT
    gap = difference_cell(metric, result.gap, sign="+" if (result.gap or 0) > 0 else "")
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
    if comparison.errors:
        baseline = errors_sentence(comparison.errors, comparison.target)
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
    if any(r.score is not None and r.folds != best.folds for r in results):
        lines.append(
            Line("Where the folds differ, a score is the best one's plus the gap on shared folds.", "dim")
        )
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
