"""The pairs of columns that go together."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult

from tabscout.core.progress import Progress
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.views.associations import pairs_grid, pairs_key
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.exploring.associations import Associations, Pair

MAX_PAIRS = 1000


class AssociationsScreen(Page):
    """Pairs of columns of any kinds, the strongest first, corrected for what chance alone gives."""

    BINDINGS = [
        bind("enter", "one_column", "Show all pairs of the column under the cursor", "its pairs"),
        bind("escape", "app.back", "Go back", "back"),
    ]

    def __init__(self, column: str | None = None) -> None:
        super().__init__()
        self.column, self.table, self.key = column, Table(widest=21), Viewer()
        self.key.styles.height, self.key.can_focus = "auto", False
        self.pairs: tuple[Pair, ...] = ()

    def body(self) -> ComposeResult:
        yield from (self.table, self.key)

    def load(self) -> None:
        dataset = self.session.dataset

        def work(progress: Progress) -> Associations:
            from tabscout.workflows.exploring.associations import associations

            return associations(dataset, progress, column=self.column, top=MAX_PAIRS)

        self.start(work, self._show)

    def _show(self, result: Associations) -> None:
        self.pairs = result.pairs
        self.table.show(pairs_grid(result))
        self.key.show(pairs_key(result))

    def action_one_column(self) -> None:
        if self.table.index is not None:
            pair = self.pairs[self.table.index]
            self.app.push_screen(
                AssociationsScreen(pair.second if self.table.column or self.column else pair.first)
            )
