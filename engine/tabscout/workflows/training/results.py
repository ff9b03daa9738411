"""What training gives."""

from collections.abc import Mapping
from dataclasses import dataclass

from tabscout.core.display import Displayed
from tabscout.workflows.data.about import About


@dataclass(frozen=True)
class Member:
    """A part of the stored model, with the rows that it was fitted on. A stacker's parts have no weight."""

    model: str
    description: str
    weight: float | None
    rows: int


@dataclass(frozen=True)
class Training(Displayed):
    """`score` comes from `scored_rows` rows that had no part in choosing or fitting what they scored.

    `model` is one model's name, or `blend`, `voting` or `stacking`. `tried` counts the models and settings.
    """

    about: About
    path: str
    model: str
    members: tuple[Member, ...]
    metric: str
    score: float
    standard_error: float
    scored_rows: int
    baseline: float
    tried: int
    failures: Mapping[str, str]
    seconds: float
    script: str | None = None
