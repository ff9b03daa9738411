"""What each step of a recipe has learned, and what it did to each column."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tabscout.preparing.fitting import FittedStep
from tabscout.preparing.preparer import Preparer
from tabscout.preparing.ranges import range_labels
from tabscout.preparing.recipe import RecipeStep
from tabscout.stats.arrays import present
from tabscout.tasks.labeled_data import LabeledData


@dataclass(frozen=True)
class ColumnOutline:
    """A column at a glance: the range of its numbers, or how many labels it has. A clock's are seconds."""

    missing: int
    minimum: float | None = None
    maximum: float | None = None
    labels: int | None = None
    is_clock: bool = False


@dataclass(frozen=True)
class ColumnChange:
    """What a step did to a column, on the rows that it was fitted on. A dropped one has no `after`."""

    name: str
    summary: str
    learned: Mapping[str, Any]
    before: ColumnOutline | None = None
    after: ColumnOutline | None = None


@dataclass(frozen=True)
class StepReport:
    """What one fitted step does to the columns and rows. `ranges` of a quantity stood in for classes."""

    step: str
    action: str
    method: str
    sees_class: bool
    columns: tuple[ColumnChange, ...]
    rows_fitted: int = 0
    rows_dropped: int = 0
    ranges: tuple[str, ...] = ()

    def amount(self, column: str | None) -> int | None:
        """The columns that a selection keeps, or the intervals of a discretized column."""
        by_column = {change.name: change.learned for change in self.columns}
        if self.action == "select":
            return sum(bool(parameters["kept"]) for parameters in by_column.values())
        return (
            len(by_column[column]["cuts"]) + 1
            if self.action == "discretize" and column in by_column
            else None
        )


def step_report(step: RecipeStep, preparer: Preparer, stage: FittedStep | None = None) -> StepReport:
    names = preparer.learned_
    before = _looks(stage.before, names, preparer.clocks) if stage else {}
    after = _looks(stage.after, names, () if preparer.rewrites else preparer.clocks) if stage else {}
    columns = tuple(
        ColumnChange(
            name,
            preparer.explain(parameters),
            {key: value for key, value in parameters.items() if key != "donors"},
            before.get(name),
            after.get(name),
        )
        for name, parameters in names.items()
    )
    report = StepReport(str(step), step.action, step.method, preparer.sees_class, columns)
    if stage is None:
        return report
    return replace(
        report,
        rows_fitted=len(stage.before),
        rows_dropped=len(stage.before) - len(stage.after),
        ranges=() if preparer.edges_ is None else range_labels(preparer.edges_),
    )


def _looks(data: LabeledData, names: Collection[str], clocks: Collection[str]) -> dict[str, ColumnOutline]:
    looks = {}
    for feature, values in zip(data.features, data.X.T, strict=True):
        if feature.name in names:
            known = present(values)
            missing = len(values) - len(known)
            if feature.kind != "numeric":
                labels = int(np.count_nonzero(np.bincount(known.astype(np.intp))))
                looks[feature.name] = ColumnOutline(missing, labels=labels)
            else:
                low, high = (float(known.min()), float(known.max())) if len(known) else (None, None)
                looks[feature.name] = ColumnOutline(missing, low, high, is_clock=feature.name in clocks)
    return looks
