"""The Open screen."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from textual.app import ComposeResult

from tabscout.core.errors import StoreError, TabscoutError
from tabscout.core.progress import Progress
from tabscout.reading.sources import is_folder_of_tables, table_size, tables_in
from tabscout_tui.examples.catalogue import EXAMPLES
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.numbers import size
from tabscout_tui.widgets.table_pane import TablePane

MAX_RECENT = 6


@dataclass(frozen=True)
class ListedPath:
    label: str
    group: str
    note: str
    path: Path


class OpenScreen(ResultScreen[list[ListedPath]]):
    """Open: pick a recent table, an example, or a file of this folder."""

    NEEDS_TABLE = False
    LIBRARIES = "none"
    BINDINGS = [
        bind("enter", "open", "Open this table, or go into this folder", "open"),
        bind(
            "p", "path", "Type the path of a file or folder, or a pattern such as logs/*.csv", "type a path"
        ),
        bind("backspace,minus", "up", "Go up one folder", "up"),
        bind("f", "survey", "Profile every table of this folder", "survey folder"),
        bind("escape", "home", "Back to the recent tables and examples"),
    ]

    def __init__(self) -> None:
        super().__init__(TablePane(widest=34))
        self.folder = Path.cwd()
        self.browsing = False  # Once the user moves between folders, only the folder is listed.

    def body(self) -> ComposeResult:
        yield self.table

    def inputs(self) -> tuple[object, ...]:
        return self.folder, self.browsing, self.session.opened

    def compute(self, progress: Progress) -> list[ListedPath]:
        if self.browsing:
            return _contents(self.folder)
        examples = [ListedPath(e.name, "example", e.description, e.path) for e in EXAMPLES]
        return [*_recent(), *examples, *_contents(self.folder)]

    def show(self, result: list[ListedPath]) -> None:
        rows = [(listed.label, Line(listed.group, "dim"), Line(listed.note, "dim")) for listed in result]
        self.table.show_rows(("table", "from", _short(self.folder)), rows)

    async def action_open(self) -> None:
        if self.table.index is not None:
            await self._open(self.shown[self.table.index].path)

    async def action_path(self) -> None:
        start = f"{_short(self.folder).rstrip('/')}/" if self.browsing else ""
        await self._open(await self.ask_path("Open (tab completes)", start))

    async def action_up(self) -> None:
        await self._open(self.folder.parent)

    def action_survey(self) -> None:
        self.session.folder = self.folder
        self.shell.go("folder")

    def action_home(self) -> None:
        self.folder, self.browsing = Path.cwd(), False
        self.changed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.browsing or action != "home"

    async def _open(self, path: Path) -> None:
        if is_folder_of_tables(path):
            self.folder, self.browsing = path.resolve(), True
            self.changed()
        else:
            await self.shell.open_table(str(path))


def _recent() -> list[ListedPath]:
    from tabscout.workflows.data.recent import recent_files

    try:
        files = recent_files(MAX_RECENT)
    except StoreError:  # The Import screen says what is wrong with saved work; examples must still open.
        return []
    examples = {example.path.resolve() for example in EXAMPLES}
    paths = [Path(file.path) for file in files]
    return [
        ListedPath(path.name, "recent", _short(path.parent), path) for path in paths if path not in examples
    ]


def _contents(folder: Path) -> list[ListedPath]:
    try:
        tables = tables_in(folder)
        paths = sorted(
            (path for path in folder.iterdir() if path.name[0] != "."), key=lambda p: p.name.casefold()
        )
    except OSError as error:
        raise TabscoutError(f"Cannot list {folder}: {error.strerror}. Press p to type a path.") from error
    folders = [path for path in paths if is_folder_of_tables(path)]
    return [
        *(ListedPath(path.name, "here", _size_and_date(path), path) for path in tables),
        *(ListedPath(f"{path.name}/", "folder", "", path) for path in folders),
        ListedPath("../", "folder", "", folder.parent),
    ]


def _size_and_date(path: Path) -> str:
    return f"{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d}  {size(table_size(path)).text:>7}"


def _short(path: Path) -> str:
    return str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path)
