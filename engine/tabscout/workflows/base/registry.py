"""The models and meta-features on offer: built in, installed or added, and each switched on or off."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from tabscout.core.errors import TabscoutError, unknown
from tabscout.core.message import Hint, Message
from tabscout.metafeatures.feature import MetaFeature
from tabscout.metafeatures.formulas import Formula
from tabscout.metafeatures.registry import formula_feature, meta_features
from tabscout.models.catalogue import CATALOGUE
from tabscout.models.measurement import Measurement
from tabscout.models.model import Model
from tabscout.models.user_models import added_model, installed_models
from tabscout.store.additions import read_additions
from tabscout.store.entry import DatasetEntry
from tabscout.store.knowledge import KnowledgeBase
from tabscout.tasks.metrics import METRICS, TASKS, Metric, metrics_of
from tabscout.tasks.scoring import AUTO, known_metric


@dataclass(frozen=True)
class Registry:
    """The models, the meta-features and the knowledge base. `without_family` hides some of its entries."""

    base: KnowledgeBase
    models: dict[str, Model]
    features: dict[str, MetaFeature]
    formulas: dict[str, Formula]
    models_off: set[str]
    features_off: set[str]
    without_family: str | None = None

    @classmethod
    def load(cls, without_family: str | None = None) -> Self:
        base, additions = KnowledgeBase(), read_additions()
        added = [added_model(name, **model) for name, model in additions.models.items()]
        models = {model.name: model for model in (*CATALOGUE.values(), *installed_models(), *added)}
        models_off = base.switched_off("model")
        # A model that is switched off has no landmarkers, so it costs nothing.
        features = meta_features([model for name, model in models.items() if name not in models_off])
        plain = _ingredients(features)
        formulas = {name: Formula(text, plain) for name, text in additions.features.items()}
        features |= {name: formula_feature(name, formula, plain) for name, formula in formulas.items()}
        return cls(base, models, features, formulas, models_off, base.switched_off("feature"), without_family)

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(feature.family for feature in self.features.values()))

    @property
    def ingredients(self) -> dict[str, MetaFeature]:
        return _ingredients(self.features)

    def entries(
        self, features: Collection[str], metric: str | None, curves: bool = True
    ) -> list[DatasetEntry]:
        """The entries that may be learned from, with these meta-features, and one metric or all.

        A metric brings only the entries of its task.
        """
        metrics = None if metric is None else [METRICS[metric].stored]
        found = self.base.entries(features, curves, metrics, metric and METRICS[metric].task)
        scored = (e for e in found if all(name in m.scores for m in e.measurements for name in metrics or ()))
        return [entry for entry in scored if entry.family != self.without_family]

    def past_measurements(self, metric: str | None = None) -> dict[str, list[Measurement]]:
        return self.current_measurements(self.entries((), metric))

    def current_measurements(self, entries: Iterable[DatasetEntry]) -> dict[str, list[Measurement]]:
        """Each dataset's curves and scores, for the models as they are now."""
        versions = {name: model.version for name, model in self.models.items()}
        return {
            entry.name: [m for m in entry.measurements if versions.get(m.model) == m.version]
            for entry in entries
        }

    def added_models(self) -> list[str]:
        """The names of those that are not built in."""
        return [name for name, model in self.models.items() if model is not CATALOGUE.get(name)]

    def stored_names(self, names: Iterable[str]) -> set[str]:
        """What must be read from the base to have these meta-features."""
        return {
            part
            for name in names
            for part in (self.formulas[name].inputs if name in self.formulas else [name])
        }

    def best_of(self, scores: Mapping[str, float]) -> str | None:
        """A tie goes to the model that the catalogue lists first."""
        return max((name for name in self.models if name in scores), key=scores.__getitem__, default=None)

    def pick_models(self, names: Sequence[str] | None = None, task: str | None = None) -> list[Model]:
        """The named models, or else all that are switched on. With a `task`, they must suit it."""
        suited = {name: model for name, model in self.models.items() if task is None or task in model.tasks}
        if names:
            picked = [self.model(name) for name in dict.fromkeys(names)]
            if strangers := [model.name for model in picked if model.name not in suited]:
                raise TabscoutError(
                    f"{strangers[0]} is no model for {task}. Choose from {', '.join(suited)}."
                )
            return picked
        if models := [model for name, model in suited.items() if name not in self.models_off]:
            return models
        raise TabscoutError(
            Message("Every model is switched off. Switch one on with {}.", Hint("switch_models()"))
        )

    def model(self, name: str) -> Model:
        if name not in self.models:
            raise unknown("model", name, self.models)
        return self.models[name]

    def pick_features(self, names: Iterable[str] | None, metric: str | None) -> list[MetaFeature]:
        """The named meta-features and families, or else all that are switched on.

        A family brings only what suits the `metric` and its task, or everything if that is None.
        """
        listed = [f for f in self.features.values() if metric is None or _is_listed(f, METRICS[metric])]
        if not names:
            return [feature for feature in listed if feature.name not in self.features_off]
        picked: dict[str, MetaFeature] = {}
        for name in names:
            if name in self.features:
                found = [self.features[name]]
            elif name in self.families:
                # A family of another task is still answered, with the reason why it has no values.
                members = [f for f in self.features.values() if f.family == name]
                found = [f for f in listed if f.family == name] or members
            else:
                raise unknown("meta-feature or family", name, [*self.families, *self.features])
            picked |= {feature.name: feature for feature in found}
        return list(picked.values())

    def features_under(self, names: Sequence[str], metric: str) -> list[MetaFeature]:
        """As `pick_features`, for a listing of the base, where "auto" stands for both tasks."""
        picked = {f.name: f for one in base_metrics(metric) for f in self.pick_features(names, one)}
        return list(picked.values())


def base_metrics(metric: str) -> list[str]:
    """The metrics by which the base is listed: the one given, or else each task's default."""
    return [metrics_of(task)[0].name for task in TASKS] if metric == AUTO else [known_metric(metric)]


def _is_listed(feature: MetaFeature, metric: Metric) -> bool:
    return not feature.hidden and feature.metric in (None, metric.stored) and feature.suits(metric.task)


def _ingredients(features: Mapping[str, MetaFeature]) -> dict[str, MetaFeature]:
    """What a formula may use: not landmarkers, which come and go with their models, nor other formulas."""
    return {name: f for name, f in features.items() if f.family not in ("landmarking", "added")}
