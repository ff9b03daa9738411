"""One column closely: how its values spread, by class, and what it goes with."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Annotated, Unpack

import numpy as np

from tabscout.core.arguments import Bounds, checked
from tabscout.core.display import Displayed
from tabscout.core.progress import Progress, silent
from tabscout.profiling.coded import SHAPE_BINS, quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.where import Where, matches
from tabscout.workflows.data.dataset import Source, as_dataset
from tabscout.workflows.exploring.associations import Pair, related
from tabscout.workflows.exploring.profile import ColumnSummary, shown_values, summarize
from tabscout.workflows.keywords import ReadingKeywords

MAX_HISTOGRAM_BARS = 18
RELATED = 5
MINUTE, HOUR, DAY = 60, 3600, 86_400


@dataclass(frozen=True)
class Bar:
    """A value or a range: its share of the rows, and each class's share of those, the largest first."""

    rows: Where
    share: float
    classes: Mapping[str, float]


@dataclass(frozen=True)
class ColumnDetail(Displayed):
    column: ColumnSummary
    bars: tuple[Bar, ...]
    related: tuple[Pair, ...]
    sampled_rows: int | None  # What the bars rest on, if not on all rows.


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
    evidence = roles.examined.evidence
    shown = evidence.profile.shown(profiled)
    wheres = list(_ranges(shown, evidence, bars))
    if shown.missing:
        wheres.append(Where(shown.name, (None,)))
    cells, sampled = shown_values(shown, evidence), len(evidence.classes)
    names = evidence.class_labels if evidence.has_classes and profiled is not roles.target else []

    def bar(where: Where) -> Bar:
        classes = evidence.classes[matches(cells, where).to_numpy()]
        counts = np.bincount(classes, minlength=len(names) + 1)[1 : len(names) + 1]
        shares = {
            names[at]: float(counts[at] / counts.sum())
            for at in (-counts).argsort(kind="stable")
            if counts[at]
        }
        return Bar(where, len(classes) / max(1, sampled), shares)

    return ColumnDetail(
        summarize(profiled, roles),
        tuple(map(bar, wheres)),
        tuple(related(evidence, profiled.name, RELATED)),
        sampled if sampled < evidence.profile.rows else None,
    )


def _ranges(column: ColumnProfile, evidence: Evidence, most: int) -> Iterator[Where]:
    if column.kind not in ("numeric", "datetime"):
        for label in islice(column.parsing.levels or column.counts, most):
            yield Where(column.name, (label,))
        return
    numbers = quantities(shown_values(column, evidence))
    numbers = numbers[np.isfinite(numbers)]
    if len(distinct := np.unique(numbers)) <= SHAPE_BINS:
        yield from (Where(column.name, (value,)) for value in distinct.tolist())
        return
    low, high = np.quantile(numbers, [0.01, 0.99])
    low, high = (low, high) if high > low else distinct[[0, -1]]
    bars = min(most, MAX_HISTOGRAM_BARS)
    edges = _round_edges(low, high, bars, _edge_unit(column, (high - low) / bars))
    for start, end in pairwise([None, *edges, None]):
        yield Where(column.name, low=start, high=end)


def _edge_unit(column: ColumnProfile, width: float) -> float:
    """What the edges of bars about this wide are counted in: days, hours, minutes, or else ones."""
    if column.kind == "datetime":
        return DAY
    if column.parsing.unit:
        return next((unit for unit in (HOUR, MINUTE) if width > unit / 3), 1)
    return 1


def _round_edges(low: float, high: float, bars: int, unit: float) -> list[float]:
    """Edges at multiples of 1, 2 or 5 times a power of ten of the unit."""
    least = (high / unit - low / unit) / bars
    power = 10 ** np.floor(np.log10(least))
    step = unit * next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    edges = (np.floor(low / step) + np.arange(1, bars + 1)) * step
    return sorted({float(f"{edge:.15g}") for edge in edges if edge <= high}) or [float(high)]
