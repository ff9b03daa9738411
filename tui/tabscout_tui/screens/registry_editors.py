"""The screens on which models and meta-features are switched and added."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout_tui.input_parsers import literal
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.views.blocks import Line, Tone
from tabscout_tui.views.knowledge_base import offered_grid
from tabscout_tui.widgets.table_pane import TablePane

if TYPE_CHECKING:
    from tabscout.workflows.base.additions import RegistryItem


class RegistryEditor(ResultScreen[Sequence["RegistryItem"]]):
    """The base class: a list whose items are switched, added and removed."""

    NEEDS_TABLE = False
    DEFINITION: str  # The question for what a new item is made of.
    BINDINGS = [
        bind("space,minus,enter", "switch", "Switch the selected ones, or this one, on or off", "on/off"),
        bind("a", "add", "Add one", "add"),
        bind("d,delete", "remove", "Remove one that you added", "remove"),
        bind("escape", "app.back", "Go back", "back"),
    ]

    def __init__(self) -> None:
        super().__init__(TablePane(selectable=True, widest=26), "notes")

    def switch(self, names: list[str], on: bool) -> None:
        raise NotImplementedError

    def add(self, name: str, definition: str) -> None:
        raise NotImplementedError

    def inputs(self) -> tuple[object, ...]:
        return self.session.metric, self.session.base_edits

    def subject(self) -> object:
        return None

    def show(self, result: Sequence[RegistryItem]) -> None:
        grid = offered_grid(result)
        self.table.show_rows(grid.header, grid.rows, dim=lambda index: not result[index].on)

    def show_detail(self, result: Sequence[RegistryItem], index: int) -> None:
        self.detail.show([Line(result[index].description)])

    async def action_switch(self) -> None:
        if chosen := [self.shown[index] for index in self.table.chosen]:
            names, on = [item.name for item in chosen], not all(item.on for item in chosen)
            what = names[0] if len(names) == 1 else f"{len(names):,}"
            await self.run_job(lambda _: self.switch(names, on), "edit")
            self.base_changed(f"Switched {what} {'on' if on else 'off'}.")

    async def action_add(self) -> None:
        name = await self.ask("Name", str.strip)
        definition = await self.ask(self.DEFINITION, str)
        await self.run_job(lambda _: self.add(name, definition), "edit")
        self.base_changed(f"Added {name}.")

    async def action_remove(self) -> None:
        item = self.shown[self.table.index or 0]
        if item.family != "added":
            raise TabscoutError(f"You did not add {item.name}, so it stays. Space switches it off.")
        await self.confirm(f"Remove {item.name}?")
        await self.run_job(lambda _: tabscout.remove_addition(item.name), "edit")
        self.base_changed(f"Removed {item.name}.")


class ModelsScreen(RegistryEditor):
    """The models that are measured and advised. `datasets` counts the base's entries with a score for each.

    Add any scikit-learn estimator by its import path and settings, such as
    `sklearn.ensemble.AdaBoostClassifier n_estimators=100`.
    """

    DEFINITION = "Import path, then KEY=VALUE..."

    def compute(self, progress: Progress) -> Sequence[RegistryItem]:
        return tuple(tabscout.list_models(metric=self.session.metric).models)

    def switch(self, names: list[str], on: bool) -> None:
        tabscout.switch_models(names, on)

    def add(self, name: str, definition: str) -> None:
        estimator, *settings = definition.split() or [""]
        if malformed := [text for text in settings if "=" not in text]:
            raise TabscoutError(f"Write a setting as KEY=VALUE with no spaces, not {malformed[0]!r}.")
        pairs = (text.partition("=") for text in settings)
        tabscout.add_model(name, estimator, {key: literal(value) for key, _, value in pairs})

    def base_changed(self, message: str = "", tone: Tone = "plain") -> None:
        self.session.model_edits += 1
        super().base_changed(message, tone)


class MetaFeaturesScreen(RegistryEditor):
    """The meta-features that advice may use. `datasets` counts the base's entries with a value for each.

    Add one as a formula over others, such as `log(n_rows / n_classes)`. Every entry has it at once.
    """

    DEFINITION = "Formula"

    def compute(self, progress: Progress) -> Sequence[RegistryItem]:
        return tuple(tabscout.list_features(metric=self.session.metric).features)

    def switch(self, names: list[str], on: bool) -> None:
        tabscout.switch_features(names, on)

    def add(self, name: str, definition: str) -> None:
        tabscout.add_feature(name, definition)
