"""Mergeable moments of many columns at once, by Pébay's formulas (Sandia report SAND2008-6212)."""

import numpy as np

from tabscout.stats.arrays import Floats

_CACHED_VALUES = 2**16  # Columns are taken in groups that fit the processor's cache.


class Moments:
    """The count, range and central sums of the finite values of each of `width` columns."""

    def __init__(self, width: int) -> None:
        self.count, self.infinite = np.zeros((2, width))
        self.minimum, self.maximum = np.full((2, width), np.nan)
        # Values are taken relative to an early one, so that a large offset costs no digits.
        self._origin = np.full(width, np.nan)
        self._mean, self._m2, self._m3, self._m4 = np.zeros((4, width))

    def add(self, values: Floats) -> None:
        """Take a batch that has a row for each column, with NaN for missing."""
        step = max(1, _CACHED_VALUES // max(1, values.shape[1]))
        with np.errstate(all="ignore"):
            parts = [
                self._summarize(values[start : start + step], slice(start, start + step))
                for start in range(0, len(values) if values.size else 0, step)
            ]
            if parts:
                self._merge(*np.concatenate(parts, axis=1))

    def _summarize(self, values: Floats, columns: slice) -> Floats:
        low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        if np.isinf(low).any() or np.isinf(high).any():
            infinite = np.isinf(values)
            self.infinite[columns] += infinite.sum(axis=1)
            return self._summarize(np.where(infinite, np.nan, values), columns)
        origin = self._origin[columns]
        np.copyto(origin, np.clip(0, low, high), where=np.isnan(origin))
        absent = np.flatnonzero(np.isnan(values))
        count = values.shape[1] - np.bincount(absent // values.shape[1], minlength=len(values))
        deviations = np.subtract(values, origin[:, None], order="C")
        deviations.put(absent, 0)
        mean = deviations.sum(axis=1) / np.maximum(count, 1)
        deviations -= mean[:, None]
        deviations.put(absent, 0)
        squares = deviations * deviations
        # Unlike a dot product, einsum adds in the same order on any number of cores.
        m3, m4 = np.einsum("ij,ij->i", squares, deviations), np.einsum("ij,ij->i", squares, squares)
        return np.array([count, low, high, mean, squares.sum(axis=1), m3, m4])

    def _merge(
        self, count: Floats, low: Floats, high: Floats, mean: Floats, m2: Floats, m3: Floats, m4: Floats
    ) -> None:
        total = self.count + count
        old, new = self.count / np.maximum(total, 1), count / np.maximum(total, 1)
        gap, weight = mean - self._mean, self.count * new
        self._m4 += (
            m4
            + gap**4 * weight * (old * old - old * new + new * new)
            + 6 * gap**2 * (old * old * m2 + new * new * self._m2)
            + 4 * gap * (old * m3 - new * self._m3)
        )
        self._m3 += m3 + gap**3 * weight * (old - new) + 3 * gap * (old * m2 - new * self._m2)
        self._m2 += m2 + gap**2 * weight
        self._mean += gap * new
        self.count = total
        self.minimum, self.maximum = np.fmin(self.minimum, low), np.fmax(self.maximum, high)

    def figures(self) -> dict[str, Floats]:
        """Named as in `ColumnProfile`; NaN where a figure is not defined."""
        with np.errstate(all="ignore"):
            spread = np.where(self.maximum > self.minimum, self._m2 / self.count, np.nan)
            return {
                "minimum": self.minimum,
                "maximum": self.maximum,
                "mean": self._origin + self._mean,
                "variance": np.where(self.count > 1, self._m2 / (self.count - 1), np.nan),
                "skewness": self._m3 / self.count / spread**1.5,
                "kurtosis": self._m4 / self.count / spread**2 - 3,
            }
