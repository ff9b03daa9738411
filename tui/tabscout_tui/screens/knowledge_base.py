"""The Base screen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from textual.app import ComposeResult

import tabscout
from tabscout.core.atomic import check_writable
from tabscout.core.errors import TabscoutError
from tabscout.core.progress import Progress
from tabscout.store.entry import Origin
from tabscout_tui.flows.teaching import teach_files
from tabscout_tui.keys import bind
from tabscout_tui.scaffold.result_screen import ResultScreen
from tabscout_tui.screens.registry_editors import MetaFeaturesScreen, ModelsScreen
from tabscout_tui.views.knowledge_base import change_line, datasets_grid, listing_line, record_view
from tabscout_tui.widgets.table_pane import TablePane
from tabscout_tui.widgets.view_pane import Caption

if TYPE_CHECKING:
    from tabscout.workflows.base.entries import BaseChange, BaseListing

EXPORTS: dict[Origin | None, str] = {"user": "your entries", None: "the whole base"}


class KnowledgeBaseScreen(ResultScreen["BaseListing"]):
    """Base: the datasets that advice is learned from, with what won on each and its meta-features.

    It lists those of the metric's task, or else of the open table's, or else all.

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
        bind(
            "m", "app.options('metric')", "Change the metric, and with it the task whose datasets are listed"
        ),
        bind("c", "columns", "Choose the meta-features that are shown"),
        bind("A", "refresh_entries", "Measure again whatever is stale in your entries"),
        bind("R", "restore", "Bring back the bundled datasets that were removed"),
    ]

    def __init__(self) -> None:
        super().__init__(TablePane(selectable=True, widest=22))
        self.caption = Caption()
        self.columns: list[str] = []

    def body(self) -> ComposeResult:
        yield from (self.caption, self.table)

    def inputs(self) -> tuple[object, ...]:
        return self.session.metric, self.session.base_edits, self.session.model_edits, self.columns

    def subject(self) -> object:
        return None

    def compute(self, progress: Progress) -> BaseListing:
        listing: BaseListing = tabscout.list_base(self.columns, metric=self.session.metric)
        yours_first = sorted(listing.datasets, key=lambda known: known.origin != "user")
        return replace(listing, datasets=tuple(yours_first))

    def show(self, result: BaseListing) -> None:
        self.caption.show([listing_line(result)])
        self.table.selected.clear()
        self.table.show(datasets_grid(result))

    async def _edit(self, edit: Callable[[], BaseChange]) -> None:
        change = await self.run_job(lambda _: edit(), "edit")
        self.base_changed(change_line(change).text)

    async def action_show(self) -> None:
        if self.table.index is not None:
            known, metric = self.shown.datasets[self.table.index], self.session.metric
            record = await self.run_job(lambda _: tabscout.show_entry(known.id, metric=metric), "show")
            self.read(record_view(record))

    async def action_remove(self) -> None:
        if not (chosen := [self.shown.datasets[index] for index in self.table.chosen]):
            raise TabscoutError("There is no dataset here. R brings the bundled ones back.")
        what = chosen[0].name if len(chosen) == 1 else f"{len(chosen):,} datasets"
        for_good = " for good" if any(known.origin == "user" for known in chosen) else ""
        await self.confirm(f"Remove {what}{for_good}?")
        await self._edit(lambda: tabscout.remove_entries(*(known.id for known in chosen)))

    async def action_restore(self) -> None:
        await self._edit(lambda: tabscout.restore_bundled())

    async def action_teach(self) -> None:
        await teach_files(self, await self.ask_path("Table or folder to teach"))

    async def action_manifest(self) -> None:
        await teach_files(self, manifest=await self.ask_path("Manifest"))

    async def action_refresh_entries(self) -> None:
        await teach_files(self, refresh=True)

    async def action_import(self) -> None:
        path = await self.ask_path("Import from")
        await self._edit(lambda: tabscout.import_base(path))

    async def action_export(self) -> None:
        origin = await self.pick("Export", EXPORTS, "user")
        path = await self.ask_output("Export to", "base.jsonl")
        if self.session.opened is not None:
            check_writable(path, self.session.opened.paths)
        change = await self.run_job(lambda _: tabscout.export_base(path, origin=origin, force=True), "export")
        self.say(f"{change_line(change).text} Written to {path}.")

    async def action_columns(self) -> None:
        found = await self.run_job(lambda _: tabscout.list_features(metric=self.session.metric), "columns")
        options = {item.name: (item.name, f"{item.family}: {item.description}") for item in found.features}
        self.columns = await self.pick_many("Show (none for the thesis's twelve)", options, self.table.header)
        self.changed()

    def action_models(self) -> None:
        self.app.push_screen(ModelsScreen())

    def action_features(self) -> None:
        self.app.push_screen(MetaFeaturesScreen())
