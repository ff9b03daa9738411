"""The tables of a folder, filled in as they are profiled."""

from pathlib import Path

from tabscout.core.progress import Progress
from tabscout.workflows.exploring.folder import FolderProfile, profile_folder
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.views.folder import entry_view, folder_grid, folder_view
from tabscout_tui.widgets.table_pane import TablePane


class FolderScreen(ResultScreen[FolderProfile]):
    """Every table in a folder. Its findings count errors (!!), warnings (!) and info (i)."""

    NEEDS_TABLE = False
    LIBRARIES = "tables"
    SHOWS_PARTIAL = True
    BINDINGS = [bind("enter", "open", "Open the table", "open")]

    def __init__(self) -> None:
        super().__init__(TablePane(widest=22))

    def inputs(self) -> tuple[object, ...]:
        # Opening a table stops the work here. It resumes from saved work, with that table's new choices.
        return self.session.folder, self.session.table

    def subject(self) -> object:
        return self.session.folder

    def compute(self, progress: Progress) -> FolderProfile:
        return profile_folder(self.session.folder or Path(), progress, **self.session.defaults)

    def show(self, result: FolderProfile) -> None:
        self.table.show(folder_grid(result))
        if not result.tables:
            self.detail.show(folder_view(result))

    def show_detail(self, result: FolderProfile, index: int) -> None:
        self.detail.show(entry_view(result.tables[index]))

    async def action_open(self) -> None:
        if self.table.index is not None:
            entry = self.shown.tables[self.table.index]
            await self.shell.open_table(str(entry.path), "import" if entry.rows is None else "columns")
