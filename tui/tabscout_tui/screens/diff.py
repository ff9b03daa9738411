"""What differs between the open table and another."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult

import tabscout
from tabscout.core.progress import Progress
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.views.diff import column_view, columns_grid, diff_view, summary_lines
from tabscout_tui.widgets.table_pane import TablePane
from tabscout_tui.widgets.view_pane import Caption

if TYPE_CHECKING:
    from tabscout.workflows.exploring.diff import TableDiff


class DiffScreen(ResultScreen["TableDiff"]):
    """What has changed from the open table to another, worst first: !! error, ! warning, i info.

    The distance is 0 for the same distribution and 1 for no overlap.
    """

    LIBRARIES = "tables"
    BINDINGS = [
        bind("enter", "column", "Show the column's two distributions whole", "column"),
        bind("x", "swap", "Swap the old table and the new one", "swap"),
        bind("i", "summary", "Read all changes, and the notes", "summary"),
        bind("escape", "app.back", "Go back", "back"),
    ]

    def __init__(self, other: Path) -> None:
        super().__init__(TablePane(widest=36))
        self.caption = Caption()
        self.other, self.other_is_new = other, True

    def body(self) -> ComposeResult:
        yield self.caption
        yield from super().body()

    def inputs(self) -> tuple[object, ...]:
        return self.session.table, self.other_is_new

    def compute(self, progress: Progress) -> TableDiff:
        tables = self.session.dataset, self.other
        old, new = tables if self.other_is_new else reversed(tables)
        return tabscout.diff(old, new, progress, runtime=self.session.runtime)

    def clear(self) -> None:
        super().clear()
        self.caption.show(())

    def show(self, result: TableDiff) -> None:
        self.caption.show(summary_lines(result))
        self.table.show(columns_grid(result))
        if result.notes:
            self.say(result.notes[0], "warning")

    def show_detail(self, result: TableDiff, index: int) -> None:
        self.detail.show(column_view(result.columns[index]))

    def action_column(self) -> None:
        if self.table.index is not None:
            self.read(column_view(self.shown.columns[self.table.index]))

    def action_swap(self) -> None:
        self.other_is_new = not self.other_is_new
        self.changed()

    def action_summary(self) -> None:
        self.read(diff_view(self.shown))
