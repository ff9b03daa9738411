"""The models that a comparison is made of."""

from collections.abc import Sequence

from tabscout.core.errors import TabscoutError
from tabscout.models.model import Model
from tabscout.models.variants import VARIANTS
from tabscout.tasks.target import Target
from tabscout.workflows.base.registry import Registry

# One model of each kind shows whether a skewed target is better learned on a log scale.
ON_LOG_SCALE = ("linear/log", "lightgbm/log")


def check_names(registry: Registry, names: Sequence[str] | None) -> None:
    """Report a wrong name, which needs no table."""
    for name in names or ():
        if name not in VARIANTS:
            registry.model(name)


def entrants(registry: Registry, target: Target, names: Sequence[str] | None = None) -> list[Model]:
    """The named models and variants, or else those that are switched on, some also on a log scale."""
    if names:
        return [_named(registry, target, name) for name in dict.fromkeys(names)]
    models = registry.pick_models(task=target.task)
    in_use = {model.name for model in models}
    logged = (VARIANTS[name] for name in ON_LOG_SCALE)
    return [*models, *(model for model in logged if model.parent in in_use and model.suits(target))]


def _named(registry: Registry, target: Target, name: str) -> Model:
    if name not in VARIANTS:
        return registry.pick_models([name], target.task)[0]
    variant = VARIANTS[name]
    if not variant.suits(target):
        need = "a skewed quantity with no negative value" if variant.log else "another kind of target"
        raise TabscoutError(f"{name} is for {need}. Choose another model.")
    return variant
