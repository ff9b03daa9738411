"""List, switch and add the models and meta-features, with no change to the base's schema."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tabscout.core.errors import TabscoutError, unknown
from tabscout.evaluation.scoring import Scoring
from tabscout.metafeatures.formulas import Formula
from tabscout.models.added import build_estimator
from tabscout.store.additions import read_additions, write_additions
from tabscout.workflows.advice.knowledge import feature_value, has_current_protocol
from tabscout.workflows.base.registry import Registry


@dataclass(frozen=True)
class Offered:
    """`datasets` counts the base's entries that have a current value or score for it."""

    name: str
    on: bool
    family: str
    datasets: int
    description: str


@dataclass(frozen=True)
class Models:
    models: tuple[Offered, ...]


@dataclass(frozen=True)
class Features:
    features: tuple[Offered, ...]


def list_models() -> Models:
    shelf, added = Registry.load(), read_additions().models
    entries = filter(has_current_protocol, shelf.base.entries(features=(), curves=False))
    measured = Counter((m.model, m.version) for entry in entries for m in entry.measurements if not m.repeat)
    return Models(
        tuple(
            Offered(
                name,
                name not in shelf.models_off,
                "added" if name in added else "readable" if model.readable else "",
                measured[name, model.version],
                model.description,
            )
            for name, model in shelf.models.items()
        )
    )


def list_features(*, metric: str = Scoring.metric) -> Features:
    shelf = Registry.load()
    features = shelf.pick_features(shelf.families, Scoring(metric).metric)
    entries = shelf.base.entries(curves=False)

    def held(name: str) -> int:
        return sum(value == value for value in (feature_value(shelf, entry, name) for entry in entries))

    return Features(
        tuple(
            Offered(f.name, f.name not in shelf.features_off, f.family, held(f.name), f.description)
            for f in features
        )
    )


def switch_models(names: Sequence[str], on: bool) -> None:
    shelf = Registry.load()
    picked = {shelf.model(name).name for name in names}
    if not on and picked | shelf.models_off >= set(shelf.models):
        raise TabscoutError("At least one model must stay on. Switch another on first.")
    shelf.base.switch("model", picked, on)


def switch_features(names: Sequence[str], on: bool) -> None:
    """Switch meta-features, or whole families."""
    shelf = Registry.load()
    shelf.base.switch(
        "feature", [feature.name for feature in shelf.pick_features(names, None)] if names else [], on
    )


def add_model(name: str, estimator: str, settings: Mapping[str, Any] = {}) -> None:
    """Add a classifier by its import path. It is measured, taught and advised like the built-in ones."""
    shelf, additions = Registry.load(), read_additions()
    _check_name(name, taken=[other for other in shelf.models if other not in additions.models])
    if f"{name}_accuracy" in shelf.features and name not in additions.models:
        raise TabscoutError(f"The name {name!r} is taken by a landmarker. Choose another.")
    build_estimator(estimator, settings)
    additions.models[name] = {"estimator": estimator, "settings": dict(settings)}
    write_additions(additions)


def add_feature(name: str, formula: str) -> None:
    """Add a meta-feature such as `log(n_rows / n_classes)`. Every entry of the base has it at once."""
    shelf, additions = Registry.load(), read_additions()
    _check_name(
        name, taken=[*shelf.families, *(other for other in shelf.features if other not in shelf.formulas)]
    )
    Formula(formula, shelf.ingredients)
    additions.features[name] = formula
    write_additions(additions)


def remove_addition(name: str) -> None:
    """Take away a model or meta-feature that was added. Its stored scores stay, and are not used."""
    additions = read_additions()
    if additions.models.pop(name, None) is None and additions.features.pop(name, None) is None:
        raise unknown("added model or meta-feature", name, [*additions.models, *additions.features])
    write_additions(additions)


def _check_name(name: str, taken: Sequence[str]) -> None:
    if not (name.isascii() and name.isidentifier()):
        raise TabscoutError(f"{name!r} cannot be a name. Use letters, digits and underscores.")
    if name in taken:
        raise TabscoutError(f"The name {name!r} is taken. Choose another.")
