"""Conformal prediction intervals, as a model file holds them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tabscout.core.errors import ArgumentError, TabscoutError
from tabscout.core.message import Hint, Message
from tabscout.models.predictors.predictor import Predictor
from tabscout.models.predictors.storing import predictor_from_plain, predictor_to_plain
from tabscout.reading.column_summary import as_finite, as_shares
from tabscout.stats.arrays import Floats

FARTHEST = 1e30  # In the spread model's inputs, its negative stands for a missing value.


@dataclass(frozen=True, eq=False)
class ConformalIntervals:
    """Bounds that are the prediction plus a quantile of the normalized residuals, times the row's spread.

    `root_spread` gives the square root of a row's usual error, from its prediction and some of its `columns`.
    The residuals of so many `rows` fall below `lower`, and above `upper`, in the shares that `tails` lists.
    """

    root_spread: Predictor
    columns: tuple[int, ...]
    rows: int
    tails: tuple[float, ...]
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    is_never_negative: bool

    def check_level(self, level: float) -> None:
        if not 0 < level < 1:
            raise ArgumentError(f"level is {level:g}, but must be between 0 and 1, such as 0.9 for 90%.")
        highest = 1 - 2 * self.tails[0]
        if level > highest + 1e-9:
            raise TabscoutError(
                Message(
                    "The model's {:,} calibration rows cannot back a level of {}. "
                    "Use {} or less, or train on more rows.",
                    self.rows,
                    level,
                    Hint("level", np.floor(1000 * highest + 1e-6).item() / 1000),
                )
            )

    def bounds(self, X: Floats, predicted: Floats, level: float) -> Floats:
        """A row of the lower and the upper bound for each of `X`. They always enclose its prediction."""
        if not len(X):
            return np.empty((0, 2))
        lower, upper = (np.interp((1 - level) / 2, self.tails, side) for side in (self.lower, self.upper))
        spread = self.root_spread.outputs(spread_inputs(X, self.columns, predicted)).matrix ** 2
        bounds = predicted[:, None] + spread * [min(lower, 0), max(upper, 0)]
        return np.asarray(bounds.clip(0) if self.is_never_negative else bounds)

    def to_plain(self) -> dict[str, Any]:
        return vars(self) | {"root_spread": predictor_to_plain(self.root_spread)}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any], width: int) -> Self:
        """For a matrix of this `width`. Damage raises TypeError, ValueError or LookupError."""
        columns, tails = tuple(map(int, plain["columns"])), as_shares(plain["tails"])
        lower, upper = as_finite(plain["lower"]), as_finite(plain["upper"])
        is_table = len(tails) == len(lower) == len(upper) > 0 and list(tails) == sorted(tails)
        if not (is_table and all(0 <= column < width for column in columns)):
            raise ValueError("its intervals do not match its columns")
        root_spread = predictor_from_plain(plain["root_spread"], 1 + len(columns), 0, tuple)
        rows, is_never_negative = int(plain["rows"]), bool(plain["is_never_negative"])
        return cls(root_spread, columns, rows, tails, lower, upper, is_never_negative)


def spread_inputs(X: Floats, columns: tuple[int, ...], predicted: Floats) -> Floats:
    cells = np.column_stack([predicted, X[:, list(columns)]]).clip(-FARTHEST, FARTHEST)
    return np.asarray(np.nan_to_num(cells, nan=-FARTHEST))
