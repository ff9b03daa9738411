"""Every finding of the open table."""

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.profiling.findings.finding import Finding
from tabscout_tui.keys import bind
from tabscout_tui.screens.column_choices import ColumnChoicesScreen
from tabscout_tui.screens.rows import RowsScreen
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.findings import finding_view, findings_grid
from tabscout_tui.widgets.table_pane import TablePane


class FindingsScreen(ColumnChoicesScreen[tuple[Finding, ...]]):
    """What is wrong with the table, the most severe first."""

    BINDINGS = [
        bind("f", "fix", "Apply the fix of this finding, or of the selected ones", "fix"),
        bind("enter,v", "rows", "Show the finding's rows", "rows"),
        bind("escape", "app.back", "Back to the columns", "back"),
    ]

    def __init__(self) -> None:
        super().__init__(TablePane(selectable=True))

    def compute(self, progress: Progress) -> tuple[Finding, ...]:
        return tuple(tabscout.profile(self.session.dataset, progress=progress).findings)

    def show(self, result: tuple[Finding, ...]) -> None:
        self.table.show(findings_grid(result))
        if not result:
            self.detail.show([Line("Nothing is wrong with this table.", "good")])

    def show_detail(self, result: tuple[Finding, ...], index: int) -> None:
        self.detail.show(finding_view(result[index]))

    def action_fix(self) -> None:
        findings = [self.shown[at] for at in self.table.chosen]
        # Bringing a leak back is no repair, so it is not swept along with others.
        self.fix([finding for finding in findings if len(findings) == 1 or not finding.left_out])

    def action_rows(self) -> None:
        if self.table.index is None:
            raise TabscoutError("There is no finding to show.")
        finding = self.shown[self.table.index]
        self.app.push_screen(
            RowsScreen([finding.rows] if finding.rows else [], next(iter(finding.columns), None))
        )
