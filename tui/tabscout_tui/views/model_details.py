"""Where one model errs, and which columns it needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.blocks import Block, Cell, Chart, Grid, Line, View
from tabscout_tui.views.numbers import count, percent
from tabscout_tui.views.scores import difference_cell, errors_sentence

if TYPE_CHECKING:
    from tabscout.models.residuals import BinnedValues
    from tabscout.workflows.comparing.results import ModelDetails

MAX_MATRIX_CLASSES = 12
MAX_IMPORTANT = 25
BAR_WIDTH = 20


def details_view(details: ModelDetails) -> View:
    return [*(_classes_view(details) if details.classes else _values_view(details)), *_importances(details)]


def _classes_view(details: ModelDetails) -> Iterator[Block]:
    labels = [c.class_ for c in details.classes]
    small = len(labels) <= MAX_MATRIX_CLASSES
    rows: list[list[Cell]] = []
    for index, c in enumerate(details.classes):
        wrong, label = max((n * (at != index), labels[at]) for at, n in enumerate(c.confusion))
        mistakes: list[Cell] = (
            [*map(count, c.confusion)] if small else [f"{label} ({wrong:,})" if wrong else ""]
        )
        rows.append([c.class_, count(c.rows), percent(c.precision), percent(c.recall), *mistakes])
    decided = [f"→{label}" for label in labels] if small else ["most taken for"]
    yield Line(f"{details.model}: scored rows by true class, and by the class predicted", "heading")
    yield Grid(["class", "rows", "precision", "recall", *decided], rows)


def _values_view(details: ModelDetails) -> Iterator[Block]:
    bins, predicted = details.bins, [each.predicted for each in details.bins]

    def chart(label: str, values: Sequence[BinnedValues], perfect: Sequence[float]) -> Chart:
        series = {
            "mean": [each.mean for each in values],
            "90% are below": [each.high for each in values],
            "10% are below": [each.low for each in values],
            "perfect": perfect,
        }
        points = {name: list(zip(predicted, ys, strict=True)) for name, ys in series.items()}
        return Chart("predicted value", label, points)

    yield Line(f"{details.model}: the scored rows, in bins of like predictions", "heading")
    if details.errors:
        yield Line(errors_sentence(details.errors))
    if len(bins) < 2:
        yield Line("There are no charts: the rows are too few, or their predictions too alike.", "dim")
        return
    yield chart("Actual value", [each.actual for each in bins], predicted)
    yield Line()
    yield chart("Residual (actual less predicted)", [each.residual for each in bins], [0.0] * len(bins))


def _importances(details: ModelDetails) -> Iterator[Block]:
    if not (important := details.importance[:MAX_IMPORTANT]):
        return
    metric, most = METRICS[details.metric], important[0].loss
    losses: list[list[Cell]] = [
        [
            i.column,
            difference_cell(details.metric, i.loss),
            difference_cell(details.metric, i.standard_error, sign="±"),
            "█" * round(BAR_WIDTH * i.loss / most) if most > 0 else "",
        ]
        for i in important
    ]
    change = f"How much the {metric.label} {'falls' if metric.greater_is_better else 'rises'}"
    title = f"Points of {metric.label} lost" if metric.percent else change
    yield Line()
    yield Line(f"{title} when a column is shuffled", "heading")
    yield Grid(["column", "loss", "error", ""], losses)
    if more := len(details.importance) - len(important):
        yield Line(f"{more:,} more columns lose less.", "dim")
    if details.untested:
        yield Line(f"Not shuffled, as they explain least of the target: {details.untested:,}.", "dim")
