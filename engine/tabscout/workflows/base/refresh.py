"""Find the user's entries that an upgrade or a new model has left stale, and the files behind them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabscout.core.plain_data import to_plain
from tabscout.metafeatures.feature import MetaFeature
from tabscout.models.model import Model
from tabscout.store.entry import DatasetEntry
from tabscout.store.provenance import load_provenances, save_provenance
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.advice.knowledge import has_current_protocol
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.choices import ColumnChoices
from tabscout.workflows.data.dataset import Dataset, reopened


def remember_source(entry: DatasetEntry, dataset: Dataset, scoring: Scoring) -> None:
    if dataset.paths:
        test = None if scoring.test is None else Path(scoring.test).resolve()
        provenance = {
            "paths": [path.resolve() for path in dataset.paths],
            "settings": dataset.settings,
            "choices": dataset.choices,
            "scoring": replace(scoring, test=test, jobs=None),
        }
        save_provenance(entry.fingerprint, to_plain(provenance))


def reopen(provenance: dict[str, Any]) -> tuple[Dataset, Scoring]:
    """The table as it was read and scored when it was taught."""
    dataset = reopened(provenance["paths"], provenance["settings"], ColumnChoices(**provenance["choices"]))
    return dataset, Scoring(**provenance["scoring"])


def stale_entries(registry: Registry) -> Iterator[tuple[DatasetEntry, dict[str, Any]]]:
    """Each with its provenance. An entry that was imported, or taught from a frame, has no file to read."""
    provenances = load_provenances()
    for entry in registry.base.entries():
        provenance = provenances.get(entry.fingerprint)
        if (
            entry.origin == "user"
            and provenance
            and (stale_features(registry, entry) or stale_models(registry, entry))
        ):
            yield entry, provenance


def stale_features(registry: Registry, entry: DatasetEntry) -> list[MetaFeature]:
    held = {(name, value.version) for name, value in entry.values.items()}
    wanted = (
        feature for feature in registry.pick_features(None, None) if feature.name not in registry.formulas
    )
    return [f for f in wanted if (f.name, f.version) not in held and f.suits(entry.task)]


def stale_models(registry: Registry, entry: DatasetEntry) -> list[Model]:
    """An entry that was only chosen by hand needs no scores."""
    held = {(m.model, m.version) for m in entry.measurements if has_current_protocol(entry)}
    return [
        model
        for model in registry.pick_models(task=entry.task)
        if entry.measurements and (model.name, model.version) not in held
    ]
