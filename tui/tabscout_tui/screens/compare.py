"""The Compare screen."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.screens.compare_details import DetailsScreen
from tabscout_tui.screens.compare_models import ask_export, ask_predict, ask_train
from tabscout_tui.screens.teaching import choose_best, teach_base
from tabscout_tui.views.about import about_view
from tabscout_tui.views.blocks import Line
from tabscout_tui.views.comparison import curves, leaderboard, verdict
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.comparing.results import Comparison


class CompareScreen(Page):
    """Compare: the models race on the same folds, and only those that can still win get more rows.

    The gap is a model's distance from the best, in points, on the rows that scored both. ctrl+c stops and
    keeps the scores so far. What you save to the base shapes later advice. `o` sets a budget, the models
    or a cluster.
    """

    BINDINGS = [
        bind("t", "teach", "Teach the base: save this table with its measured scores", "teach"),
        bind("b", "best", "Choose the best model by hand, and save that", "by hand"),
        bind("i", "details", "Show the model's confusions, precision, recall and importances", "details"),
        bind("C", "curves", "Switch between the leaderboard and the learning curves", "curves"),
        bind("w", "train", "Train a model and write it to a file", "train"),
        bind("p", "predict", "Apply a model or a rules file to a table", "predict"),
        bind("W", "export", "Write a trained model as a scikit-learn script"),
        bind("a", "all", "Switch between the race and measuring every model on every fold"),
        bind("ctrl+c", "stop", "Stop the running work"),
    ]
    DEFAULT_CSS = "CompareScreen Table { max-height: 60%; }"

    def __init__(self) -> None:
        super().__init__()
        self.table, self.rule, self.notes = Table(), Rule(), Viewer()
        self.comparison: Comparison | None = None
        self.everything = False
        self.trained: Path | None = None

    def body(self) -> ComposeResult:
        yield from (self.table, self.rule, self.notes)

    def inputs(self) -> object:
        return (self.session.table, self._options, self.session.model_edits, self.everything)

    @property
    def _options(self) -> dict[str, Any]:
        return self.session.scoring | self.session.extras_of("budget", "models", "timeout", "cluster")

    def load(self) -> None:
        dataset, options, everything = self.session.dataset, self._options, self.everything
        self.comparison = None
        self.table.reset()
        self.notes.show(())
        self.start(
            lambda progress: tabscout.compare(dataset, everything, progress=progress, **options),
            self._show,
            partial=self._show,
        )

    @property
    def model(self) -> str | None:
        """The one under the cursor."""
        index = self.table.index
        return None if index is None or self.comparison is None else self.comparison.results[index].model

    def _show(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.table.styles.height = len(comparison.results) + 1
        self.table.show(leaderboard(comparison))
        self._show_notes()

    def _show_notes(self) -> None:
        if (comparison := self.comparison) is None:
            return
        words, chart = (
            [*verdict(comparison), *about_view(comparison.about)[1:]],
            curves(comparison, self.model),
        )
        if self.table.display:
            self.notes.show([*words, *([Line(), *chart] if chart else [])], keep_place=True)
        else:
            none = Line("There are no curves: the models were trained at one size only.", "dim")
            self.notes.show([*(chart or [none]), *words], keep_place=True)

    def on_table_moved(self) -> None:
        self._show_notes()

    def action_curves(self) -> None:
        self.table.display = self.rule.display = not self.table.display
        (self.table if self.table.display else self.notes).focus()
        self.notes.position = 0
        self._show_notes()

    def action_stop(self) -> None:
        self.shell.action_stop()
        if self.comparison and self.comparison.state == "running":
            self._show(replace(self.comparison, state="stopped"))

    def action_all(self) -> None:
        self.everything = not self.everything
        self.catch_up()
        self.say("Every model is measured on every fold." if self.everything else "The models race.")

    def action_details(self) -> None:
        if self.comparison is None or self.model is None:
            raise TabscoutError("No model has been measured yet.")
        self.app.push_screen(DetailsScreen(self.comparison, self.model))

    def action_teach(self) -> None:
        if self.comparison is None or self.busy("main"):
            raise TabscoutError("Let the measuring end first, or press ctrl+c to keep the scores so far.")
        teach_base(self, self.comparison)

    def action_best(self) -> None:
        scored = self.comparison if self.comparison and self.comparison.best else None
        choose_best(self, scored, self.model)

    def action_train(self) -> None:
        def remember(path: Path) -> None:
            self.trained = path

        names = [result.model for result in self.comparison.results] if self.comparison else []
        ask_train(self, names, remember, self.trained)

    def action_predict(self) -> None:
        ask_predict(self, self.trained)

    def action_export(self) -> None:
        ask_export(self, self.trained)
