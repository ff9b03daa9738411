"""Numbers become intervals, closed on the right. A label shows the very cut that is applied."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tabscout.preparing.cut_points import chi2_cuts, chimerge_cuts, cuts_at, intervals_of, mdl_cuts
from tabscout.preparing.preparer import ColumnParameters, Preparer
from tabscout.reading.durations import clock_text
from tabscout.reading.numbers import number_text
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.labeled_data import Feature

SHORT_DIGITS = 10
MIN_DIGITS = 6


def cut_texts(parameters: ColumnParameters) -> list[str]:
    """Times are given as clock text, unless that would round a cut."""
    cuts = parameters["cuts"]
    is_clock = parameters.get("clock") and all(round(cut, 3) == cut for cut in cuts)
    return list(map(clock_text if is_clock else number_text, cuts))


def interval_labels(cuts: Sequence[str]) -> tuple[str, ...]:
    edges = ["-inf", *cuts, "inf"]
    return tuple(f"({low}, {high}{')' if high == 'inf' else ']'}" for low, high in pairwise(edges))


def interval_codes(values: Floats, cuts: Sequence[float] | Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, intervals_of(values, cuts))


def readable(cuts: Floats, values: Floats) -> list[float]:
    """Cuts in few digits, with every value still on the same side of each."""
    bounded = np.r_[-np.inf, np.sort(values), np.inf]
    slack = (bounded[-2] / 2 - bounded[1] / 2) / 500
    rounded = set()
    for cut, place in zip(cuts, np.searchsorted(bounded, cuts, side="right"), strict=True):
        short = _rounded(cut, SHORT_DIGITS)
        tries = [short] if short == _rounded(cut, 14) else []
        tries += [_rounded(cut, digits) for digits in range(MIN_DIGITS, 18)]
        rounded.add(
            next(c for c in tries if bounded[place - 1] <= c < bounded[place] and abs(c - cut) <= slack)
        )
    return sorted(rounded)


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


class Discretizer(Preparer):
    rewrites = True

    @abstractmethod
    def _cuts(self, values: Floats, y: Indices) -> Floats:
        """Cuts for values without missing values."""

    def suits(self, feature: Feature) -> bool:
        return feature.kind == "numeric"

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters | None:
        known = ~np.isnan(values)
        if not known.any():
            return None
        return {"cuts": readable(self._cuts(values[known], y[known] if len(y) else y), values[known])}

    def _apply_column(self, values: Floats, feature: Feature, parameters: ColumnParameters) -> Floats:
        return interval_codes(values, parameters["cuts"])

    def _feature_out(self, feature: Feature, parameters: ColumnParameters) -> Feature:
        cuts = parameters["cuts"]
        if not all(low < high for low, high in pairwise([-np.inf, *cuts, np.inf])):
            raise ValueError(f"the cuts of {feature.name} do not rise")
        return Feature(feature.name, "categorical", interval_labels(cut_texts(parameters)))

    def explain(self, parameters: ColumnParameters) -> str:
        cuts = cut_texts(parameters)
        return f"cut at {', '.join(cuts)}" if cuts else "no cut is worth making"


@dataclass(eq=False, repr=False)
class WidthDiscretizer(Discretizer):
    intervals: int = 5

    by_range = True

    def _cuts(self, values: Floats, y: Indices) -> Floats:
        low, high = values.min(), values.max()
        shares = np.arange(1, self.intervals) / self.intervals
        # A cut meant as 0.3 must not come out as 0.29999999999999993, and leave 0.3 above it.
        cuts = np.array([_rounded(cut, 15) for cut in low * (1 - shares) + high * shares])
        return cuts[(cuts >= low) & (cuts < high)] if low < high else cuts[:0]


@dataclass(eq=False, repr=False)
class FrequencyDiscretizer(Discretizer):
    """Equal-frequency intervals. Ties stay together, so each takes its share of the rows left."""

    intervals: int = 5

    def _cuts(self, values: Floats, y: Indices) -> Floats:
        distinct, counts = np.unique(values, return_counts=True)
        reached, places = np.r_[0, counts.cumsum()], [0]
        for left in range(min(self.intervals, len(distinct)), 1, -1):
            done = reached[places[-1]]
            goal = done + (len(values) - done) / left
            place = int(reached.searchsorted(goal))
            place -= int(goal - reached[place - 1] < reached[place] - goal)
            places.append(int(np.clip(place, places[-1] + 1, len(distinct) - left + 1)))
        return cuts_at(distinct, np.array(places[1:], dtype=np.intp))


@dataclass(eq=False, repr=False)
class MdlDiscretizer(Discretizer):
    max_intervals: int | None = None

    sees_class = True

    def _cuts(self, values: Floats, y: Indices) -> Floats:
        return mdl_cuts(values, y, self.max_intervals)


@dataclass(eq=False, repr=False)
class Chi2Discretizer(Discretizer):
    level: float = 0.05

    sees_class = True

    def _cuts(self, values: Floats, y: Indices) -> Floats:
        return chi2_cuts(values, y, self.level)


@dataclass(eq=False, repr=False)
class ChiMergeDiscretizer(Discretizer):
    level: float = 0.01

    sees_class = True

    def _cuts(self, values: Floats, y: Indices) -> Floats:
        return chimerge_cuts(values, y, self.level)


@dataclass(eq=False, repr=False)
class ManualDiscretizer(Discretizer):
    """Cuts given by hand, which are never rounded."""

    cuts: Sequence[float] = (0.0,)

    def _cuts(self, values: Floats, y: Indices) -> Floats:
        return np.unique(np.array(self.cuts, dtype=float))

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters:
        return {"cuts": self._cuts(values, y).tolist()}
