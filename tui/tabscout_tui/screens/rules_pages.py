"""The pages that open from the Rules screen."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from tabscout.rules.base import RuleBase
from tabscout.rules.printer import rule_text
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.screens.rules_editing import Version
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.rules import curve_chart, curve_grid
from tabscout_tui.views.rules_review import fired_rows_grid
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.rules.learning import CurvePoint
    from tabscout.workflows.rules.workbench import FiredRows, Workbench


class FiredRowsScreen(Page):
    """Working rows, each with the rule that fired and the class that it gave. Reserved rows are not shown."""

    BINDINGS = [bind("escape,enter", "app.back", "Back to the rules", "back")]

    def __init__(self, bench: Workbench, base: RuleBase, wrong_of: int | None) -> None:
        super().__init__()
        self.bench, self.base, self.wrong_of = bench, base, wrong_of
        self.notes, self.table = Viewer(classes="notes"), Table(frozen=3, widest=20)
        self.notes.can_focus = False
        self.rows: FiredRows | None = None

    def body(self) -> ComposeResult:
        yield from (self.table, self.notes)

    def load(self) -> None:
        self.start(lambda _: self.bench.rows(self.base, self.wrong_of), self._show)

    def _show(self, rows: FiredRows) -> None:
        self.rows = rows
        self.table.show(fired_rows_grid(rows))
        self.on_table_moved()

    def on_table_moved(self) -> None:
        if (rows := self.rows) is None:
            return
        which = (
            "Working rows"
            if self.wrong_of is None
            else f"Working rows that rule {self.wrong_of + 1} gets wrong"
        )
        some = f", of which the first {len(rows.cells):,} are shown" * (len(rows.cells) < rows.total)
        lines = [Line(f"{which}: {rows.total:,}{some}.", "heading")]
        if self.table.index is not None:
            number = rows.fired[self.table.index]
            lines.append(
                Line(
                    f"Rule {number}: {rule_text(self.base.rules[number - 1])}" if number else "No rule fired."
                )
            )
        self.notes.show(lines)


class CurveScreen(Page):
    """How the score grows with the size of the rules, cross-validated on the working rows."""

    BINDINGS = [
        bind("enter", "accept", "Learn rules at this detail", "learn"),
        bind("escape", "app.back", "Keep the rules as they are", "back"),
    ]

    def __init__(self, bench: Workbench, version: Version, then: Callable[[int], None]) -> None:
        super().__init__()
        self.bench, self.version, self._then = bench, version, then
        self.table, self.chart = Table(), Viewer()
        self.table.styles.height = 8
        self.curve: tuple[CurvePoint, ...] = ()

    def body(self) -> ComposeResult:
        yield from (self.table, self.chart)

    def load(self) -> None:
        self.start(
            lambda progress: self.bench.curve(self.version.learning, self.version.base, progress), self._show
        )

    def _show(self, curve: tuple[CurvePoint, ...]) -> None:
        self.curve, metric = curve, self.bench.learner.metric
        self.table.show(curve_grid(curve, metric))
        self.table.go_to([point.detail for point in curve].index(self.version.learning.detail))
        self.chart.show([curve_chart(curve, metric)])

    def action_accept(self) -> None:
        if self.table.index is not None:
            self.shell.action_back()
            self._then(self.curve[self.table.index].detail)
