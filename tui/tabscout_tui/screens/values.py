"""One column's values: to look at, and to put in order."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.workflows.data.editing import with_levels
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.screens.choosing import Changes, ChoosingPage
from tabscout_tui.screens.rows import RowsScreen
from tabscout_tui.views.profile import bars_grid, detail_view
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.exploring.detail import Bar, ColumnDetail

MAX_VALUES = 200


class ValuesScreen(Page):
    """A column's histogram or commonest values, split by class, and all its figures."""

    BINDINGS = [
        bind("enter,v", "rows", "Show the rows with this value", "rows"),
        bind("escape", "app.back", "Back to the columns", "back"),
    ]

    def __init__(self, column: str) -> None:
        super().__init__()
        self.column = column
        self.table, self.detail = Table(widest=26), Viewer(classes="detail")
        self.bars: tuple[Bar, ...] = ()

    def body(self) -> ComposeResult:
        yield from (self.table, Rule(), self.detail)

    def load(self) -> None:
        dataset = self.session.dataset

        def work(progress: Progress) -> ColumnDetail:
            from tabscout.workflows.exploring.detail import column_detail

            return column_detail(dataset, self.column, progress, bars=MAX_VALUES)

        self.start(work, self._show)

    def _show(self, detail: ColumnDetail) -> None:
        self.bars = detail.bars
        self.table.show(bars_grid(detail))
        self.detail.show(detail_view(detail, ())[:-1])

    def action_rows(self) -> None:
        if self.table.index is not None:
            self.app.push_screen(RowsScreen([self.bars[self.table.index].rows], self.column))


class LevelsScreen(ChoosingPage):
    """A column's levels, from the lowest at the top to the highest."""

    BINDINGS = [
        bind("K,shift+up", "move(-1)", "Move the level up", "up"),
        bind("J,shift+down", "move(1)", "Move the level down", "down"),
        bind("enter", "accept", "Make the column an ordinal with this order", "accept"),
        bind("escape", "app.back", "Leave the column as it is", "cancel"),
    ]

    def __init__(self, column: str, undo: Changes | None = None) -> None:
        super().__init__(undo)
        self.column, self.table = column, Table()

    def body(self) -> ComposeResult:
        yield self.table

    def load(self) -> None:
        dataset = self.session.dataset

        def work(progress: Progress) -> list[str]:
            column = dataset.column(self.column, progress)
            if column.kind not in ("categorical", "ordinal") or not column.counts_exact:
                raise TabscoutError(
                    f"{self.column} has no short list of levels. Make it categorical first, with t."
                )
            return list(column.parsing.levels or sorted(map(str, column.counts)))

        self.start(work, self._show)

    def _show(self, levels: list[str]) -> None:
        self.table.show_rows((f"{self.column}, from the lowest",), [(level,) for level in levels])

    def _in_sight(self) -> list[str]:
        """The levels as the table has them, since it can be sorted."""
        return [self.table.text_at(position) for position in range(self.table.length)]

    def action_move(self, step: int) -> None:
        levels, at = self._in_sight(), self.table.position
        if 0 <= at + step < len(levels):
            levels.insert(at + step, levels.pop(at))
            self.table.action_unsort()
            self._show(levels)
            self.table.move_to(at + step)

    def action_accept(self) -> None:
        if levels := self._in_sight():
            self.change(f"order {self.column}", lambda now: with_levels(now, self.column, levels))
        self.shell.action_back()
