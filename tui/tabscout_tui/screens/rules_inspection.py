"""The screens that open from the Rules screen."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from tabscout.core.progress import Progress
from tabscout.rules.printer import rule_text
from tabscout.rules.rule_base import RuleBase
from tabscout_tui.keys import bind
from tabscout_tui.rules_state import RulesRevision
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.rules import curve_chart, curve_grid
from tabscout_tui.views.rules_review import fired_rows_grid
from tabscout_tui.widgets.table_pane import TablePane

if TYPE_CHECKING:
    from tabscout.workflows.rules.learning import CurvePoint
    from tabscout.workflows.rules.workbench import FiredRows, Workbench


class FiredRowsScreen(ResultScreen["FiredRows"]):
    """Working rows, each with the rule that fired and what it gave. Reserved rows are not shown."""

    BINDINGS = [bind("escape,enter", "app.back", "Back to the rules", "back")]

    def __init__(self, workbench: Workbench, base: RuleBase, wrong_of: int | None) -> None:
        super().__init__(TablePane(frozen=3, widest=20), "notes")
        self.workbench, self.base, self.wrong_of = workbench, base, wrong_of
        self.detail.can_focus = False

    def body(self) -> ComposeResult:
        yield from (self.table, self.detail)

    def compute(self, progress: Progress) -> FiredRows:
        return self.workbench.rows(self.base, self.wrong_of)

    def show(self, result: FiredRows) -> None:
        self.table.show(fired_rows_grid(result))
        self.detail.show([self._heading(result)])

    def show_detail(self, result: FiredRows, index: int) -> None:
        number = result.fired[index]
        fired = f"Rule {number}: {rule_text(self.base.rules[number - 1])}" if number else "No rule fired."
        self.detail.show([self._heading(result), Line(fired)])

    def _heading(self, rows: FiredRows) -> Line:
        fault = "misses by more than its spread" if self.base.is_quantity else "gets wrong"
        which = "" if self.wrong_of is None else f" that rule {self.wrong_of + 1} {fault}"
        some = f", of which the first {len(rows.cells):,} are shown" if len(rows.cells) < rows.total else ""
        return Line(f"Working rows{which}: {rows.total:,}{some}.", "heading")


class CurveScreen(ResultScreen[tuple["CurvePoint", ...]]):
    """How the score grows with the size of the rules, cross-validated on the working rows."""

    BINDINGS = [
        bind("enter", "accept", "Learn rules at this detail", "learn"),
        bind("escape", "app.back", "Keep the rules as they are", "back"),
    ]

    def __init__(self, workbench: Workbench, revision: RulesRevision) -> None:
        super().__init__(detail_class="")
        self.workbench, self.revision = workbench, revision
        self.chosen_detail: asyncio.Future[int] = asyncio.Future()
        self.table.styles.height = 8

    def body(self) -> ComposeResult:
        yield from (self.table, self.detail)

    def compute(self, progress: Progress) -> tuple[CurvePoint, ...]:
        return self.workbench.curve(self.revision.learning, self.revision.base, progress)

    def show(self, result: tuple[CurvePoint, ...]) -> None:
        metric = self.workbench.learner.metric
        self.table.show(curve_grid(result, metric))
        self.table.go_to([point.detail for point in result].index(self.revision.learning.detail))
        self.detail.show([curve_chart(result, metric)])

    def action_accept(self) -> None:
        if self.table.index is not None:
            self.app.pop_screen()
            self.chosen_detail.set_result(self.shown[self.table.index].detail)

    def on_unmount(self) -> None:
        self.chosen_detail.cancel()
