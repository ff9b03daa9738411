"""What the regression metrics' formulas are computed from: sums of errors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from tabscout.stats.arrays import Floats


@dataclass(frozen=True)
class ErrorTotals:
    """The sums of the rows' squared and absolute errors. `variation` is the first for predicting the mean."""

    rows: float
    squared: float
    absolute: float
    variation: float


@dataclass(frozen=True)
class Residuals(ErrorTotals):
    """The totals of rows in memory, with each row's error and its deviation from the mean."""

    errors: Floats
    deviations: Floats

    @classmethod
    def of(cls, y: Floats, predicted: Floats | float) -> Self:
        errors, deviations = y - predicted, y - y.mean()
        sums = (errors**2).sum(), abs(errors).sum(), (deviations**2).sum()
        return cls(len(y), float(sums[0]), float(sums[1]), float(sums[2]), errors, deviations)
