"""See what a table holds, what is wrong with it, and which classifier to use.

Each name is imported when it is first used, so `import tabscout` costs nothing.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "core.errors": "TabscoutError Stopped",
    "reading.preview": "preview",
    "workflows.dataset": "Dataset",
    "workflows.profile": "profile",
    "workflows.folder": "profile_folder",
    "workflows.detail": "column_detail",
    "workflows.rows": "rows",
    "workflows.associations": "associations",
    "workflows.characterize": "characterize",
    "workflows.recommend": "recommend",
    "workflows.compare": "compare",
    "workflows.teach": "teach",
    "workflows.learn": "learn",
    "workflows.base": "list_base show_entry remove_entries restore_bundled export_base import_base",
    "workflows.offer": "list_models switch_models add_model remove_addition "
    "list_features switch_features add_feature",
    "workflows.learner": "evaluate meta_tree",
    "workflows.train": "train",
    "workflows.train_script": "export_script",
    "workflows.compare_details": "model_details",
    "workflows.rules": "learn_rules check_rules",
    "workflows.rules_workbench": "Workbench",
    "workflows.predict": "predict",
    "workflows.prepare": "prepare",
    "preparing.recipe": "Recipe RecipeStep",
    "workflows.recipe_file": "load_recipe",
    "workflows.recipe_effect": "measure_recipe suggest_recipe",
    "workflows.report": "report",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabscout' has no attribute {name!r}")
    return getattr(import_module(f"tabscout.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
