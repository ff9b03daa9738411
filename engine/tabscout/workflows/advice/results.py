"""What `recommend` gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tabscout.core.display import Displayed
from tabscout.workflows.data.about import About

if TYPE_CHECKING:
    from tabscout.advising.steering import SteeringResult

# A range that holds four scores in five is this many standard errors wide.
RANGE_ERRORS = 2.56
MIN_STANDARD_ERROR = 0.003


@dataclass(frozen=True)
class Ranked:
    """What is expected of one model.

    `low` to `high` holds the measured score four times in five. `chance` is that of being within a point
    of the best. `expected_seconds` is the CPU time to train on the whole file, on this machine.
    """

    model: str
    expected_score: float | None
    low: float | None
    high: float | None
    chance: float | None
    expected_seconds: float | None
    reasons: tuple[str, ...]

    @property
    def standard_error(self) -> float:
        """That of the expected score, as its range implies."""
        width = 0.0 if self.low is None or self.high is None else self.high - self.low
        return max(MIN_STANDARD_ERROR, width / RANGE_ERRORS)


@dataclass(frozen=True)
class Similar:
    """A known dataset, and what won on it. `distance` is in standard deviations of the meta-features."""

    dataset: str
    origin: str
    distance: float
    rows: float | None
    best: str
    score: float | None


@dataclass(frozen=True)
class Advice(Displayed):
    """The models in order of merit. `warnings` are to be read first.

    `metric` is that of the scores here: the one asked for, or else its fallback. `baseline` is the score of
    always answering the commonest class, and the task is `hopeless` if no model clearly beats that.
    """

    about: About
    metric: str
    learner: str
    baseline: float
    hopeless: bool
    warnings: tuple[str, ...]
    ranking: tuple[Ranked, ...]
    similar: tuple[Similar, ...]
    steered: SteeringResult | None = None

    @property
    def best(self) -> str:
        return self.ranking[0].model
