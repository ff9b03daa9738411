"""Scores as cells, each in its metric's own format."""

import math
from collections.abc import Sequence

from tabscout.tasks.error_totals import ErrorSizes
from tabscout.tasks.metrics import METRICS, format_quantity
from tabscout.workflows.data.dataset_summary import DatasetSummary
from tabscout_tui.views.blocks import Number
from tabscout_tui.views.numbers import ABSENT


def score_cell(metric: str, score: float | None) -> Number:
    return ABSENT if score is None else Number(score, METRICS[metric].format(score))


def difference_cell(metric: str, difference: float | None, sign: str = "", more_decimals: int = 0) -> Number:
    """A difference between scores, or a standard error. `sign` goes before it."""
    if difference is None:
        return ABSENT
    return Number(difference, sign + METRICS[metric].format_difference(difference, more_decimals))


def close_figures(values: Sequence[float]) -> list[Number]:
    """Values of one quantity, with the digits that tell them apart however far they are from zero."""
    width, size = max(values) - min(values), max(map(abs, values))
    more_digits = int(math.log10(size / width)) if 0 < width < size < math.inf else 0
    return [Number(value, format_quantity(value, min(15, 4 + more_digits))) for value in values]


def baseline_sentence(metric: str, baseline: float) -> str:
    entry = METRICS[metric]
    why = (
        ", as rare classes count as much as common ones"
        if entry.by_class and entry.uses == "decisions"
        else ""
    )
    return f"{entry.baseline_phrase.capitalize()} scores {entry.format(baseline)}{why}."


def errors_sentence(errors: ErrorSizes, target: str | None = None) -> str:
    """A quantity's errors beside those of the baseline."""
    units = f"the units of {target}" if target else "the target's units"
    return f"In {units}: {_errors(errors.rmse, errors.mae)}. {guessing_sentence(errors)}"


def guessing_sentence(errors: ErrorSizes) -> str:
    return f"Always guessing the mean: {_errors(errors.baseline_rmse, errors.baseline_mae)}."


def _errors(rmse: float, mae: float) -> str:
    return f"RMSE {format_quantity(rmse)}, MAE {format_quantity(mae)}"


def holds_for(about: DatasetSummary, metric: str | None = None) -> str:
    """What follows a headline score: the new rows that it holds for, and any figure for other ones.

    That figure's metric is named if it is not the headline's `metric`.
    """
    if about.validation is None:
        return ""
    words, other = f" on {about.validation.holds_for}", about.validation.alternative
    if other is None:
        return words
    score = METRICS[other.metric].format(other.score)
    if metric not in (None, other.metric):
        score += f" {METRICS[other.metric].label}"
    return f"{words}, and about {score} on {other.holds_for} in a quick trial"
