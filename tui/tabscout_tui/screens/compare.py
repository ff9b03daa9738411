"""The Compare screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult

from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.screens.options import edit_option
from tabscout_tui.screens.teaching import choose_best, teach_base
from tabscout_tui.views.about import about_view
from tabscout_tui.views.comparison import leaderboard, verdict
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.compare import Comparison


class CompareScreen(Page):
    """Compare: every model is cross-validated on the same folds.

    ctrl+c stops and keeps the scores so far. What you save to the base shapes later advice.
    """

    BINDINGS = [
        bind("t", "teach", "Teach the base: save this table with its measured scores", "teach"),
        bind("b", "best", "Choose the best model by hand, and save that", "best by hand"),
        bind("m", "metric", "Change the metric", "metric"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.table, self.notes = Table(), Viewer(classes="notes")
        self.comparison: Comparison | None = None

    def body(self) -> ComposeResult:
        yield from (self.table, Rule(), self.notes)

    def inputs(self) -> object:
        return (self.session.table, dict(self.session.scoring), self.session.model_edits)

    def load(self) -> None:
        dataset, scoring = self.session.dataset, dict(self.session.scoring)
        self.comparison = None
        self.table.reset()
        self.notes.show(())

        def work(progress: Progress) -> Comparison:
            from tabscout.workflows.compare import compare

            return compare(dataset, progress=progress, **scoring)

        self.start(work, self._show, partial=self._show)

    def _show(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.table.show(leaderboard(comparison))
        self.notes.show([verdict(comparison), *about_view(comparison.about)[1:]], keep_place=True)

    def action_teach(self) -> None:
        if self.comparison is None or self.busy("main"):
            raise TabscoutError("Let the measuring end first, or press ctrl+c to keep the scores so far.")
        teach_base(self, self.comparison)

    def action_best(self) -> None:
        index = self.table.index
        measured = self.comparison if self.comparison and self.comparison.measurements else None
        choose_best(self, measured, None if index is None else str(self.table.rows[index][0]))

    def action_metric(self) -> None:
        edit_option(self, "metric")
