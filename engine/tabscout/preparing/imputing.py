"""Missing values: drop their rows, flag them, or fill them with one value."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from tabscout.preparing.preparer import ColumnParameters, Preparer, brief, from_cell, to_cell
from tabscout.stats.arrays import Floats, Indices, Mask, present
from tabscout.tasks.labeled_data import Feature

# Not "missing" or "unknown", which would be read back as a missing value.
ABSENT_LABEL = "absent"


def typical(values: Floats, feature: Feature, statistic: str) -> float:
    """The mean, median or mode of present values, or else the nearest thing that the column's kind has."""
    if statistic == "mode" or feature.kind == "categorical":
        distinct, counts = np.unique(values, return_counts=True)
        return float(distinct[counts.argmax()])
    if feature.kind == "ordinal":
        return float(np.quantile(values, 0.5, method="lower"))
    return float(np.mean(values) if statistic == "mean" else np.median(values))


class RowDropper(Preparer):
    """Drops the training rows that have a missing value."""

    def kept_rows(self, X: Floats, repeats: Mask) -> Mask:
        return np.asarray(~np.isnan(X[:, [index for index, _, _ in self._learned_columns()]]).any(axis=1))

    def needs(self, wanted: set[str]) -> set[str]:
        return set(self.learned_)

    def explain(self, parameters: ColumnParameters) -> str:
        return "rows with a missing value are dropped"


class MissingFlagger(Preparer):
    """Adds a was-missing column for each column that has missing values."""

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters | None:
        if self.columns is None and not np.isnan(values).any():
            return None
        flag = f"{feature.name}_missing"
        while any(other.name == flag for other in self.features_in_):
            flag += "_"
        return {"flag": flag}

    def apply(self, X: Floats, y: Any = None) -> Floats:
        return np.hstack([X, np.isnan(X[:, [index for index, _, _ in self._learned_columns()]])])

    def features_out(self) -> tuple[Feature, ...]:
        return (
            *self.features_in_,
            *(Feature(parameters["flag"]) for _, _, parameters in self._learned_columns()),
        )

    def needs(self, wanted: set[str]) -> set[str]:
        return {name for name, parameters in self.learned_.items() if parameters["flag"] in wanted}

    def explain(self, parameters: ColumnParameters) -> str:
        return f"flagged in {parameters['flag']}"


class MeanImputer(Preparer):
    """Fills numbers with their mean, ordinals with their median and categories with their mode."""

    statistic: ClassVar[str] = "mean"

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters | None:
        known = present(values)
        return {"fill": to_cell(typical(known, feature, self.statistic), feature)} if len(known) else None

    def _apply_column(self, values: Floats, feature: Feature, parameters: ColumnParameters) -> Floats:
        return np.where(
            np.isnan(values), from_cell(parameters["fill"], self._feature_out(feature, parameters)), values
        )

    def explain(self, parameters: ColumnParameters) -> str:
        return f"filled with {brief(parameters['fill'])}"


class MedianImputer(MeanImputer):
    statistic = "median"


class ModeImputer(MeanImputer):
    statistic = "mode"


@dataclass(eq=False, repr=False)
class ConstantImputer(MeanImputer):
    """Fills with one value. Without a `fill`, numbers get 0 and categories a label of their own."""

    fill: str | None = None

    def suits(self, feature: Feature) -> bool:
        try:
            return feature.kind != "numeric" or math.isfinite(float(self.fill or 0))
        except ValueError:
            return False

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters:
        return {"fill": float(self.fill or 0) if feature.kind == "numeric" else self.fill or ABSENT_LABEL}

    def _feature_out(self, feature: Feature, parameters: ColumnParameters) -> Feature:
        if feature.kind == "numeric" or parameters["fill"] in feature.levels:
            return feature
        return replace(feature, levels=(*feature.levels, parameters["fill"]))


class ClassMeanImputer(MeanImputer):
    """Fills a training row from the rows of its class. All other rows get the overall value."""

    sees_class = True

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters | None:
        if (overall := super()._learn_column(values, y, feature)) is None:
            return None
        known = ~np.isnan(values)
        by_class = {
            self._class_name(label): to_cell(typical(own, feature, self.statistic), feature)
            for code, label in enumerate(self.labels_)
            if len(own := values[known & (y == code)])
        }
        return overall | {"by_class": by_class}

    def apply(self, X: Floats, y: Any = None) -> Floats:
        filled = super().apply(X)
        if y is not None:
            labels, codes = np.unique(np.asarray(y).ravel(), return_inverse=True)
            names = [self._class_name(label) for label in labels]
            for index, feature, parameters in self._learned_columns():
                fills = [
                    from_cell(parameters["by_class"].get(name, parameters["fill"]), feature) for name in names
                ]
                is_missing = np.isnan(X[:, index])
                filled[is_missing, index] = np.array(fills)[codes[is_missing]]
        return filled

    def explain(self, parameters: ColumnParameters) -> str:
        by_class = ", ".join(f"{brief(fill)} if {name}" for name, fill in parameters["by_class"].items())
        return f"filled with {by_class}; new rows with {brief(parameters['fill'])}"

    def _class_name(self, label: Any) -> str | None:
        """A negative code is a row without a class."""
        if not self.classes:
            return str(label)
        return self.classes[label] if label >= 0 else None


class ClassModeImputer(ClassMeanImputer):
    statistic = "mode"
