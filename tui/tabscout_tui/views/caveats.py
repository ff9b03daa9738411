"""What stands beside a score: the columns that it may owe too much to, and the warnings on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tabscout.core.message import Hint, Message, Public
from tabscout.tasks.metrics import METRICS
from tabscout.workflows.data.dataset_summary import DatasetSummary
from tabscout.workflows.data.suspects import SuspectColumns
from tabscout_tui.views.blocks import Line

if TYPE_CHECKING:
    from tabscout.workflows.comparing.results import Comparison
    from tabscout.workflows.training.results import Training


HowToAnswer = Callable[[SuspectColumns], str]


def answer_options(suspect: SuspectColumns) -> str:
    keep = Hint("keep", list(suspect.columns))
    if not suspect.in_use:
        return Message("If so, use {}.", keep)
    if len(suspect.columns) > 1:
        return Message("If so, use {}; leave out any that is not with {}.", keep, Hint("ignore"))
    return Message("If so, use {}; if not, {}.", keep, Hint("ignore", list(suspect.columns)))


def caveat_lines(result: Comparison | Training, how_to_answer: HowToAnswer) -> list[Line]:
    lines = [_suspect_line(suspect, result.metric, how_to_answer) for suspect in result.suspects]
    return [*lines, *(Line(warning, "warning") for warning in result.warnings)]


def unanswered(result: Comparison | Training) -> list[str]:
    """The columns in use that the score is in doubt for."""
    doubted = (suspect for suspect in result.suspects if suspect.in_use and not suspect.confirmed)
    return list(dict.fromkeys(name for suspect in doubted for name in suspect.columns))


def without_warnings(result: Comparison | Training) -> DatasetSummary:
    """A note that stands beside the score is not given twice."""
    return replace(result.about, notes=tuple(note for note in result.notes if note not in result.warnings))


def listed(columns: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(columns[:-1]), columns[-1]]))


def question(suspect: SuspectColumns) -> str:
    if suspect.reason == "key":
        return "Is it a real feature?"
    return f"{'Is it' if len(suspect.columns) == 1 else 'Are they'} known at prediction time?"


def _evidence(suspect: SuspectColumns, metric: str) -> str:
    names, them = listed(suspect.columns), "it" if len(suspect.columns) == 1 else "them"
    key = "may be a key" if suspect.in_use else "is left out as a key"
    finding = {
        "dominant": f"Most of the score rests on {names}",
        "missingness": f"The missing values of {names} follow the target",
        "key": f"{names} {key}, but predicts the target",
    }[suspect.reason]
    full, reduced = map(METRICS[metric].format, (suspect.score_with, suspect.score_without))
    return f"{finding}: a quick model scores {full} with {them} and {reduced} without."


def _suspect_line(suspect: SuspectColumns, metric: str, how_to_answer: HowToAnswer) -> Line:
    if suspect.confirmed:
        return Line(f"{_evidence(suspect, metric)} Kept, as you asked.", "dim")
    asked = Public(f"{_evidence(suspect, metric)} {question(suspect)}")
    return Line(Message("{} {}", asked, how_to_answer(suspect)), "warning")
