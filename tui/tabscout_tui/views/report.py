"""The report: its conclusions, then the evidence for them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

from tabscout.core.wording import counted
from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.advice import leaders_view, ranking_grid, similar_grid
from tabscout_tui.views.blocks import Block, Cell, Grid, Line, View
from tabscout_tui.views.command import command_text
from tabscout_tui.views.comparison import curves, leaderboard, verdict
from tabscout_tui.views.features import KEY, family_grids
from tabscout_tui.views.flags import without_hints
from tabscout_tui.views.model_charts import calibration_charts, ranking_charts
from tabscout_tui.views.model_details import details_view
from tabscout_tui.views.numbers import ABSENT
from tabscout_tui.views.page_blocks import Code, FoldedGrid, MeterCell, Title
from tabscout_tui.views.report_columns import columns_view
from tabscout_tui.views.report_model import with_full_names
from tabscout_tui.views.report_summary import headline_tiles, rules_summary, summary_view
from tabscout_tui.views.rows import rows_view
from tabscout_tui.views.rules import judgement_view

if TYPE_CHECKING:
    from tabscout.workflows.advice.characterize import Characterization
    from tabscout.workflows.advice.recommend import Advice
    from tabscout.workflows.comparing.results import Comparison, ModelDetails
    from tabscout.workflows.reporting.report import Report

REPEATING = "To repeat this"


def report_view(report: Report) -> View:
    report = with_full_names(report)
    race, rules = report.comparison, report.rules
    sections = {
        "Conclusions": summary_view(report),
        "The model": race and race.details and _model(race.details),
        "Rules": rules and [*rules_summary(rules), *judgement_view(rules)],
        "Race": race and _race(race),
        "Advice": report.advice and _advice(report.advice, race.best if race else None),
        "Columns": columns_view(report),
        "Raw rows": report.raw_rows and rows_view(report.raw_rows)[-2:],
        REPEATING: _repeating(report),
        "Appendix: meta-features": report.characterization and _features(report.characterization),
    }
    subject = "the table" if report.about.target is None else f"predicting {report.about.target}"
    view: list[Block] = [
        Title(report.about.name, level=1),
        Line(f"A report on {subject}, by tabscout {version('tabscout')}.", "dim"),
        headline_tiles(report),
    ]
    for title, blocks in sections.items():
        if shown := [block if title == REPEATING else _for_a_reader(block) for block in blocks or ()]:
            view += [Title(title), *shown]
    return view


def _for_a_reader(block: Block) -> Block:
    return replace(block, text=without_hints(block.text)) if isinstance(block, Line) else block


def _model(details: ModelDetails) -> Iterator[Block]:
    if details.curve:
        yield Line(f"How well {details.model} finds {details.explained_class}, on rows that it had not seen.")
    yield from ranking_charts(details.curve, details.operating_point)
    yield from calibration_charts(details.calibration)
    used = tuple(each for each in details.importance if each.loss > each.standard_error)
    yield from details_view(replace(details, segments=(), importance=used))


def _features(result: Characterization) -> Iterator[Block]:
    families = family_grids(result)
    percentiles = {name: d.standing.percentile / 100 for name, d in result.details.items() if d.standing}
    rows: dict[str, list[Cell]] = {}
    for name, value, place, _ in (row for family in families for row in family.rows):
        share = percentiles.get(str(name))
        meter = ABSENT if share is None or isinstance(place, str) else MeterCell(share, place.text, share)
        rows[str(name)] = [name, value, meter]
    if result.highlights:
        said: list[list[Cell]] = [[one.text, rows[one.name][2]] for one in result.highlights]
        yield Grid(("what says most about this table", "base"), said)
    yield Line(KEY, "dim")
    for family in families:
        summary = f"{family.header[0].replace('_', ' ')}: {counted(len(family.rows), 'measure')}"
        yield FoldedGrid(
            ("meta-feature", "value", "base"), [rows[str(row[0])] for row in family.rows], summary
        )


def _advice(advice: Advice, winner: str | None) -> Iterator[Block]:
    """A race outranks a forecast, so beside one only the reasons for its winner are given."""
    yield from (Line(warning, "warning") for warning in advice.warnings)
    if winner is None:
        label = METRICS[advice.metric].label
        yield Line(
            f"A forecast of each model's {label}, from quick trials and from what won on known datasets."
        )
        yield from (ranking_grid(advice), *leaders_view(advice))
    elif advice.best == winner:
        yield from map(Line, advice.ranking[0].reasons)
    if advice.similar:
        yield from (Line("The most similar known datasets", "heading"), similar_grid(advice))


def _race(comparison: Comparison) -> Iterator[Block]:
    how = "only those that could still win got more rows" if comparison.raced else "each had all of them"
    yield Line(
        f"The models were scored by {METRICS[comparison.metric].label} on the same folds, and {how}. "
        f"The gap is the distance from the best{', in points' if METRICS[comparison.metric].percent else ''}."
    )
    yield leaderboard(comparison)
    yield from verdict(replace(comparison, suspects=(), warnings=()))
    yield from curves(comparison)


def _repeating(report: Report) -> Iterator[Block]:
    origin = report.origin
    yield Code(
        command_text("report", origin.files, {"output": origin.output or "report.html", **origin.options})
    )
    if origin.unsaid:
        yield Line(f"The command lacks {'; and '.join(origin.unsaid)}.", "warning")
    rows = (
        "Outside its raw rows, this page names"
        if report.raw_rows
        else "This page holds no raw rows. It names"
    )
    rare = f", and no category that is in under {report.min_count} rows" if report.min_count > 1 else ""
    yield Line(f"{rows} no value of an identifier or of free text{rare}.", "dim")
