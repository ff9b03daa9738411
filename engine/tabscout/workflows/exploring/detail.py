"""One column closely: how its values spread, how the target goes with them, and what it correlates with."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Unpack

import numpy as np

from tabscout.core.arguments import Bounds, checked
from tabscout.core.display import NotebookDisplay
from tabscout.core.progress import Progress, silent
from tabscout.profiling.coded_columns import quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.histogram import histogram_bins
from tabscout.profiling.row_condition import RowCondition, matches
from tabscout.reading.parsing import Unit
from tabscout.workflows.data.dataset import Source, as_dataset
from tabscout.workflows.exploring.associations import ColumnPair, related
from tabscout.workflows.exploring.profile import ColumnSummary, shown_values, summarize
from tabscout.workflows.keywords import ReadingKeywords

RELATED = 5


@dataclass(frozen=True)
class ValueBar:
    """A value or a range: its share of the rows, and each class's share of those, the largest first.

    A numeric target has its `mean` in place of classes, over the `mean_rows` sampled rows that have one.
    """

    rows: RowCondition
    share: float
    classes: Mapping[str, float]
    mean: float | None = None
    mean_rows: int = 0


@dataclass(frozen=True)
class ColumnDetail(NotebookDisplay):
    """A column's summary, its distribution with the target's, and the columns most associated with it."""

    column: ColumnSummary
    bars: tuple[ValueBar, ...]
    related: tuple[ColumnPair, ...]
    sampled_rows: int | None  # What the bars rest on, if not on all rows.
    target: str | None = None
    target_unit: Unit = ""


@checked
def column_detail(
    source: Source,
    column: str,
    progress: Progress = silent,
    *,
    bars: Annotated[int, Bounds(1)] = 9,
    **reading: Unpack[ReadingKeywords],
) -> ColumnDetail:
    """A histogram of a quantity, or the commonest labels, in about so many `bars`; then the missing cells."""
    dataset = as_dataset(source, reading)
    roles, profiled = dataset.roles(progress), dataset.column(column, progress)
    evidence = roles.checked.evidence
    shown = evidence.profile.shown(profiled)
    wheres = list(_ranges(shown, evidence, bars))
    if shown.missing:
        wheres.append(RowCondition(shown.name, (None,)))
    cells, sampled = shown_values(shown, evidence), len(evidence.classes)
    names = evidence.class_labels if evidence.has_classes and profiled is not roles.target else []

    def bar(where: RowCondition) -> ValueBar:
        rows = matches(cells, where).to_numpy()
        if evidence.has_quantity and profiled is not roles.target:
            values = evidence.quantity[rows & evidence.labelled]
            # A power of two scales exactly, and keeps the sum of huge values from overflowing.
            scale = 2.0 ** len(values).bit_length()
            mean = float(np.mean(values / scale)) * scale if len(values) else None
            return ValueBar(where, float(rows.mean()), {}, mean, len(values))
        classes = evidence.classes[rows]
        counts = np.bincount(classes, minlength=len(names) + 1)[1 : len(names) + 1]
        shares = {
            names[at]: float(counts[at] / counts.sum())
            for at in (-counts).argsort(kind="stable")
            if counts[at]
        }
        return ValueBar(where, len(classes) / max(1, sampled), shares)

    return ColumnDetail(
        summarize(profiled, roles),
        tuple(map(bar, wheres)),
        tuple(related(evidence, profiled.name, RELATED)),
        sampled if sampled < evidence.profile.rows else None,
        roles.target.name if roles.has_target else None,
        roles.target.parsing.unit,
    )


def _ranges(column: ColumnProfile, evidence: Evidence, most: int) -> Iterator[RowCondition]:
    if column.kind not in ("numeric", "datetime"):
        for label in islice(column.parsing.levels or column.counts, most):
            yield RowCondition(column.name, (label,))
        return
    yield from histogram_bins(column, quantities(shown_values(column, evidence)), most)
