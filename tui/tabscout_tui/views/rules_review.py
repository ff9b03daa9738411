"""Rules while they are being corrected."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tabscout.rules.settings import RuleOptions
from tabscout.tasks.metrics import METRICS, format_quantity
from tabscout_tui.views.blocks import Cell, Grid, Line, Number, View
from tabscout_tui.views.numbers import ABSENT, count, percent
from tabscout_tui.views.rules import findings_view, record_text

if TYPE_CHECKING:
    from tabscout.rules.checking import RuleBaseFigures, RuleFigures
    from tabscout.workflows.rules.workbench import FiredRows, RulesReview


def review_lines(review: RulesReview, learning: RuleOptions, foreign: bool) -> list[Line]:
    rules = review.figures.rules
    working = sum(rule.covered for rule in rules if rule.conditions) + review.figures.default_rows
    metric = METRICS[review.metric]
    scores = (
        f"{metric.label} {metric.format(review.score)} on {working:,} working rows; "
        f"{metric.format(review.reserved_score)} on {review.reserved_rows:,} reserved"
    )
    size = f"rules: {len(rules):,}  conditions: {len(review.base.conditions):,}"
    if foreign:
        return [Line(scores, "heading"), Line(f"{size}  ! may have been made from reserved rows", "warning")]
    bound = f"  at most {learning.max_rules} rules" if learning.max_rules else ""
    return [
        Line(scores, "heading"),
        Line(f"{size}  method: {learning.method}  detail: {learning.detail}{bound}", "dim"),
    ]


def rules_grid(figures: RuleBaseFigures) -> Grid:
    rows = [
        (
            count(rule.number),
            count(rule.covered),
            *_answer_cells(rule),
            " AND ".join(rule.conditions) or "(any other row)",
        )
        for rule in figures.rules
    ]
    return Grid(("#", "rows", *(("spread", "value") if figures.errors else ("correct", "class")), "if"), rows)


def _answer_cells(rule: RuleFigures) -> tuple[Cell, Cell]:
    """How well the rule does, and what it gives."""
    if rule.value is not None:
        spread = ABSENT if rule.spread is None else Number(rule.spread, format_quantity(rule.spread, 3))
        return spread, Number(rule.value, f"{rule.value:,.15g}")
    return percent((rule.correct or 0) / rule.covered, 0) if rule.covered else ABSENT, rule.class_ or ""


def rule_view(review: RulesReview, position: int, threshold: int) -> View:
    """One rule in full. `threshold` counts round its thresholds, to the one that is marked."""
    rule, figures = review.base.rules[position], review.figures.rules[position]
    lines = [Line(figures.text), Line(record_text(figures), "dim")]
    if rule.thresholds:
        index, side = rule.thresholds[threshold % len(rule.thresholds)]
        value = getattr(rule.conditions[index], side).value
        others = "; t marks the next" if len(rule.thresholds) > 1 else ""
        lines.append(Line(f"+ and - nudge the {value} of {figures.conditions[index]}{others}", "dim"))
    return [*lines, *findings_view([f for f in review.figures.findings if f.rule == figures.number])]


def fired_rows_grid(rows: FiredRows) -> Grid:
    def cell(value: object) -> Cell:
        if isinstance(value, float):
            return Number(value, f"{value:.15g}")
        return "" if value is None else str(value).removesuffix(" 00:00:00")

    lines = zip(rows.fired, rows.given, rows.cells, strict=True)
    return Grid(
        ("rule", "prediction", *rows.columns),
        [(count(number), cell(given), *map(cell, cells)) for number, given, cells in lines],
    )
