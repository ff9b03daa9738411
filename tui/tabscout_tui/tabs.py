"""The screens that are reached by name, most of them with a key. Each is imported when first shown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScreenSpec:
    """Enter leads to the `next` screen. The tabs show the `short` title where they lack room."""

    title: str
    key: str
    class_path: str  # Below `tabscout_tui.screens`.
    next: str
    short: str = ""


SCREENS = {
    "open": ScreenSpec("Open", "0", "opening:OpenScreen", "import"),
    "folder": ScreenSpec("Folder", "", "folder:FolderScreen", "import"),
    "import": ScreenSpec("Import", "1", "importing:ImportScreen", "columns"),
    "columns": ScreenSpec("Columns", "2", "columns:ColumnsScreen", "advice"),
    "features": ScreenSpec("Features", "3", "features:FeaturesScreen", "advice", "Feat"),
    "advice": ScreenSpec("Advice", "4", "advice:AdviceScreen", "compare"),
    "compare": ScreenSpec("Compare", "5", "compare:CompareScreen", "model"),
    "model": ScreenSpec("Model", "%", "model:ModelScreen", "prepare"),
    "prepare": ScreenSpec("Prepare", "6", "prepare:PrepareScreen", "rules", "Prep"),
    "rules": ScreenSpec("Rules", "7", "rules:RulesScreen", "base"),
    "base": ScreenSpec("Base", "8", "knowledge_base:KnowledgeBaseScreen", "learner"),
    "learner": ScreenSpec("Learner", "9", "learner:LearnerScreen", "import", "Learn"),
}
TABS = [name for name, spec in SCREENS.items() if spec.key not in ("", "0")]
