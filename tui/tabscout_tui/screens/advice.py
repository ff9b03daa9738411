"""The Advice screen."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.screens.options import ask_file, with_value
from tabscout_tui.screens.teaching import choose_best, with_models
from tabscout_tui.views.about import about_view
from tabscout_tui.views.advice import advice_view, ranking_grid, reasons_view, similar_grid, verdict_view
from tabscout_tui.views.blocks import Line
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Caption, Viewer

if TYPE_CHECKING:
    from tabscout.workflows.advice.recommend import Advice

TIME_WEIGHTS = {
    0.0: ("0", "the best score, whatever it costs"),
    0.1: ("0.1", "speed settles near ties"),
    1.0: ("1", "a point for ten times the speed"),
    3.0: ("3", "speed matters much"),
    10.0: ("10", "speed above all"),
}
WISHES: dict[str, Callable[[Any], str]] = {
    "learner": "by the meta-learner {}".format,
    "time_weight": "a time weight of {:g}".format,
    "readable": "readable models only".format,
    "exclude": lambda models: f"without {', '.join(models)}",
    "steer": "steered by {}".format,
}


class AdviceScreen(Page):
    """Advice: the models ranked for this table, from what won on the datasets of the base.

    Scores are forecasts, made from a sample; Compare measures them. `within 1 of best` is the chance that a
    model comes within a point of the best one. The training time is for the whole file, on this machine.
    """

    BINDINGS = [
        bind("enter", "next", "Go on to measure the models", "measure"),
        bind("m", "options('metric')", "Change the metric", "metric"),
        bind("T", "weight", "Trade score for training time", "time"),
        bind("r", "readable", "Rank only readable models, or all again", "readable"),
        bind("x", "exclude", "Leave models out of the ranking", "exclude"),
        bind("D", "similar", "Show the most similar known datasets", "similar"),
        bind("L", "learner", "Choose the meta-learner"),
        bind("R", "steer", "Steer the advice with a file of rules"),
        bind("b", "best", "Choose the best model by hand, and save that to the base"),
        bind("i", "whole", "Read the whole advice as text"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.verdict, self.table, self.why = Caption(), Table(classes="short"), Viewer(classes="detail")
        self.advice: Advice | None = None

    def body(self) -> ComposeResult:
        yield from (self.verdict, self.table, Rule(), self.why)

    def inputs(self) -> object:
        return (super().inputs(), self.session.model_edits, dict(self.session.advising))

    def load(self) -> None:
        dataset, options = self.session.dataset, {**self.session.scoring, **self.session.advising}
        self.advice = None
        self.table.reset()
        self.why.show(())
        self.verdict.show(self._wishes())
        self.start(lambda progress: tabscout.recommend(dataset, progress=progress, **options), self._show)

    def _show(self, advice: Advice) -> None:
        self.advice = advice
        self.verdict.show([*verdict_view(advice), *self._wishes()])
        self.table.show(ranking_grid(advice))
        if not self.message.text and (
            left_out := [out.column for out in advice.about.left_out if out.automatic]
        ):
            more = f" and {len(left_out) - 3:,} more" if len(left_out) > 3 else ""
            self.say(f"Left out: {', '.join(left_out[:3])}{more}. Columns says why.", "warning")

    def _wishes(self) -> list[Line]:
        wishes = [WISHES[name](value) for name, value in self.session.advising.items()]
        return [Line(f"As you asked: {'; '.join(wishes)}.", "dim")] if wishes else []

    def on_table_moved(self) -> None:
        if (advice := self.advice) and self.table.index is not None:
            reasons = reasons_view(advice.ranking[self.table.index])
            self.why.show([*reasons, Line(), similar_grid(advice), Line(), *about_view(advice.about)])

    @property
    def _shown(self) -> Advice:
        if self.advice is None:
            raise TabscoutError("There is no advice yet.")
        return self.advice

    def action_weight(self) -> None:
        now = self.session.advising.get("time_weight", 0.0)
        self.pick(
            "Points of score for training ten times as fast", TIME_WEIGHTS, self._wish("time_weight"), now
        )

    def action_readable(self) -> None:
        wish(self, "readable", not self.session.advising.get("readable"))

    def action_exclude(self) -> None:
        now = self.session.advising.get("exclude", ())
        with_models(self, lambda models: self.pick_many("Leave out", models, self._wish("exclude"), now))

    def action_steer(self) -> None:
        ask_file(self, "rules", self.session.advising.get("steer"), self._wish("steer"))

    def action_learner(self) -> None:
        choose_learner(self)

    def action_similar(self) -> None:
        self.read(
            [
                Line("The nearest datasets of the base, and what won on them", "heading"),
                similar_grid(self._shown),
            ]
        )

    def action_best(self) -> None:
        index = self.table.index
        choose_best(self, current=None if index is None else self._shown.ranking[index].model)

    def action_whole(self) -> None:
        self.read(advice_view(self._shown))

    def _wish(self, name: str) -> Callable[[Any], None]:
        return lambda value: wish(self, name, value)


def wish(page: Page, name: str, value: Any) -> None:
    """Set an option of the advice. An empty value takes it back."""
    page.session.advising = with_value(page.session.advising, name, value or None)
    page.changed()


def choose_learner(page: Page) -> None:
    def offer(learners: dict[str, tuple[str, str]]) -> None:
        default = next(iter(learners))

        def take(name: str) -> None:
            wish(page, "learner", None if name == default else name)
            page.say(f"Advice now comes from {name}.")

        page.pick("Meta-learner", learners, take, page.session.advising.get("learner", default))

    with_learners(page, offer)


def with_learners(page: Page, then: Callable[[dict[str, tuple[str, str]]], None]) -> None:
    """Fetch the meta-learners as the options of a list, the default first."""

    def work(progress: Progress) -> dict[str, tuple[str, str]]:
        from tabscout.workflows.advice.learner import learner_choices

        return {name: (name, description) for name, description in learner_choices().items()}

    page.start(work, then, group="learners", wait=False)
