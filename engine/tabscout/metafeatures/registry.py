"""Every meta-feature, in one list, and the computing of any of them."""

import math
from collections.abc import Iterable, Mapping, Sequence

from tabscout.core.progress import Step
from tabscout.metafeatures.feature import Context, MetaFeature, Undefined
from tabscout.metafeatures.formulas import Formula
from tabscout.metafeatures.stand_ins import stand_in_features
from tabscout.metafeatures.thesis import THESIS
from tabscout.models.model import Model


def meta_features(models: Sequence[Model]) -> dict[str, MetaFeature]:
    """The registry. Its landmarkers are those of the given models."""
    return {feature.name: feature for feature in (*THESIS, *stand_in_features(models))}


def formula_feature(name: str, formula: Formula, known: Mapping[str, MetaFeature]) -> MetaFeature:
    def apply(table: Context) -> float:
        return formula({part: known[part].compute(table) for part in formula.inputs})

    return MetaFeature(name, "added", formula.text, apply)


def compute(features: Iterable[MetaFeature], table: Context) -> dict[str, float | str]:
    """Each feature's value, or the reason why it has none."""
    values: dict[str, float | str] = {}
    for feature in features:
        table.progress(Step("Characterizing"))
        try:
            value = float(feature.compute(table))
        except Undefined as reason:
            values[feature.name] = str(reason)
        else:
            values[feature.name] = value if math.isfinite(value) else "it is not a finite number"
    return values
