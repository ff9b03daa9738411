"""Labelled rows in the one shape that every estimator takes."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Feature:
    """A column of the matrix. Categories and ordinals are stored as positions in `levels`."""

    name: str
    kind: Literal["numeric", "categorical", "ordinal"] = "numeric"
    levels: tuple[str, ...] = ()

    def __sklearn_clone__(self) -> Self:
        """Copying a wide table's features would take longer than most fits."""
        return self


@dataclass(frozen=True)
class LabeledData:
    """Rows of a table that have a class. A missing cell is NaN.

    They may be a sample with extra rows of rare classes, so `class_counts` holds the whole table's.
    Rows with the same number in `groups` must stay on one side of every split.
    """

    X: Floats
    y: Indices
    features: tuple[Feature, ...]
    classes: tuple[str, ...]
    class_counts: NDArray[Any]
    groups: Indices | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def priors(self) -> Floats:
        """Each class's share of the whole table."""
        return np.asarray(self.class_counts / self.class_counts.sum())

    @property
    def categorical(self) -> NDArray[np.bool_]:
        return np.array([feature.kind == "categorical" for feature in self.features], dtype=bool)

    def take(self, rows: Indices | slice) -> Self:
        """Fewer rows, which stand for the same table."""
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups)

    def part(self, rows: Indices) -> Self:
        """Fewer rows, which stand for their own share of the table."""
        k = len(self.classes)
        share = np.bincount(self.y[rows], minlength=k) / np.bincount(self.y, minlength=k).clip(1)
        return replace(self.take(rows), class_counts=self.class_counts * share)
