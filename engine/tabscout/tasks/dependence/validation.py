"""The validation that a score was taken under. This module stays light, for the command line and the app."""

from dataclasses import dataclass
from typing import Literal

from tabscout.core.message import Message

Kind = Literal["random", "time", "blocked", "group", "near_copies", "clusters", "originals", "test"]


@dataclass(frozen=True)
class AlternativeValidation:
    """The quick model's score for the other new rows that the table allows, and the option that chooses."""

    holds_for: str
    metric: str
    score: float
    advice: str


@dataclass(frozen=True)
class Validation:
    """How rows are split, and why. `holds_for` names the new rows that a score then holds for.

    `time` and `group` name the columns that the splits follow. One that was `given` has not been tested.
    """

    kind: Kind = "random"
    reason: str = Message("No harder split scores clearly lower than random folds.")
    holds_for: str = Message("new rows like these")
    time: str | None = None
    group: tuple[str, ...] = ()
    alternative: AlternativeValidation | None = None
    given: bool = False
