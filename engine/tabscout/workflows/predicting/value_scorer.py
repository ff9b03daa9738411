"""Summarizes and scores predicted values as they stream past, in flat memory."""

from dataclasses import dataclass

import numpy as np

from tabscout.stats.arrays import Floats, present
from tabscout.stats.moments import Moments
from tabscout.stats.sampling import Reservoir
from tabscout.tasks.error_totals import ErrorSizes, ErrorTotals
from tabscout.tasks.metrics import metrics_of

SAMPLED_VALUES = 100_000
BINS = 16


@dataclass(frozen=True)
class ValueDistribution:
    """A column of numbers. `low` and `high` are its first and last decile, and `histogram` spans its range.

    Those three and the median come from a uniform sample if it `is_sampled`.
    """

    rows: int
    mean: float
    minimum: float
    low: float
    median: float
    high: float
    maximum: float
    histogram: tuple[int, ...]
    is_sampled: bool


@dataclass(frozen=True)
class IntervalSummary:
    """Intervals that should hold the share `level` of true values. `coverage` is the share that they held."""

    level: float
    mean_width: float | None
    coverage: float | None


class StreamedValues:
    """The exact moments of a column of numbers, and a uniform sample of it."""

    def __init__(self) -> None:
        self._moments, self._reservoir = Moments(1), Reservoir(SAMPLED_VALUES, 1)

    @property
    def rows(self) -> int:
        return self._reservoir.rows

    @property
    def sample(self) -> Floats:
        return self._reservoir.sample[:, 0]

    def add(self, values: Floats) -> None:
        self._moments.add(values[None, :])
        self._reservoir.add(values[:, None])

    def figure(self, name: str) -> float:
        return float(self._moments.figures()[name][0])

    @np.errstate(all="ignore")
    def distribution(self) -> ValueDistribution | None:
        if not self.rows:
            return None
        mean, minimum, maximum = map(self.figure, ("mean", "minimum", "maximum"))
        low, median, high = np.quantile(self.sample, [0.1, 0.5, 0.9]).tolist()
        bins = np.searchsorted(np.linspace(minimum, maximum, BINS + 1)[1:-1], self.sample)
        histogram = tuple(np.bincount(bins, minlength=BINS).tolist())
        is_sampled = self.rows > len(self.sample)
        return ValueDistribution(self.rows, mean, minimum, low, median, high, maximum, histogram, is_sampled)


class ValueScorer:
    """Running totals of `predicted` values, and of their errors where the `true` ones are known."""

    def __init__(self) -> None:
        self.predicted, self.true = StreamedValues(), StreamedValues()
        self._squared = self._absolute = self._widths = 0.0
        self._covered = 0

    @property
    def scored_rows(self) -> int:
        return self.true.rows

    def add(self, predicted: Floats, true: Floats | None, bounds: Floats | None = None) -> None:
        """Count a batch. Rows that lack either value are not scored."""
        self.predicted.add(present(predicted))
        if bounds is not None:
            self._widths += float(np.diff(bounds).sum())
        if true is None:
            return
        if bounds is not None:
            self._covered += int(np.count_nonzero((bounds[:, 0] <= true) & (true <= bounds[:, 1])))
        is_scored = np.isfinite(true) & np.isfinite(predicted)
        self.true.add(true[is_scored])
        with np.errstate(over="ignore"):
            errors = true[is_scored] - predicted[is_scored]
            self._squared += float((errors**2).sum())
            self._absolute += float(np.abs(errors).sum())

    def scores(self) -> dict[str, float]:
        """Empty if no row was scored. A metric without a unit needs true values that differ."""
        if not self.scored_rows:
            return {}
        totals = self._totals()
        varies = 0 < totals.variation < np.inf
        return {m.name: m.formula(totals) for m in metrics_of("regression") if m.in_units or varies}

    @np.errstate(all="ignore")
    def errors(self) -> ErrorSizes | None:
        if not self.scored_rows:
            return None
        deviation = np.abs(self.true.sample - self.true.figure("mean")).mean()
        return ErrorSizes.of(self._totals(), float(deviation))

    def intervals(self, level: float) -> IntervalSummary:
        width = self._widths / self.predicted.rows if self.predicted.rows else None
        return IntervalSummary(level, width, self._covered / self.scored_rows if self.scored_rows else None)

    def _totals(self) -> ErrorTotals:
        rows = self.scored_rows
        variation = self.true.figure("variance") * (rows - 1) if rows > 1 else 0.0
        return ErrorTotals(rows, self._squared, self._absolute, variation)
