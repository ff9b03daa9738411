"""What each step of a recipe has learned, and what it did to each column."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabscout.preparing.fitting import FittedStep
from tabscout.preparing.preparer import Preparer
from tabscout.preparing.recipe import RecipeStep
from tabscout.stats.arrays import present
from tabscout.tasks.labeled_data import LabeledData


@dataclass(frozen=True)
class ColumnOutline:
    """A column at a glance: the range of its numbers, or how many labels it has."""

    missing: int
    minimum: float | None = None
    maximum: float | None = None
    labels: int | None = None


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
    """What one fitted step does to the columns and rows."""

    step: str
    action: str
    method: str
    sees_class: bool
    columns: tuple[ColumnChange, ...]
    rows_fitted: int = 0
    rows_dropped: int = 0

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
    before, after = (_looks(stage.before, names), _looks(stage.after, names)) if stage else ({}, {})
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
    rows = (len(stage.before), len(stage.before) - len(stage.after)) if stage else ()
    return StepReport(str(step), step.action, step.method, preparer.sees_class, columns, *rows)


def _looks(data: LabeledData, names: Mapping[str, object]) -> dict[str, ColumnOutline]:
    looks = {}
    for feature, values in zip(data.features, data.X.T, strict=True):
        if feature.name in names:
            known = present(values)
            missing = len(values) - len(known)
            if feature.kind != "numeric":
                labels = int(np.count_nonzero(np.bincount(known.astype(np.intp))))
                looks[feature.name] = ColumnOutline(missing, labels=labels)
            else:
                extremes = (float(known.min()), float(known.max())) if len(known) else (None, None)
                looks[feature.name] = ColumnOutline(missing, *extremes)
    return looks
