"""Every meta-feature, in one list, and the computing of any of them."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from threadpoolctl import threadpool_limits

from tabscout.core.progress import ProgressStep
from tabscout.metafeatures.complexity import COMPLEXITY
from tabscout.metafeatures.feature import MetaFeature, MetaFeatureInputs, Undefined
from tabscout.metafeatures.formulas import Formula
from tabscout.metafeatures.general import GENERAL
from tabscout.metafeatures.information import INFORMATION
from tabscout.metafeatures.landmarking import LANDMARKING, relative_features
from tabscout.metafeatures.model_based import MODEL_BASED
from tabscout.metafeatures.model_landmarkers import landmarker_features
from tabscout.metafeatures.quantity import QUANTITY
from tabscout.metafeatures.statistical import STATISTICAL
from tabscout.metafeatures.thesis import THESIS
from tabscout.models.model import Model

FAMILIES: tuple[Iterable[MetaFeature], ...] = (
    THESIS,
    GENERAL,
    QUANTITY,
    STATISTICAL,
    INFORMATION,
    MODEL_BASED,
    COMPLEXITY,
    LANDMARKING,
)


def meta_features(models: Sequence[Model]) -> dict[str, MetaFeature]:
    """The registry. Its landmarkers are those of the given models."""
    return {
        feature.name: feature
        for feature in chain(*FAMILIES, relative_features(models), landmarker_features(models))
    }


def formula_feature(name: str, formula: Formula, known: Mapping[str, MetaFeature]) -> MetaFeature:
    def apply(table: MetaFeatureInputs) -> float:
        return formula({part: known[part].value(table) for part in formula.inputs})

    return MetaFeature(
        name, "added", formula.text, apply, exact=all(known[part].exact for part in formula.inputs)
    )


def compute(features: Iterable[MetaFeature], table: MetaFeatureInputs) -> dict[str, float | str]:
    """Each feature's value, or the reason why it has none."""
    features = list(features)
    table.planned = [f.landmarker for f in features if f.landmarker and f.suits(table.target.task)]
    values: dict[str, float | str] = {}
    # One thread gives the same sums on any machine. A division by zero ends as a reason, not a warning.
    with threadpool_limits(1), table.runner, warnings.catch_warnings(action="ignore"):
        for feature in features:
            table.progress(ProgressStep("Characterizing", len(values), len(features), "meta-features"))
            values[feature.name] = _value(feature, table)
    return values


def _value(feature: MetaFeature, table: MetaFeatureInputs) -> float | str:
    try:
        value = feature.value(table)
    except Undefined as reason:
        return str(reason)
    return value if math.isfinite(value) else "it is not a finite number"
