"""The pages on which models and meta-features are switched and added."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult

import tabscout
from tabscout.core.errors import TabscoutError
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.typed import literal
from tabscout_tui.views.base import offered_grid
from tabscout_tui.views.blocks import Line
from tabscout_tui.widgets.lines import Rule
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Viewer

if TYPE_CHECKING:
    from tabscout.workflows.base.additions import Offered


class OfferPage(Page):
    NEEDS_TABLE = False
    RECIPE: str  # The question for what a new item is made of.
    BINDINGS = [
        bind("space,minus,enter", "switch", "Switch the selected ones, or this one, on or off", "on/off"),
        bind("a", "add", "Add one", "add"),
        bind("d,delete", "remove", "Remove one that you added", "remove"),
        bind("escape", "app.back", "Go back", "back"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.table, self.note = Table(selectable=True, widest=26), Viewer(classes="notes")
        self.items: Sequence[Offered] = ()

    def offered(self) -> Sequence[Offered]:
        raise NotImplementedError

    def switch(self, names: list[str], on: bool) -> None:
        raise NotImplementedError

    def add(self, name: str, recipe: str) -> None:
        raise NotImplementedError

    def count_edit(self) -> None:
        self.session.base_edits += 1

    def body(self) -> ComposeResult:
        yield from (self.table, Rule(), self.note)

    def load(self) -> None:
        self.start(lambda progress: self.offered(), self._show)

    def _show(self, items: Sequence[Offered]) -> None:
        self.items, grid = items, offered_grid(items)
        self.table.show_rows(grid.header, grid.rows, dim=lambda index: not items[index].on)

    def on_table_moved(self) -> None:
        if self.table.index is not None:
            self.note.show([Line(self.items[self.table.index].description)])

    def _edit(self, change: Callable[[], None], words: str) -> None:
        def done(_: None) -> None:
            self.count_edit()
            self.changed()
            self.say(words)

        self.start(lambda progress: change(), done, group="edit")

    def action_switch(self) -> None:
        if chosen := [self.items[index] for index in self.table.chosen]:
            names, on = [item.name for item in chosen], not all(item.on for item in chosen)
            what = names[0] if len(names) == 1 else f"{len(names):,}"
            self._edit(lambda: self.switch(names, on), f"Switched {what} {'on' if on else 'off'}.")

    def action_add(self) -> None:
        def named(name: str) -> None:
            self.ask(self.RECIPE, lambda recipe: self._edit(lambda: self.add(name, recipe), f"Added {name}."))

        self.ask("Name", lambda name: named(name.strip()))

    def action_remove(self) -> None:
        if self.table.index is not None:
            item = self.items[self.table.index]
            if item.family != "added":
                raise TabscoutError(f"You did not add {item.name}, so it stays. Space switches it off.")
            remove = partial(self._edit, lambda: tabscout.remove_addition(item.name), f"Removed {item.name}.")
            self.confirm(f"Remove {item.name}?", remove)


class ModelsScreen(OfferPage):
    """The models that are measured and advised. `datasets` counts the base's entries with a score for each.

    Add any scikit-learn classifier by its import path and settings, such as
    `sklearn.ensemble.AdaBoostClassifier n_estimators=100`.
    """

    RECIPE = "Import path, then KEY=VALUE..."

    def offered(self) -> Sequence[Offered]:
        return tuple(tabscout.list_models().models)

    def switch(self, names: list[str], on: bool) -> None:
        tabscout.switch_models(names, on)

    def add(self, name: str, recipe: str) -> None:
        estimator, *settings = recipe.split() or [""]
        if malformed := [text for text in settings if "=" not in text]:
            raise TabscoutError(f"Write a setting as KEY=VALUE with no spaces, not {malformed[0]!r}.")
        pairs = (text.partition("=") for text in settings)
        tabscout.add_model(name, estimator, {key: literal(value) for key, _, value in pairs})

    def count_edit(self) -> None:
        super().count_edit()
        self.session.model_edits += 1


class MetaFeaturesScreen(OfferPage):
    """The meta-features that advice may use. `datasets` counts the base's entries with a value for each.

    Add one as a formula over others, such as `log(n_rows / n_classes)`. Every entry has it at once.
    """

    RECIPE = "Formula"

    def offered(self) -> Sequence[Offered]:
        return tuple(tabscout.list_features(metric=self.session.metric).features)

    def switch(self, names: list[str], on: bool) -> None:
        tabscout.switch_features(names, on)

    def add(self, name: str, recipe: str) -> None:
        tabscout.add_feature(name, recipe)
