"""The tables of a folder, filled in as they are profiled."""

from pathlib import Path

from textual.app import ComposeResult

from tabscout.workflows.exploring.folder import FolderEntry, FolderProfile, profile_folder
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.views.folder import entry_view, folder_grid, folder_view
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer


class FolderScreen(Page):
    """Every table in a folder. Its findings count errors (!!), warnings (!) and info (i)."""

    NEEDS_TABLE = False
    BINDINGS = [bind("enter", "open", "Open the table", "open")]

    def __init__(self) -> None:
        super().__init__()
        self.table, self.detail = Table(widest=22), Viewer(classes="detail")
        self.entries: tuple[FolderEntry, ...] = ()

    def body(self) -> ComposeResult:
        yield from (self.table, Rule(), self.detail)

    def inputs(self) -> object:
        """Opening a table stops the work here. It resumes from saved work, with that table's new choices."""
        return self.session.folder, self.session.table

    def load(self) -> None:
        folder, options = self.session.folder or Path(), dict(self.session.defaults)
        self.start(
            lambda progress: profile_folder(folder, progress, **options), self._show, partial=self._show
        )

    def _show(self, result: FolderProfile) -> None:
        self.entries = result.tables
        self.table.show(folder_grid(result))
        if not result.tables:
            self.detail.show(folder_view(result))

    def on_table_moved(self) -> None:
        if self.table.index is not None:
            self.detail.show(entry_view(self.entries[self.table.index]))

    def action_open(self) -> None:
        if self.table.index is not None:
            entry = self.entries[self.table.index]
            self.shell.open_table(str(entry.path), "import" if entry.rows is None else "columns")
