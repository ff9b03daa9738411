"""Missing values: drop their rows, flag them, or fill them with one value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from tabscout.preparing.preparer import ColumnParameters, Preparer, brief, from_cell, to_cell
from tabscout.preparing.ranges import range_codes, range_labels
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
        return f"filled with {brief(parameters['fill'], parameters)}"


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
    """Fills a training row from the rows of its class, or range. All other rows get the overall value."""

    sees_class = True

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters | None:
        if (overall := super()._learn_column(values, y, feature)) is None:
            return None
        known = ~np.isnan(values)
        ranges = {} if self.edges_ is None else {"edges": self.edges_.tolist()}
        by_class = {
            name: to_cell(typical(own, feature, self.statistic), feature)
            for code, name in enumerate(self._class_names(self.labels_, ranges.get("edges")))
            if len(own := values[known & (y == code)])
        }
        return overall | {"by_class": by_class} | ranges

    def apply(self, X: Floats, y: Any = None) -> Floats:
        filled = super().apply(X)
        if y is None:
            return filled
        for index, feature, parameters in self._learned_columns():
            is_missing, edges = np.isnan(X[:, index]), parameters.get("edges")
            targets = np.asarray(y).ravel()[is_missing]
            classes = targets if edges is None else range_codes(targets, edges)
            labels, codes = np.unique(classes, return_inverse=True)
            cells = [
                parameters["by_class"].get(n, parameters["fill"]) for n in self._class_names(labels, edges)
            ]
            filled[is_missing, index] = np.array([from_cell(cell, feature) for cell in cells])[codes]
        return filled

    def explain(self, parameters: ColumnParameters) -> str:
        fills = (f"{brief(fill, parameters)} if {name}" for name, fill in parameters["by_class"].items())
        return f"filled with {', '.join(fills)}; new rows with {brief(parameters['fill'], parameters)}"

    def _class_names(self, labels: Any, edges: Sequence[float] | None) -> list[str | None]:
        """A negative code is a row without a target."""
        names = self.classes if edges is None else range_labels(edges)
        if not names:
            return [str(label) for label in labels]
        return [names[label] if label >= 0 else None for label in labels]


class ClassModeImputer(ClassMeanImputer):
    statistic = "mode"
