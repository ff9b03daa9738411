"""See what a table holds, what is wrong with it, and which classifier to use.

Each name is imported when it is first used, so `import tabscout` costs nothing.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "core.errors": "TabscoutError Stopped",
    "reading.preview": "preview",
    "workflows.data.dataset": "Dataset",
    "workflows.runtime": "Runtime",
    "workflows.exploring.profile": "profile",
    "workflows.exploring.folder": "profile_folder",
    "workflows.exploring.detail": "column_detail",
    "workflows.exploring.rows": "rows",
    "workflows.exploring.associations": "associations",
    "workflows.advice.characterize": "characterize",
    "workflows.advice.recommend": "recommend",
    "workflows.comparing.compare": "compare",
    "workflows.base.teach": "teach",
    "workflows.base.learn": "learn",
    "workflows.base.entries": "list_base show_entry remove_entries restore_bundled export_base import_base",
    "workflows.base.additions": "list_models switch_models add_model remove_addition "
    "list_features switch_features add_feature",
    "workflows.advice.learner": "evaluate meta_tree",
    "workflows.training.train": "train",
    "workflows.training.script": "export_script",
    "workflows.comparing.details": "model_details",
    "workflows.rules.rules": "learn_rules check_rules",
    "workflows.rules.workbench": "Workbench",
    "workflows.predicting.predict": "predict",
    "workflows.predicting.loading": "load_model",
    "workflows.predicting.fitted_model": "FittedModel",
    "workflows.predicting.fitted_rules": "FittedRules",
    "workflows.training.auto_classifier": "AutoClassifier",
    "workflows.recipes.prepare": "prepare",
    "preparing.recipe": "Recipe RecipeStep",
    "workflows.recipes.file": "load_recipe",
    "workflows.recipes.effect": "measure_recipe suggest_recipe",
    "workflows.reporting.report": "report",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tabscout' has no attribute {name!r}")
    return getattr(import_module(f"tabscout.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
