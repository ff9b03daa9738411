"""The screens that are reached by name, most of them with a digit. Each is imported when first shown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScreenSpec:
    title: str
    digit: str
    class_path: str  # Below `tabscout_tui.screens`.


SCREENS = {
    "open": ScreenSpec("Open", "0", "opening:OpenScreen"),
    "folder": ScreenSpec("Folder", "", "folder:FolderScreen"),
    "import": ScreenSpec("Import", "1", "importing:ImportScreen"),
    "columns": ScreenSpec("Columns", "2", "columns:ColumnsScreen"),
    "features": ScreenSpec("Features", "3", "features:FeaturesScreen"),
    "advice": ScreenSpec("Advice", "4", "advice:AdviceScreen"),
    "compare": ScreenSpec("Compare", "5", "compare:CompareScreen"),
    "prepare": ScreenSpec("Prepare", "6", "prepare:PrepareScreen"),
    "rules": ScreenSpec("Rules", "7", "rules:RulesScreen"),
    "base": ScreenSpec("Base", "8", "knowledge_base:KnowledgeBaseScreen"),
    "learner": ScreenSpec("Learner", "9", "learner:LearnerScreen"),
}
TABS = [name for name, spec in SCREENS.items() if spec.digit not in ("", "0")]
