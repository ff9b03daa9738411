"""The open table's meta-features, and their switches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.views.features import feature_view, features_grid, highlights_grid
from tabscout_tui.widgets.table_pane import TablePane

if TYPE_CHECKING:
    from tabscout.workflows.advice.characterize import Characterization


class FeaturesScreen(ResultScreen["Characterization"]):
    """The figures that describe this table, and where each stands among the datasets of the knowledge base.

    It opens with the dozen that say most: the table's size and target, two quick trials, and whatever is most
    unusual. In the full list, a value marked ~ comes from a sample, if the table is large. A meta-feature
    that is switched off stays off for every table: it is not computed, taught or used for advice.
    """

    CSS = "FeaturesScreen .detail { height: 5; }"
    CACHED = True
    NOT_READY = "No meta-feature is computed yet. Wait, or press ctrl+r to start again."
    BINDINGS = [
        bind("a", "all", "Show all the meta-features, or the dozen again", "all/dozen"),
        bind("space,minus", "switch", "Switch this meta-feature, or the selected ones, on or off", "on/off"),
        bind("f", "switch_family", "Switch this meta-feature's whole family on or off", "family on/off"),
        bind("J", "next_family", "Go to the next family", "next family"),
    ]

    def __init__(self) -> None:
        super().__init__(TablePane(selectable=True))
        self.shows_all = False
        self.names: list[str] = []  # Of the table's rows.

    def inputs(self) -> tuple[object, ...]:
        return self.session.characterization_key

    def subject(self) -> object:
        return self.session.task  # After a switch, the values still hold.

    def compute(self, progress: Progress) -> Characterization:
        result: Characterization = tabscout.characterize(
            self.session.dataset, progress=progress, **self.session.fit_options
        )
        return result

    def show(self, result: Characterization) -> None:
        is_whole = self.shows_all or not result.highlights
        grid = features_grid(result) if is_whole else highlights_grid(result)
        self.names = [*result.details] if is_whole else [one.name for one in result.highlights]
        self.table.widest = 28 if is_whole else 58
        off = [not result.details[name].on for name in self.names]
        self.table.show_rows(
            grid.header, grid.rows, mark=lambda at: "-" if off[at] else "", dim=off.__getitem__
        )

    def show_detail(self, result: Characterization, index: int) -> None:
        self.detail.show(feature_view(result, self.names[index]))

    def action_all(self) -> None:
        result, name = self.shown, self._current()
        self.shows_all = not self.shows_all
        self.show(result)
        self.table.go_to(self.names.index(name) if name in self.names else 0)

    async def action_switch(self) -> None:
        names = [self.names[at] for at in self.table.chosen] or [self._current()]
        await self._switch(names, names[0] if len(names) == 1 else f"{len(names)} meta-features")

    async def action_switch_family(self) -> None:
        family = self.shown.details[self._current()].family
        await self._switch([family], f"the {family} family")

    def action_next_family(self) -> None:
        families = [detail.family for detail in self.shown.details.values()]
        order = [*dict.fromkeys(families)]
        following = order[(order.index(self.shown.details[self._current()].family) + 1) % len(order)]
        self.shows_all = True
        self.show(self.shown)
        self.table.go_to(families.index(following))

    def _current(self) -> str:
        """The meta-feature under the cursor."""
        if self.result is None:
            raise TabscoutError(self.NOT_READY)
        return self.names[self.table.index or 0]

    async def _switch(self, names: Sequence[str], what: str) -> None:
        """Switch meta-features or families on if any of them is off, else off."""
        named = {name: d for name, d in self.shown.details.items() if name in names or d.family in names}
        on = not all(detail.on for detail in named.values())
        self.table.selected.clear()
        # The job is the shell's, so that loading the screen again for an earlier switch does not drop it.
        await self.shell.jobs.start(
            self.shell, f"switch {names}", lambda _: tabscout.switch_features(names, on)
        )
        if now := self.result:
            switched = {name: replace(d, on=on) for name, d in now.details.items() if name in named}
            self.present(replace(now, details={**now.details, **switched}))
        self.base_changed(f"Switched {what} {'on' if on else 'off'}, for every table.")
