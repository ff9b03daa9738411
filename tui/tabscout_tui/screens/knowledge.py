"""The Base screen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult

import tabscout
from tabscout.core.atomic import check_writable
from tabscout.core.errors import TabscoutError
from tabscout_tui.keys import bind
from tabscout_tui.screens.base import Page
from tabscout_tui.screens.offers import MetaFeaturesScreen, ModelsScreen
from tabscout_tui.screens.teaching import teach_files
from tabscout_tui.views.base import change_line, datasets_grid, listing_line, record_view
from tabscout_tui.widgets.table import Table
from tabscout_tui.widgets.viewer import Caption

if TYPE_CHECKING:
    from tabscout.workflows.base.additions import Features
    from tabscout.workflows.base.entries import Change, Known, Listing

EXPORTS = {"user": "your entries", None: "the whole base"}


class KnowledgeScreen(Page):
    """Base: the datasets that advice is learned from, with what won on each and its meta-features.

    The base holds no cell of anyone's data, so an export is safe to share. Importing one never doubles an
    entry. A table with the columns `dataset`, `best_model` and any meta-features can be imported too.
    """

    NEEDS_TABLE = False
    BINDINGS = [
        bind("enter,i", "show", "Show this dataset's scores, learning curves and meta-features", "show"),
        bind("d,delete", "remove", "Remove the selected datasets, or this one", "remove"),
        bind("w", "export", "Export the base to a file", "export"),
        bind("r", "import", "Import an exported base, or a table of meta-features"),
        bind("t", "teach", "Teach the base a table, or a folder of them, by measuring the models", "teach"),
        bind("T", "manifest", "Teach the base the tables that a manifest lists"),
        bind("M", "models", "Switch models on or off, or add one", "models"),
        bind("F", "features", "Switch meta-features on or off, or add one", "features"),
        bind("c", "columns", "Choose the meta-features that are shown"),
        bind("A", "refresh_entries", "Measure again whatever is stale in your entries"),
        bind("R", "restore", "Bring back the bundled datasets that were removed"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.caption, self.table = Caption(), Table(selectable=True, widest=22)
        self.datasets: tuple[Known, ...] = ()
        self.columns: list[str] = []

    def body(self) -> ComposeResult:
        yield from (self.caption, self.table)

    def inputs(self) -> object:
        return (self.session.metric, self.session.base_edits, self.session.model_edits, self.columns)

    def load(self) -> None:
        columns, metric = self.columns, self.session.metric
        self.start(lambda progress: tabscout.list_base(columns, metric=metric), self._show)

    def _show(self, listing: Listing) -> None:
        yours_first = replace(
            listing, datasets=tuple(sorted(listing.datasets, key=lambda k: k.origin != "user"))
        )
        self.datasets = yours_first.datasets
        self.caption.show([listing_line(listing)])
        self.table.selected.clear()
        self.table.show(datasets_grid(yours_first))

    @property
    def _chosen(self) -> list[Known]:
        if not self.table.chosen:
            raise TabscoutError("There is no dataset here. R brings the bundled ones back.")
        return [self.datasets[index] for index in self.table.chosen]

    def _edit(self, change: Callable[[], Change]) -> None:
        def done(result: Change) -> None:
            self.session.base_edits += 1
            self.changed()
            self.say(change_line(result).text)

        self.start(lambda progress: change(), done, group="edit")

    def action_show(self) -> None:
        if self.table.index is not None:
            known, metric = self.datasets[self.table.index], self.session.metric
            self.start(
                lambda progress: record_view(tabscout.show_entry(known.id, metric=metric)),
                self.read,
                group="show",
            )

    def action_remove(self) -> None:
        chosen = self._chosen
        what = chosen[0].name if len(chosen) == 1 else f"{len(chosen):,} datasets"
        for_good = " for good" if any(known.origin == "user" for known in chosen) else ""
        ids = [known.id for known in chosen]
        self.confirm(f"Remove {what}{for_good}?", lambda: self._edit(lambda: tabscout.remove_entries(*ids)))

    def action_restore(self) -> None:
        self._edit(lambda: tabscout.restore_bundled())

    def action_teach(self) -> None:
        self.ask_path("Table or folder to teach", lambda path: teach_files(self, path))

    def action_manifest(self) -> None:
        self.ask_path("Manifest", lambda path: teach_files(self, manifest=path))

    def action_refresh_entries(self) -> None:
        teach_files(self, refresh=True)

    def action_import(self) -> None:
        self.ask_path("Import from", lambda path: self._edit(lambda: tabscout.import_base(path)))

    def action_export(self) -> None:
        def export(path: Path, origin: str | None) -> None:
            if self.session.opened is not None:
                check_writable(path, self.session.opened.paths)
            self.start(
                lambda progress: tabscout.export_base(path, origin=origin, force=True),
                lambda change: self.say(f"{change_line(change).text} Written to {path}."),
                group="export",
            )

        def ask(origin: str | None) -> None:
            self.ask_output("Export to", lambda path: export(path, origin), "base.jsonl")

        self.pick("Export", EXPORTS, ask, "user")

    def action_columns(self) -> None:
        def take(names: list[str]) -> None:
            self.columns = names
            self.changed()

        def offer(found: Features) -> None:
            options = {
                item.name: (item.name, f"{item.family}: {item.description}") for item in found.features
            }
            self.pick_many("Show (none for the thesis's twelve)", options, take, self.table.header)

        metric = self.session.metric
        self.start(lambda progress: tabscout.list_features(metric=metric), offer, group="columns")

    def action_models(self) -> None:
        self.app.push_screen(ModelsScreen())

    def action_features(self) -> None:
        self.app.push_screen(MetaFeaturesScreen())
