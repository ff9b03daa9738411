"""The Compare screen."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from textual.app import ComposeResult

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout_tui.flows.model_files import export_model, predict_table, train_model
from tabscout_tui.flows.suspects import answer, answer_key
from tabscout_tui.flows.teaching import choose_best, teach_base
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.app_screen import ReaderScreen
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.session import with_option
from tabscout_tui.views.about import about_view
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.caveats import without_warnings
from tabscout_tui.views.comparison import curves, leaderboard, verdict
from tabscout_tui.views.model_details import details_view
from tabscout_tui.widgets.lines import Separator

if TYPE_CHECKING:
    from tabscout.workflows.comparing.results import Comparison, ModelDetails


class CompareScreen(ResultScreen["Comparison"]):
    """Compare: the models race on the same folds, and only those that can still win get more rows.

    The gap is a model's score minus the best one's, on the rows that scored both. ctrl+c stops and
    keeps the scores so far. What you save to the base shapes later advice. `o` sets a budget, the models
    or a cluster.
    """

    CACHED = True
    SHOWS_PARTIAL = True
    NOT_READY = "No model has been measured yet."
    BINDINGS = [
        bind("t", "teach", "Teach the base: save this table with its measured scores", "teach"),
        bind("b", "best", "Choose the best model by hand, and save that", "by hand"),
        bind("i", "details", "Show the model's confusions or residuals, and its importances", "details"),
        bind("C", "curves", "Switch between the leaderboard and the learning curves", "curves"),
        bind("w", "train", "Train a model and write it to a file", "train"),
        bind("p", "predict", "Apply a model or a rules file to a table", "predict"),
        bind("W", "export", "Write a trained model as a scikit-learn script"),
        bind("K", "answer", "Say whether a column that carries the score is known at prediction time"),
        bind("a", "all", "Switch between the race and measuring every model on every fold"),
    ]
    DEFAULT_CSS = "CompareScreen TablePane { max-height: 60%; }"

    def __init__(self) -> None:
        super().__init__(detail_class="")

    def inputs(self) -> tuple[object, ...]:
        return self.session.comparison_key

    def compute(self, progress: Progress) -> Comparison:
        result: Comparison = tabscout.compare(
            self.session.dataset, progress=progress, **self.session.compare_options
        )
        return result

    def show(self, result: Comparison) -> None:
        self.table.styles.height = len(result.results) + 1
        self.table.show(leaderboard(result))
        self.show_detail(result, self.table.index or 0)

    def show_detail(self, result: Comparison, index: int) -> None:
        words = [*verdict(result, answer_key), *about_view(without_warnings(result))[1:]]
        chart = curves(result, self._model)
        if self.table.display:
            self.detail.show([*words, *([Line(), *chart] if chart else [])], keep_place=True)
        else:
            none = Line("There are no curves: the models were trained at one size only.", "dim")
            self.detail.show([*(chart or [none]), *words], keep_place=True)

    def interrupted(self) -> None:
        super().interrupted()
        if self.result:
            self.keep(replace(self.result, state="stopped"))

    @property
    def _model(self) -> str | None:
        """The one under the cursor."""
        return None if self.table.index is None else self.shown.results[self.table.index].model

    def action_curves(self) -> None:
        self.table.display = self.query_one(Separator).display = not self.table.display
        (self.table if self.table.display else self.detail).focus()
        self.detail.position = 0
        self.on_table_pane_moved()

    def action_all(self) -> None:
        everything = not self.session.extras.get("all")
        self.session.extras = with_option(self.session.extras, "all", everything or None)
        self.changed()
        self.say("Every model is measured on every fold." if everything else "The models race.")

    def action_details(self) -> None:
        if self._model is None:
            raise TabscoutError(self.NOT_READY)
        self.app.push_screen(ModelDetailsScreen(self.shown, self._model))

    async def action_teach(self) -> None:
        if self.result is None or self.busy("main"):
            raise TabscoutError("Let the measuring end first, or press ctrl+c to keep the scores so far.")
        await teach_base(self, self.result)

    async def action_best(self) -> None:
        scored = self.result if self.result and self.result.best else None
        await choose_best(self, scored, self._model)

    async def action_answer(self) -> None:
        await answer(self, self.shown.suspects)

    async def action_train(self) -> None:
        await train_model(self, [row.model for row in self.result.results] if self.result else [])

    async def action_predict(self) -> None:
        await predict_table(self)

    async def action_export(self) -> None:
        await export_model(self)


class ModelDetailsScreen(ResultScreen["ModelDetails"]):
    """Where a model errs, by class or by predicted value, and how much its score needs each column."""

    SHOWS_PARTIAL = True
    BINDINGS = ReaderScreen.BINDINGS

    def __init__(self, comparison: Comparison, model: str) -> None:
        super().__init__(detail_class="")
        self.comparison, self.model = comparison, model

    def body(self) -> ComposeResult:
        yield self.detail

    def compute(self, progress: Progress) -> ModelDetails:
        result: ModelDetails = tabscout.model_details(
            self.comparison, self.model, progress=progress, runtime=self.session.runtime
        )
        return result

    def show(self, result: ModelDetails) -> None:
        self.detail.show(details_view(result), keep_place=True)
