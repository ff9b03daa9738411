"""One model's place in the advice. This module stays light, for the command line and the app."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

# A range that holds four scores in five is this many standard errors wide.
RANGE_ERRORS = 2.56
MIN_STANDARD_ERROR = 0.003


@dataclass(frozen=True)
class RankedModel:
    """What is expected of one model.

    `low` to `high` holds the measured score four times in five. `chance` is the probability of being within
    a point, or 0.01 in R², of the best. `expected_seconds` is the CPU time to train on the whole file, on
    this machine.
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

    def converted(self, convert: Callable[[float], float]) -> Self:
        """The same forecast on another scale. `convert` may rise or fall."""
        if self.expected_score is None:
            return self
        score = convert(self.expected_score)
        if self.low is None or self.high is None:
            return replace(self, expected_score=score)
        low, high = sorted(map(convert, (self.low, self.high)))
        return replace(self, expected_score=score, low=low, high=high)
