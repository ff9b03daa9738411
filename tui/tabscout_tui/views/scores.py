"""Scores as cells, each in its metric's own format."""

from tabscout.tasks.metrics import METRICS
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


def baseline_sentence(metric: str, baseline: float) -> str:
    entry = METRICS[metric]
    return f"{entry.baseline_phrase.capitalize()} scores {entry.format(baseline)}."


def holds_for(about: DatasetSummary) -> str:
    """What follows a headline score: the new rows that it holds for, and any figure for other ones."""
    if about.validation is None:
        return ""
    words, other = f" on {about.validation.holds_for}", about.validation.alternative
    if other is None:
        return words
    score = METRICS[other.metric].format(other.score)
    return f"{words}, and about {score} on {other.holds_for} in a quick trial"
