"""The open table's meta-features, and their switches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from textual.app import ComposeResult

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.views.features import feature_view, features_grid
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.advice.characterize import Characterization


class FeaturesScreen(Page):
    """The figures that describe this table, and where each stands among the datasets of the knowledge base.

    A value marked ~ comes from a sample, if the table is large. A meta-feature that is switched off stays
    off for every table: it is not computed, taught or used for advice.
    """

    CSS = "FeaturesScreen .detail { height: 5; }"
    BINDINGS = [
        bind("space,minus", "switch", "Switch this meta-feature, or the selected ones, on or off", "on/off"),
        bind("f", "switch_family", "Switch this meta-feature's whole family on or off", "family on/off"),
        bind("J", "next_family", "Go to the next family", "next family"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.table, self.detail = Table(selectable=True, widest=28), Viewer(classes="detail")
        self.result: Characterization | None = None
        self._result_of: object = None

    def body(self) -> ComposeResult:
        yield from (self.table, Rule(), self.detail)

    def inputs(self) -> object:
        return super().inputs(), self.session.model_edits

    def load(self) -> None:
        dataset, scoring = self.session.dataset, dict(self.session.scoring)
        if self._result_of != (self.session.table, scoring):  # After a switch, the values still hold.
            self._result_of, self.result = (self.session.table, scoring), None
            self.table.reset()

        def work(progress: Progress) -> Characterization:
            from tabscout.workflows.advice.characterize import characterize

            return characterize(dataset, progress=progress, **scoring)

        self.start(work, self._show)

    def _show(self, result: Characterization) -> None:
        self.result, grid = result, features_grid(result)
        off = [not detail.on for detail in result.details.values()]
        self.table.show_rows(grid.header, grid.rows, mark=lambda at: "-" * off[at], dim=off.__getitem__)

    def on_table_moved(self) -> None:
        result, index = self.result, self.table.index
        self.detail.show(
            [] if result is None or index is None else feature_view(result, [*result.details][index])
        )

    def action_switch(self) -> None:
        every = [*self._shown().details]
        names = [every[at] for at in self.table.chosen]
        self._switch(names, names[0] if len(names) == 1 else f"{len(names)} meta-features")

    def action_switch_family(self) -> None:
        family = self._families()[self.table.index or 0]
        self._switch([family], f"the {family} family")

    def action_next_family(self) -> None:
        families = self._families()
        order = [*dict.fromkeys(families)]
        following = order[(order.index(families[self.table.index or 0]) + 1) % len(order)]
        self.table.go_to(families.index(following))

    def _families(self) -> list[str]:
        return [detail.family for detail in self._shown().details.values()]

    def _shown(self) -> Characterization:
        if self.result is None:
            raise TabscoutError("No meta-feature is computed yet. Wait, or press ctrl+r to start again.")
        return self.result

    def _switch(self, names: Sequence[str], what: str) -> None:
        """Meta-features or families go on if any of them is off, else off."""
        result = self._shown()
        named = {name: d for name, d in result.details.items() if name in names or d.family in names}
        on = not all(detail.on for detail in named.values())
        self.table.selected.clear()

        def done(_: None) -> None:
            if now := self.result:
                switched = {name: replace(d, on=on) for name, d in now.details.items() if name in named}
                self._show(replace(now, details={**now.details, **switched}))
            self.session.base_edits += 1
            self.changed()
            self.say(f"Switched {what} {'on' if on else 'off'}, for every table.")

        # The job is the app's, so that loading the screen again for an earlier switch does not drop it.
        self.shell.start(f"switch {names}", lambda _: tabscout.switch_features(names, on), done)
