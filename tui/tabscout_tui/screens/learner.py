"""The Learner screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult

import tabscout
from tabscout.core.progress import Progress
from tabscout.store.entry import Origin
from tabscout_tui.flows.teaching import choose_learner, learner_options
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.learner import (
    confusion_view,
    curves_view,
    heading,
    notes_view,
    standings_grid,
    tree_view,
)
from tabscout_tui.widgets.table_pane import TablePane
from tabscout_tui.widgets.view_pane import Caption

if TYPE_CHECKING:
    from tabscout.workflows.advice.learner import Evaluation

ORIGINS: dict[Origin | None, str] = {
    None: "the whole base",
    "bundled": "bundled entries only",
    "user": "your entries only",
}


class LearnerScreen(ResultScreen["Evaluation"]):
    """Learner: the meta-learners side by side, each judged on families of datasets that it has not seen.

    They are trained again whenever the base changes. * marks the one that gives your advice.
    """

    NEEDS_TABLE = False
    CACHED = True
    NOT_READY = "The meta-learners are not judged yet."
    BINDINGS = [
        bind("enter,i", "confusion", "Show this learner's confusion matrix", "confusion"),
        bind("C", "curves", "Chart regret against the size of the base", "curves"),
        bind("t", "tree", "Read the thesis's decision tree", "tree"),
        bind("L", "learner", "Choose the meta-learner that gives advice", "use"),
        bind("a", "others", "Choose which meta-learners are judged", "learners"),
        bind("m", "app.options('metric')", "Change the metric", "metric"),
        bind("f", "origin", "Judge on the whole base, the bundled entries or your own"),
    ]

    def __init__(self) -> None:
        super().__init__(TablePane(classes="short"), detail_class="")
        self.caption = Caption()
        self.learners: list[str] = []
        self.origin: Origin | None = None

    def body(self) -> ComposeResult:
        yield from (self.caption, *super().body())

    def inputs(self) -> tuple[object, ...]:
        session = self.session
        return (
            "evaluation",
            session.metric,
            session.base_edits,
            session.model_edits,
            self.learners,
            self.origin,
        )

    def compute(self, progress: Progress) -> Evaluation:
        result: Evaluation = tabscout.evaluate(
            self.learners, metric=self.session.metric, origin=self.origin, progress=progress
        )
        return result

    def clear(self) -> None:
        super().clear()
        self.caption.show([Line(f"Judging the meta-learners on {ORIGINS[self.origin]}.", "dim")])

    def show(self, result: Evaluation) -> None:
        def mark(index: int) -> str:
            used = self.session.advising.get("learner", "forest")
            return "*" if result.standings[index].learner == used else ""

        grid = standings_grid(result)
        self.caption.show([heading(result)])
        self.table.show_rows(grid.header, grid.rows, mark=mark)

    def show_detail(self, result: Evaluation, index: int) -> None:
        standing = result.standings[index]
        about = Line(f"{standing.learner}: {standing.description}", "heading")
        rest = [Line(), *curves_view(result), Line(), *confusion_view(result, standing)]
        self.detail.show([about, *notes_view(result), *rest], keep_place=True)

    def on_screen_resume(self) -> None:
        self.table.redraw()  # The learner in use may have changed.

    def action_confusion(self) -> None:
        self.read(confusion_view(self.shown, self.shown.standings[self.table.index or 0]))

    def action_curves(self) -> None:
        none = Line("No dataset here has measured scores, so none has a regret.")
        self.read(curves_view(self.shown) or [none])

    async def action_tree(self) -> None:
        metric, origin = self.session.metric, self.origin
        tree = await self.run_job(lambda _: tabscout.meta_tree(metric=metric, origin=origin), "tree")
        self.read(tree_view(tree))

    async def action_learner(self) -> None:
        await choose_learner(self)
        self.table.redraw()

    async def action_others(self) -> None:
        now = [standing.learner for standing in self.result.standings] if self.result else self.learners
        self.learners = await self.pick_many("Judge", await learner_options(self), now)
        self.changed()

    async def action_origin(self) -> None:
        self.origin = await self.pick("Judge on", ORIGINS, self.origin)
        self.changed()
