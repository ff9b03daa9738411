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


@dataclass(frozen=True)
class ErrorSizes:
    """Errors in the target's units, and those of always guessing the scored rows' mean."""

    mae: float
    rmse: float
    baseline_mae: float
    baseline_rmse: float

    @classmethod
    def of(cls, totals: ErrorTotals, mean_deviation: float) -> Self:
        rmse, baseline_rmse = ((total / totals.rows) ** 0.5 for total in (totals.squared, totals.variation))
        return cls(totals.absolute / totals.rows, rmse, mean_deviation, baseline_rmse)

    @classmethod
    def of_rows(cls, y: Floats, predicted: Floats) -> Self:
        residuals = Residuals.of(y, predicted)
        return cls.of(residuals, float(abs(residuals.deviations).mean()))
