"""Labelled rows in the one shape that every estimator takes."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from tabscout.core.sharing import MatrixView
from tabscout.stats.arrays import Floats as Floats
from tabscout.stats.arrays import Indices as Indices
from tabscout.tasks.target import ClassTarget, Target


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
class LabeledData(MatrixView):
    """Rows of a table that have a target value. A missing cell is NaN.

    They may be a sample with extra rows of rare classes, so `target` describes the whole table.
    Rows with the same number in `groups` must stay on one side of every split.
    Of free text the matrix holds only the length, so `text_hashes` tell rows with different text apart.
    A view shares its `matrix` with other views, and holds the numbers of its own `rows` in it.
    """

    matrix: Floats
    y: NDArray[Any]
    features: tuple[Feature, ...]
    target: Target
    groups: Indices | None = None
    rows: Indices | None = None
    text_hashes: NDArray[np.uint64] | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getstate__(self) -> dict[str, Any]:
        """A worker that cannot share the matrix is sent a view's own rows only."""
        return vars(self.with_matrix(self.X))

    @property
    def X(self) -> Floats:
        """The cells. A view gathers them each time."""
        return self.matrix if self.rows is None else self.matrix[self.rows]

    @property
    def positions(self) -> Indices:
        """The rows' numbers in the matrix."""
        return np.arange(len(self)) if self.rows is None else self.rows

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels that `y` numbers. A quantity has none."""
        return self.target.labels if isinstance(self.target, ClassTarget) else ()

    @property
    def class_target(self) -> ClassTarget:
        """The target's classes, or else its ranges: what the `strata` number."""
        return self.target.as_classes()

    @property
    def strata(self) -> Indices:
        return self.target.strata(self.y)

    @property
    def categorical(self) -> NDArray[np.bool_]:
        return np.array([feature.kind == "categorical" for feature in self.features], dtype=bool)

    def as_classes(self) -> Self:
        """The same rows for a method that needs classes. A quantity gives its ranges."""
        return self if self.classes else replace(self, y=self.strata, target=self.class_target)

    def with_matrix(self, X: Floats, features: tuple[Feature, ...] | None = None) -> Self:
        """The same rows with other cells."""
        return replace(self, matrix=X, rows=None, features=self.features if features is None else features)

    def view(self, rows: Indices | slice) -> Self:
        """Fewer rows, which stand for the same table. No cell is copied."""
        groups = None if self.groups is None else self.groups[rows]
        hashes = None if self.text_hashes is None else self.text_hashes[rows]
        return replace(self, y=self.y[rows], groups=groups, rows=self.positions[rows], text_hashes=hashes)

    def take(self, rows: Indices | slice) -> Self:
        """As `view`, but with a matrix of their own, for cells that are read often."""
        view = self.view(rows)
        return view.with_matrix(self.matrix[rows] if self.rows is None else view.X)

    def part(self, rows: Indices) -> Self:
        """A view of fewer rows, which stand for their own share of the table."""
        return replace(self.view(rows), target=self.target.part(self.y, rows))
