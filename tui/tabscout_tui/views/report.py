"""The report: its conclusions, then the evidence for them."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

from tabscout.core.wording import counted
from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.advice import leaders_view, ranking_grid, similar_grid
from tabscout_tui.views.blocks import Block, Cell, Grid, Line, View
from tabscout_tui.views.command import command_text
from tabscout_tui.views.comparison import curves, leaderboard, verdict
from tabscout_tui.views.features import KEY, family_grids
from tabscout_tui.views.model_details import details_view
from tabscout_tui.views.numbers import ABSENT
from tabscout_tui.views.page_blocks import Code, FoldedGrid, MeterCell, Title
from tabscout_tui.views.report_columns import columns_view
from tabscout_tui.views.report_summary import headline_tiles, numbered_rules, summary_view
from tabscout_tui.views.rows import rows_view
from tabscout_tui.views.rules import judgement_view

if TYPE_CHECKING:
    from tabscout.workflows.advice.characterize import Characterization
    from tabscout.workflows.advice.recommend import Advice
    from tabscout.workflows.comparing.results import Comparison
    from tabscout.workflows.reporting.report import Report
    from tabscout.workflows.rules.rules import RuleReport


def report_view(report: Report) -> View:
    sections = {
        "Conclusions": summary_view(report),
        "Columns": columns_view(report),
        "Meta-features": report.characterization and _features(report.characterization),
        "Advice": report.advice and _advice(report.advice),
        "Race": report.comparison and _race(report.comparison),
        "Rules": report.rules and _rules(report.rules),
        "Raw rows": report.raw_rows and rows_view(report.raw_rows)[-2:],
        "To repeat this": _repeating(report),
    }
    subject = "the table" if report.about.target is None else f"predicting {report.about.target}"
    view: list[Block] = [
        Title(report.about.name, level=1),
        Line(f"A report on {subject}, by tabscout {version('tabscout')}.", "dim"),
        headline_tiles(report),
    ]
    for title, blocks in sections.items():
        view += [Title(title), *blocks] if blocks else []
    return view


def _features(result: Characterization) -> Iterator[Block]:
    families = family_grids(result)
    percentiles = {name: d.standing.percentile / 100 for name, d in result.details.items() if d.standing}
    rows: dict[str, list[Cell]] = {}
    for name, value, place, meaning in (row for family in families for row in family.rows):
        share = percentiles.get(str(name))
        meter = ABSENT if share is None or isinstance(place, str) else MeterCell(share, place.text, share)
        rows[str(name)] = [name, value, meter, meaning]
    header = ("meta-feature", "value", "base", "meaning")
    if result.highlights:
        said: list[list[Cell]] = [[one.text, rows[one.name][2], one.name] for one in result.highlights]
        yield Grid(("what says most about this table", "base", "meta-feature"), said)
    yield Line(KEY, "dim")
    for family in families:
        summary = f"{family.header[0].replace('_', ' ')}: {counted(len(family.rows), 'measure')}"
        yield FoldedGrid(header, [rows[str(row[0])] for row in family.rows], summary)


def _advice(advice: Advice) -> Iterator[Block]:
    yield Line(
        f"A forecast of each model's {METRICS[advice.metric].label}, from quick trials on this table and "
        "from what won on known datasets. Where the race disagrees, trust the race, which measures."
    )
    yield from (Line(warning, "warning") for warning in advice.warnings)
    yield ranking_grid(advice)
    yield from leaders_view(advice)
    if advice.similar:
        yield from (Line("The most similar known datasets", "heading"), similar_grid(advice))


def _race(comparison: Comparison) -> Iterator[Block]:
    how = "only those that could still win got more rows" if comparison.raced else "each had all of them"
    yield Line(
        f"The models were scored by {METRICS[comparison.metric].label} on the same folds, and {how}. "
        f"The gap is the distance from the best{', in points' if METRICS[comparison.metric].percent else ''}."
    )
    yield leaderboard(comparison)
    yield from verdict(comparison)
    yield from curves(comparison)
    yield from details_view(comparison.details) if comparison.details else ()


def _rules(rules: RuleReport) -> View:
    return [numbered_rules(rules.rules), *judgement_view(rules)]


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
