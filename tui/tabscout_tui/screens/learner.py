"""The Learner screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout_tui.keys import bind
from tabscout_tui.screens.advice import choose_learner, with_learners
from tabscout_tui.screens.base import Page
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.learner import (
    confusion_view,
    curves_view,
    heading,
    notes_view,
    standings_grid,
    tree_view,
)
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Caption, Viewer

if TYPE_CHECKING:
    from tabscout.advising.self_evaluation import Standing
    from tabscout.workflows.advice.learner import Evaluation

ORIGINS = {None: "the whole base", "bundled": "bundled entries only", "user": "your entries only"}


class LearnerScreen(Page):
    """Learner: the meta-learners side by side, each judged on families of datasets that it has not seen.

    They are trained again whenever the base changes. * marks the one that gives your advice.
    """

    NEEDS_TABLE = False
    BINDINGS = [
        bind("enter,i", "confusion", "Show this learner's confusion matrix", "confusion"),
        bind("C", "curves", "Chart regret against the size of the base", "curves"),
        bind("t", "tree", "Read the thesis's decision tree", "tree"),
        bind("L", "learner", "Choose the meta-learner that gives advice", "use"),
        bind("a", "others", "Choose which meta-learners are judged", "learners"),
        bind("m", "options('metric')", "Change the metric", "metric"),
        bind("f", "origin", "Judge on the whole base, the bundled entries or your own"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.caption, self.table, self.notes = Caption(), Table(classes="short"), Viewer()
        self.evaluation: Evaluation | None = None
        self.learners: list[str] = []
        self.origin: str | None = None

    def body(self) -> ComposeResult:
        yield from (self.caption, self.table, Rule(), self.notes)

    def inputs(self) -> object:
        session = self.session
        return (session.metric, session.base_edits, session.model_edits, self.learners, self.origin)

    def load(self) -> None:
        learners, metric, origin = self.learners, self.session.metric, self.origin
        self.evaluation = None
        self.table.reset()
        self.notes.show(())
        self.caption.show([Line(f"Judging the meta-learners on {ORIGINS[origin]}.", "dim")])
        self.start(
            lambda progress: tabscout.evaluate(learners, metric=metric, origin=origin, progress=progress),
            self._show,
        )

    def _show(self, evaluation: Evaluation) -> None:
        def mark(index: int) -> str:
            used = self.session.advising.get("learner", "forest")
            return "*" if evaluation.standings[index].learner == used else ""

        self.evaluation, grid = evaluation, standings_grid(evaluation)
        self.caption.show([heading(evaluation)])
        self.table.show_rows(grid.header, grid.rows, mark=mark)

    def on_table_moved(self) -> None:
        if (evaluation := self.evaluation) and self.table.index is not None:
            standing = self._standing
            about = Line(f"{standing.learner}: {standing.description}", "heading")
            rest = [Line(), *curves_view(evaluation), Line(), *confusion_view(evaluation, standing)]
            self.notes.show([about, *notes_view(evaluation), *rest], keep_place=True)

    def on_screen_resume(self) -> None:
        self.table.redraw()

    @property
    def _shown(self) -> Evaluation:
        if self.evaluation is None:
            raise TabscoutError("The meta-learners are not judged yet.")
        return self.evaluation

    @property
    def _standing(self) -> Standing:
        return self._shown.standings[self.table.index or 0]

    def action_confusion(self) -> None:
        self.read(confusion_view(self._shown, self._standing))

    def action_curves(self) -> None:
        self.read(
            curves_view(self._shown) or [Line("No dataset here has measured scores, so none has a regret.")]
        )

    def action_tree(self) -> None:
        metric, origin = self.session.metric, self.origin
        self.start(
            lambda progress: tree_view(tabscout.meta_tree(metric=metric, origin=origin)),
            self.read,
            group="tree",
        )

    def action_learner(self) -> None:
        choose_learner(self)

    def action_others(self) -> None:
        def take(learners: list[str]) -> None:
            self.learners = learners
            self.changed()

        now = (
            [standing.learner for standing in self.evaluation.standings] if self.evaluation else self.learners
        )
        with_learners(self, lambda learners: self.pick_many("Judge", learners, take, now))

    def action_origin(self) -> None:
        def take(origin: str | None) -> None:
            self.origin = origin
            self.changed()

        self.pick("Judge on", ORIGINS, take, self.origin)
