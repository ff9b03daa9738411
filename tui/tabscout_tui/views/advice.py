"""The ranked models, the reasons, and the most similar known datasets."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.about import about_view
from tabscout_tui.views.blocks import Cell, Grid, Line, Number, View
from tabscout_tui.views.numbers import ABSENT, duration, figure, percent
from tabscout_tui.views.rules_steering import steering_view
from tabscout_tui.views.scores import baseline_sentence, holds_for, score_cell

if TYPE_CHECKING:
    from tabscout.workflows.advice.recommend import Advice, RankedModel

EXPLAINED = 2


def verdict_view(advice: Advice) -> View:
    top, metric = advice.ranking[0], METRICS[advice.metric]
    expect = ""
    if top.expected_score is not None:
        rows = holds_for(advice.about, advice.metric)
        expect = f": expect {metric.format(top.expected_score)} {metric.label}{rows}"
    return [
        *(Line(warning, "warning") for warning in advice.warnings),
        Line(f"If any, use {top.model}{expect}.")
        if advice.hopeless
        else Line(f"Use {top.model}{expect}. {baseline_sentence(advice.metric, advice.baseline)}", "good"),
        *(steering_view(advice.steered) if advice.steered else ()),
    ]


def ranking_grid(advice: Advice) -> Grid:
    rows: list[list[Cell]] = [
        [
            r.model,
            score_cell(advice.metric, r.expected_score),
            _interval(r, advice.metric),
            percent(r.chance, 0),
            duration(r.expected_seconds),
        ]
        for r in advice.ranking
    ]
    near = "within 1 of best" if METRICS[advice.metric].percent else "near the best"
    return Grid(["model", "expected", "80% interval", near, "training time"], rows)


def reasons_view(ranked: RankedModel) -> View:
    reasons = ranked.reasons or ["Nothing sets it apart from the other models."]
    return [Line(f"Why {ranked.model} stands where it does", "heading"), *map(Line, reasons)]


def leaders_view(advice: Advice) -> View:
    """The reasons of the first models, none of them twice."""
    first, *others = advice.ranking[:EXPLAINED]
    blocks = [*reasons_view(first)]
    for ranked in others:
        if unsaid := tuple(reason for reason in ranked.reasons if reason not in first.reasons):
            blocks += reasons_view(replace(ranked, reasons=unsaid))
    return blocks


def similar_grid(advice: Advice) -> Grid:
    metric = METRICS[METRICS[advice.metric].stored]
    rows: list[list[Cell]] = [
        [
            s.dataset,
            figure(s.rows),
            s.best,
            score_cell(metric.name, s.score),
            Number(s.distance, f"{s.distance:.2f}"),
        ]
        for s in advice.similar
    ]
    return Grid(
        ["similar dataset", "rows", "winner", "score" if metric.percent else metric.label, "distance"], rows
    )


def advice_view(advice: Advice) -> View:
    table: View = [Line(), ranking_grid(advice), Line(), *leaders_view(advice), Line()]
    return [*about_view(advice.about), *verdict_view(advice), *table, similar_grid(advice)]


def _interval(ranked: RankedModel, metric: str) -> Number:
    if ranked.low is None or ranked.high is None:
        return ABSENT
    low, high = (METRICS[metric].format(end) for end in (ranked.low, ranked.high))
    return Number(ranked.high - ranked.low, f"{low.removesuffix('%')} to {high}")
