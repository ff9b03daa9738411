"""A report's columns: a line for each, and charts of those that matter most."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tabscout_tui.views.blocks import Block, Cell, Grid, Line
from tabscout_tui.views.numbers import ABSENT, percent
from tabscout_tui.views.page_blocks import DistributionChart, FoldedGrid, MeterCell, MiniHistogram
from tabscout_tui.views.profile import bars_grid, columns_grid, sparkline
from tabscout_tui.views.report_summary import flagged, has_more_findings
from tabscout_tui.views.rows import quantity, values_text
from tabscout_tui.views.target import explains_key

if TYPE_CHECKING:
    from tabscout.workflows.exploring.detail import ColumnDetail
    from tabscout.workflows.exploring.profile import ColumnSummary, TableProfile
    from tabscout.workflows.reporting.report import Report

MAX_OPEN = 30
MAX_LISTED = 500
MAX_NOTES = 20
MAX_INKED_CLASSES = 7


def columns_view(report: Report) -> Iterator[Block]:
    table = report.profile
    yield _listing(table)
    key = f"{explains_key(table.about.task)} ~ marks an estimate."
    if table.sampled_rows < table.about.rows:
        key += (
            f" Shapes, charts, explained shares and findings rest on a sample of {table.sampled_rows:,} rows."
        )
    yield Line(key, "dim")
    notes = [Line(f"{column.name}: " + note, "dim") for column in table.columns for note in column.notes]
    yield from notes[:MAX_NOTES]
    if has_more_findings(report):
        yield from (Line("Findings", "heading"), *flagged(table.findings))
    if report.charts:
        every = len(report.charts) >= sum(column.role != "ignored" for column in table.columns)
        which = "The columns in use" if every else "The columns that tell most"
        split = f"and their mean {table.about.target}" if table.about.task == "regression" else "by class"
        yield Line(f"{which}: each value's share of the rows, {split}", "heading")
        classes = _inked_classes(report.charts)
        yield from (_spread(chart, classes) for chart in report.charts)


def _listing(table: TableProfile) -> Grid:
    columns, total = table.columns, len(table.columns)
    summary = f"All {total:,} columns"
    if total > MAX_LISTED:
        columns = tuple(sorted(columns, key=lambda c: (c.role != "target", -(c.tells or 0)))[:MAX_LISTED])
        summary = f"The {MAX_LISTED} columns that tell most, of {total:,}"
    uses = {table.about.target: "the target"} | {out.column: out.reason for out in table.about.left_out}
    common = columns_grid(replace(table, columns=columns))
    header = (*common.header[:4], "median", "shape", "explains", "not used")
    rows: list[list[Cell]] = [
        [
            *row[:4],
            quantity(column.quantiles.get(0.5), column.kind, column.unit),
            MiniHistogram(None, sparkline(column.shape), column.shape),
            ABSENT
            if column.tells is None
            else MeterCell(column.tells, percent(column.tells, 0).text, column.tells),
            uses.get(column.name, ""),
        ]
        for column, row in zip(columns, common.rows, strict=True)
    ]
    return Grid(header, rows) if total <= MAX_OPEN else FoldedGrid(header, rows, summary)


def _inked_classes(charts: Sequence[ColumnDetail]) -> list[str]:
    """The commonest, as far as the charts show them."""
    shares: dict[str, float] = {}
    for bar in (bar for chart in charts for bar in chart.bars):
        for label, share in bar.classes.items():
            shares[label] = shares.get(label, 0) + share * bar.share
    return sorted(shares, key=lambda label: -shares[label])[:MAX_INKED_CLASSES]


def _spread(chart: ColumnDetail, classes: Sequence[str]) -> DistributionChart:
    column, grid = chart.column, bars_grid(chart)
    bars = []
    for bar in chart.bars:
        label = values_text(bar.rows, column.kind, column.unit)
        shares = {label: 1.0} if column.role == "target" else bar.classes
        bars.append((label, bar.share, [shares.get(name, 0) for name in classes] if classes else [1.0]))
    means = [quantity(bar.mean, "numeric", chart.target_unit).text for bar in chart.bars]
    has_means = any(bar.mean is not None for bar in chart.bars)
    return DistributionChart(
        grid.header, grid.rows, column.name, _note(column), bars, classes, means if has_means else ()
    )


def _note(column: ColumnSummary) -> str:
    facts: list[str] = ["the target" if column.role == "target" else column.unit or column.kind]
    if column.tells is not None:
        facts.append(f"explains {column.tells:.0%}")
    if column.mean is not None:
        facts.append(f"mean {quantity(column.mean, column.kind, column.unit).text}")
    return ", ".join(facts)
