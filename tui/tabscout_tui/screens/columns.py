"""The Columns screen: what each column holds, what is wrong with it, and how it is to be used."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.profiling.findings.finding import Finding
from tabscout.reading.parsing import KINDS, Kind
from tabscout.workflows.data import editing
from tabscout_tui.keys import bind
from tabscout_tui.screens.associations import AssociationsScreen
from tabscout_tui.screens.choosing import ChoosingPage
from tabscout_tui.screens.findings import FindingsScreen
from tabscout_tui.screens.rows import RowsScreen
from tabscout_tui.screens.values import LevelsScreen, ValuesScreen
from tabscout_tui.views.about import about_view
from tabscout_tui.views.blocks import Grid
from tabscout_tui.views.findings import tally
from tabscout_tui.views.profile import ROLE_MARKS, columns_grid, detail_view, reading_view
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.exploring.detail import ColumnDetail
    from tabscout.workflows.exploring.profile import ColumnSummary, TableProfile


class ColumnsScreen(ChoosingPage):
    """One line a column: * marks the class, and - a column that is not used.

    `tells` is the share of the class that a column explains. !! marks an error, ! a warning and i info.
    Changes apply to the selected columns, or else to the cursor's, and are saved for this file.
    """

    BINDINGS = [
        bind("space,minus", "switch", "Use the column, or switch it off", "use"),
        bind("t", "kind", "Change the kind", "kind"),
        bind("c", "class", "Make this column the class", "class"),
        bind("exclamation_mark", "findings", "List all findings", "findings"),
        bind("v", "rows", "Page through the rows", "rows"),
        bind("f", "fix", "Apply the fix of the column's finding"),
        bind("F,I", "values", "All figures and values of the column; choose one to see its rows", "values"),
        bind("a", "associations", "Show the pairs of columns that go together"),
        bind("r", "rename", "Rename the column"),
        bind("O", "order", "Put the levels in order, as an ordinal"),
        bind("R", "restore", "Forget the choices about the column"),
        bind("i", "about", "Say how the file was read, and what is not used"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.table, self.detail = Table(selectable=True, widest=18), Viewer(classes="detail")
        self.result: TableProfile | None = None
        self._reading: object = None
        self._detailed: int | None = None

    def body(self) -> ComposeResult:
        yield from (self.table, Rule(), self.detail)

    def load(self) -> None:
        dataset, first = self.session.dataset, self._reading != self.session.reading
        if first:
            self._reading, self.result = self.session.reading, None
            self.undo.clear()
            self.table.reset()
            self.detail.show(())

        def work(progress: Progress) -> tuple[TableProfile, Grid]:
            from tabscout.workflows.exploring.profile import profile

            result = profile(dataset, progress)
            return result, columns_grid(result)

        self.start(work, lambda answer: self._show(*answer))

    def _show(self, result: TableProfile, grid: Grid) -> None:
        if self.result is None:
            notes = (*result.about.notes, *result.reading_notes)
            self.say(" ".join([f"Findings: {tally(result.findings)}.", *notes]))
        self.result, self._detailed, columns = result, None, result.columns
        self.table.show_rows(
            grid.header,
            grid.rows,
            mark=lambda index: ROLE_MARKS[columns[index].role],
            dim=lambda index: columns[index].role == "ignored",
        )

    def on_table_moved(self) -> None:
        if self.result is None or self.table.index in (None, self._detailed):
            return
        self._detailed, dataset, name = self.table.index, self.session.dataset, self._current.name
        findings = self._findings_of(name)

        def work(progress: Progress) -> ColumnDetail:
            from tabscout.workflows.exploring.detail import column_detail

            return column_detail(dataset, name, progress)

        brief = not self.has_class("-wide")
        self.start(
            work, lambda detail: self.detail.show(detail_view(detail, findings, brief)), group="detail"
        )

    @property
    def _shown(self) -> TableProfile:
        if self.result is None:
            raise TabscoutError("The columns are not read yet.")
        return self.result

    @property
    def _current(self) -> ColumnSummary:
        return self._shown.columns[self.table.index or 0]

    @property
    def _chosen(self) -> list[ColumnSummary]:
        """The columns to change. The class is always used, and always categorical."""
        columns = [column for at in self.table.chosen if (column := self._shown.columns[at]).role != "target"]
        if not columns:
            raise TabscoutError(f"{self._current.name} is the class. Press c on another column first.")
        return columns

    def _findings_of(self, name: str) -> list[Finding]:
        return [finding for finding in self._shown.findings if finding.columns[:1] == (name,)]

    def action_switch(self) -> None:
        choices, chosen = self.session.dataset.choices, self._chosen
        # The choices may be ahead of the table, if keys come faster than it is drawn.
        off, kept = set(choices.ignore), set(choices.keep)
        on = all(
            (name := choices.file_name(c.name)) in off or (c.role == "ignored" and name not in kept)
            for c in chosen
        )
        names = [column.name for column in chosen]
        if on and len(chosen) == 1 and (chosen[0].kind == "text" or not chosen[0].varies):
            cure = "Press t to give it another kind." if chosen[0].kind == "text" else "It tells nothing."
            raise TabscoutError(f"Models cannot use {names[0]} as it is. {cure}")
        words = f"switch {_named(names)} {'on' if on else 'off'}"
        self.change(words, lambda now: editing.switched(now, names, on))

    def action_kind(self) -> None:
        names = [column.name for column in self._chosen]

        def set_kind(kind: Kind) -> None:
            self.change(f"read {_named(names)} as {kind}", lambda now: editing.with_kind(now, names, kind))

        self.pick(f"Kind of {_named(names)}", KINDS, set_kind, self._current.kind)

    def action_class(self) -> None:
        name = self._current.name
        self.change(f"make {name} the class", lambda now: editing.with_class(now, name))

    def action_rename(self) -> None:
        name = self._current.name

        def rename(new: str) -> None:
            self.change(f"rename {name} to {new}", lambda now: editing.with_name(now, name, new.strip()))

        self.ask("New name", rename, name)

    def action_order(self) -> None:
        self.app.push_screen(LevelsScreen(self._chosen[0].name, self.undo))

    def action_restore(self) -> None:
        names = [self._shown.columns[at].name for at in self.table.chosen]
        self.change(f"forget the choices about {_named(names)}", lambda now: editing.restored(now, names))

    def action_fix(self) -> None:
        names = {self._shown.columns[at].name for at in self.table.chosen}
        first = {f.fix.column: f for f in reversed(self._shown.findings) if f.fix and f.fix.column in names}
        self.fix(list(first.values()))

    def action_findings(self) -> None:
        self.app.push_screen(FindingsScreen(self.undo))

    def action_rows(self) -> None:
        self.app.push_screen(RowsScreen(column=self._current.name))

    def action_values(self) -> None:
        self.app.push_screen(ValuesScreen(self._current.name))

    def action_associations(self) -> None:
        self.app.push_screen(AssociationsScreen())

    def action_about(self) -> None:
        self.read([*about_view(self._shown.about), *reading_view(self._shown)])


def _named(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names):,} columns"
