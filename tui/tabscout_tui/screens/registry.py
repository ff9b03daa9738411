"""The screens that have a key. Each is imported when it is first shown."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tabscout_tui.screens.base import Page


@dataclass(frozen=True)
class Entry:
    title: str
    digit: str
    module: str
    class_name: str

    def load(self) -> "type[Page]":
        page: type[Page] = getattr(import_module(f"tabscout_tui.screens.{self.module}"), self.class_name)
        return page


SCREENS = {
    "open": Entry("Open", "0", "opening", "OpenScreen"),
    "folder": Entry("Folder", "", "folder", "FolderScreen"),
    "import": Entry("Import", "1", "importing", "ImportScreen"),
    "columns": Entry("Columns", "2", "columns", "ColumnsScreen"),
    "features": Entry("Features", "3", "features", "FeaturesScreen"),
    "advice": Entry("Advice", "4", "advice", "AdviceScreen"),
    "compare": Entry("Compare", "5", "compare", "CompareScreen"),
    "prepare": Entry("Prepare", "6", "prepare", "PrepareScreen"),
    "rules": Entry("Rules", "7", "rules", "RulesScreen"),
    "base": Entry("Base", "8", "knowledge", "KnowledgeScreen"),
    "learner": Entry("Learner", "9", "learner", "LearnerScreen"),
}
TABS = [name for name, entry in SCREENS.items() if entry.digit not in ("", "0")]
