"""One column's values: to look at, and to put in order."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.workflows.data.choice_edits import with_levels
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.screens.column_choices import ColumnChoicesScreen
from tabscout_tui.screens.rows import RowsScreen
from tabscout_tui.views.profile import bars_grid, detail_view
from tabscout_tui.widgets.table_pane import TablePane

if TYPE_CHECKING:
    from tabscout.workflows.exploring.detail import ColumnDetail

MAX_VALUES = 200


class ValuesScreen(ResultScreen["ColumnDetail"]):
    """A column's histogram or commonest values, with the target's classes or mean, and all its figures."""

    LIBRARIES = "tables"
    BINDINGS = [
        bind("enter,v", "rows", "Show the rows with this value", "rows"),
        bind("escape", "app.back", "Back to the columns", "back"),
    ]

    def __init__(self, column: str) -> None:
        super().__init__(TablePane(widest=26))
        self.column = column

    def inputs(self) -> tuple[object, ...]:
        return self.session.table

    def compute(self, progress: Progress) -> ColumnDetail:
        result: ColumnDetail = tabscout.column_detail(
            self.session.dataset, self.column, progress=progress, bars=MAX_VALUES
        )
        return result

    def show(self, result: ColumnDetail) -> None:
        self.table.show(bars_grid(result))
        self.detail.show(detail_view(result, ())[:-1])

    def action_rows(self) -> None:
        if self.table.index is not None:
            self.app.push_screen(RowsScreen([self.shown.bars[self.table.index].rows], self.column))


class LevelsScreen(ColumnChoicesScreen[list[str]]):
    """A column's levels, from the lowest at the top to the highest."""

    BINDINGS = [
        bind("K,shift+up", "move(-1)", "Move the level up", "up"),
        bind("J,shift+down", "move(1)", "Move the level down", "down"),
        bind("enter", "accept", "Make the column an ordinal with this order", "accept"),
        bind("escape", "app.back", "Leave the column as it is", "cancel"),
    ]

    def __init__(self, column: str) -> None:
        super().__init__()
        self.column = column

    def body(self) -> ComposeResult:
        yield self.table

    def compute(self, progress: Progress) -> list[str]:
        column = self.session.dataset.column(self.column, progress)
        if column.kind not in ("categorical", "ordinal") or not column.counts_exact:
            raise TabscoutError(
                f"{self.column} has no short list of levels. Make it categorical first, with t."
            )
        return list(column.parsing.levels or sorted(map(str, column.counts)))

    def show(self, result: list[str]) -> None:
        self.table.show_rows((f"{self.column}, from the lowest",), [(level,) for level in result])

    def _in_sight(self) -> list[str]:
        """The levels as the table has them, since it can be sorted."""
        return [self.table.text_at(position) for position in range(self.table.length)]

    def action_move(self, step: int) -> None:
        levels, at = self._in_sight(), self.table.position
        if 0 <= at + step < len(levels):
            levels.insert(at + step, levels.pop(at))
            self.table.action_unsort()
            self.present(levels)
            self.table.move_to(at + step)

    def action_accept(self) -> None:
        if levels := self._in_sight():
            self.change(f"order {self.column}", with_levels(self.choices, self.column, levels))
        self.app.pop_screen()
