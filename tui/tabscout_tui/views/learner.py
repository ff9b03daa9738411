"""How good the meta-learners are."""

from __future__ import annotations

from math import isfinite, isnan
from typing import TYPE_CHECKING

from tabscout.tasks.metrics import METRICS
from tabscout_tui.views.blocks import Cell, Chart, Grid, Line, Number, View
from tabscout_tui.views.numbers import ABSENT, count, percent
from tabscout_tui.views.scores import difference_cell

if TYPE_CHECKING:
    from tabscout.advising.self_evaluation import LearnerScore
    from tabscout.workflows.advice.learner import Evaluation, MetaTree

THESIS = "The thesis reports an accuracy of 36% for its tree, on its own 25 datasets."


def heading(evaluation: Evaluation) -> Line:
    sizes = f"{evaluation.datasets:,} datasets, {evaluation.large_datasets:,} large"
    return Line(f"By {METRICS[evaluation.metric].label}, on unseen families ({sizes})", "heading")


def standings_grid(evaluation: Evaluation) -> Grid:
    rows: list[list[Cell]] = [
        [
            s.learner,
            difference_cell(evaluation.metric, _known(s.regret), more_decimals=1),
            _ratio(s.regret_ratio),
            _ratio(s.large_regret_ratio),
            _ratio(s.spearman),
            percent(_known(s.accuracy)),
            percent(_known(s.accuracy_among_five)),
        ]
        for s in evaluation.standings
    ]
    header = ["learner", "regret", "ratio", "large", "Spearman", "accuracy", "of five"]
    width = len(header) if _is_classification(evaluation) else -1  # The thesis's five are classifiers.
    return Grid(header[:width], [row[:width] for row in rows])


def notes_view(evaluation: Evaluation) -> View:
    name = evaluation.standings[0].learner
    lines = [Line(evaluation.note, "warning")] if evaluation.note else []
    if partly := [
        f"{s.learner} on {s.datasets:,}" for s in evaluation.standings if s.datasets < evaluation.datasets
    ]:
        lines.append(Line(f"Judged on only some of the datasets: {', '.join(partly)}."))
    if isfinite(evaluation.interval_coverage):
        lines.append(
            Line(f"The 80% intervals of {name} hold {evaluation.interval_coverage:.1%} of the scores.")
        )
    if isfinite(evaluation.time_factor):
        lines.append(Line(f"Its median time estimate is off by a factor of {evaluation.time_factor:.2f}."))
    if _is_classification(evaluation) and any(s.learner == "tree" for s in evaluation.standings):
        lines.append(Line(THESIS, "dim"))
    return [*lines, *(Line(text, "dim") for text in _key(evaluation))]


def _is_classification(evaluation: Evaluation) -> bool:
    return METRICS[evaluation.metric].task == "classification"


def _unit(evaluation: Evaluation) -> str:
    metric = METRICS[evaluation.metric]
    return "points" if metric.percent else metric.label


def _key(evaluation: Evaluation) -> list[str]:
    is_classification = _is_classification(evaluation)
    return [
        f"regret: {_unit(evaluation)} lost against the best model."
        + ("" if is_classification else " Below 0, an R² of r counts as r / (1 - r)."),
        "ratio: to the regret of `average`, the model that is best on average.",
        "large: that ratio on tables of 5,000 rows or more.",
        "accuracy: the pick is the best model."
        + (" of five: among the thesis's models." if is_classification else ""),
        "measuring: every model measured again, on other folds.",
    ]


def confusion_view(evaluation: Evaluation, standing: LearnerScore) -> View:
    """Columns are numbered like the rows, so that eleven models fit 80 columns."""
    table = standing.confusion
    shown = [i for i, row in enumerate(table) if sum(row) or any(other[i] for other in table)]
    rows: list[list[Cell]] = [
        [f"{place:2} {evaluation.models[i]}", *(count(table[i][j]) if table[i][j] else ABSENT for j in shown)]
        for place, i in enumerate(shown, 1)
    ]
    return [
        Line(f"The best model (down) and the pick of {standing.learner} (across)", "heading"),
        Grid(["", *map(str, range(1, len(shown) + 1))], rows),
    ]


def curves_view(evaluation: Evaluation) -> View:
    series = {
        name: [(size, METRICS[evaluation.metric].shown(regret)) for size, regret in curve if isfinite(regret)]
        for name, curve in evaluation.curves.items()
    }
    return (
        [Chart("datasets in the base", f"Regret in {_unit(evaluation)}", series, log_x=True)]
        if any(series.values())
        else []
    )


def evaluation_view(evaluation: Evaluation, brief: bool = False) -> View:
    summary: View = [heading(evaluation), standings_grid(evaluation), *notes_view(evaluation)]
    if brief:
        return [block for block in summary if not (isinstance(block, Line) and block.tone == "dim")]
    return [
        *summary,
        Line(),
        *confusion_view(evaluation, evaluation.standings[0]),
        Line(),
        *curves_view(evaluation),
    ]


def tree_view(tree: MetaTree) -> View:
    title = f"The winner by {METRICS[tree.metric].label}, from {tree.datasets:,} datasets"
    note = [Line(tree.note, "warning")] if tree.note else []
    return [Line(title, "heading"), *note, *map(Line, tree.lines)]


def _known(value: float) -> float | None:
    return None if isnan(value) else value


def _ratio(value: float) -> Number:
    return ABSENT if isnan(value) else Number(value, f"{value:.2f}")
