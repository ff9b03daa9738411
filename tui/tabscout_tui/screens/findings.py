"""Every finding of the open table."""

from textual.app import ComposeResult

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.profiling.findings.finding import Finding
from tabscout_tui.keys import bind
from tabscout_tui.screens.choosing import Changes, ChoosingPage
from tabscout_tui.screens.rows import RowsScreen
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.findings import finding_view, findings_grid
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer


class FindingsScreen(ChoosingPage):
    """What is wrong with the table, the gravest first."""

    BINDINGS = [
        bind("f", "fix", "Apply the fix of this finding, or of the selected ones", "fix"),
        bind("enter,v", "rows", "Show the finding's rows", "rows"),
        bind("escape", "app.back", "Back to the columns", "back"),
    ]

    def __init__(self, undo: Changes | None = None) -> None:
        super().__init__(undo)
        self.table, self.detail = Table(selectable=True), Viewer(classes="detail")
        self.findings: tuple[Finding, ...] = ()

    def body(self) -> ComposeResult:
        yield from (self.table, Rule(), self.detail)

    def load(self) -> None:
        dataset = self.session.dataset

        def work(progress: Progress) -> tuple[Finding, ...]:
            from tabscout.workflows.exploring.profile import profile

            return profile(dataset, progress).findings

        self.start(work, self._show)

    def _show(self, findings: tuple[Finding, ...]) -> None:
        self.findings = findings
        self.table.show(findings_grid(findings))

    def on_table_moved(self) -> None:
        index = self.table.index
        nothing = [] if self.busy() else [Line("Nothing is wrong with this table.", "good")]
        self.detail.show(nothing if index is None else finding_view(self.findings[index]))

    def action_fix(self) -> None:
        findings = [self.findings[at] for at in self.table.chosen]
        # Bringing a leak back is no repair, so it is not swept along with others.
        self.fix([finding for finding in findings if len(findings) == 1 or not finding.left_out])

    def action_rows(self) -> None:
        if self.table.index is None:
            raise TabscoutError("There is no finding to show.")
        finding = self.findings[self.table.index]
        self.app.push_screen(
            RowsScreen([finding.rows] if finding.rows else [], next(iter(finding.columns), None))
        )
