"""Where to cut a column of numbers, judged by the class. Intervals are closed on the right."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri

from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.contingency import contingency
from tabscout.stats.entropy import entropy

# ChiMerge starts from one interval for each value, or from this many of equal frequency if there are more.
MAX_STARTING_INTERVALS = 1000
FEW_CUTS = 100


@dataclass(frozen=True)
class _Stretch:
    """Runs of rows that share a value and a class, in the order of their values.

    A cut can follow each of the runs in `ends`, and then leaves that one of `places` rows to its left.
    `ranks` counts the earlier rows of a run's own class. From those, running sums give a criterion for
    every cut at once, in time that does not grow with the number of classes.
    """

    y: Indices
    sizes: Indices
    ranks: Indices
    totals: Indices
    ends: Indices
    places: Indices

    def left_of(self, end: int) -> Indices:
        return np.bincount(self.y[: end + 1], self.sizes[: end + 1], len(self.totals)).astype(np.intp)


# The run that the best cut of a stretch follows and what it gains, or None if it should stay whole.
Judge = Callable[[_Stretch], tuple[int, float] | None]


def mdl_cuts(values: Floats, y: Indices, most: int | None = None, by_candidates: bool = False) -> Floats:
    """Fayyad and Irani's method. Stating a cut costs log2 of the rows less one, or else of the candidates."""
    counts = np.arange(len(y) + 1)
    bits = counts * np.log2(counts.clip(1))

    def judge(rows: _Stretch) -> tuple[int, float] | None:
        n, places, later = rows.totals.sum(), rows.places, rows.totals[rows.y] - rows.ranks
        gained, lost = (
            bits[rows.ranks + rows.sizes] - bits[rows.ranks],
            bits[later] - bits[later - rows.sizes],
        )
        moved = np.cumsum(gained - lost)[rows.ends]
        gains = bits[n] - bits[places] - bits[n - places] + moved
        best = _first_best(gains)
        left = rows.left_of(rows.ends[best])
        parts = np.array([rows.totals, left, rows.totals - left])
        present = (parts > 0).sum(axis=1)
        whole, first, second = present * entropy(parts)
        cost = math.log2(len(places) if by_candidates else n - 1) + math.log2(3 ** int(present[0]) - 2)
        worth = gains[best] > max(1e-9, cost - whole + first + second)
        return (int(rows.ends[best]), float(gains[best])) if worth else None

    return _top_down(values, y, judge, most)


def chi2_cuts(values: Floats, y: Indices, level: float) -> Floats:
    """Split while the best cut is significant, allowing for the number of cuts tried (Bonferroni)."""

    def judge(rows: _Stretch) -> tuple[int, float] | None:
        n, left = int(rows.totals.sum()), rows.places.astype(float)
        squares = np.cumsum((2 * rows.ranks + rows.sizes) * rows.sizes / rows.totals[rows.y])[rows.ends]
        statistics = (squares - left**2 / n) * n**2 / (left * (n - left))
        best = _first_best(statistics)
        p_value = chdtrc(np.count_nonzero(rows.totals) - 1, statistics[best]) * len(left)
        return (int(rows.ends[best]), float(statistics[best])) if p_value < level else None

    return _top_down(values, y, judge, None)


def chimerge_cuts(values: Floats, y: Indices, level: float) -> Floats:
    """Kerber's method: merge the most alike neighbours until all differ significantly."""
    distinct = np.unique(values)
    tops = distinct
    if len(distinct) > MAX_STARTING_INTERVALS:
        shares = np.linspace(0, 1, MAX_STARTING_INTERVALS + 1)[1:]
        tops = np.unique(np.quantile(values, shares, method="inverted_cdf"))
    table = contingency(np.searchsorted(tops, values), y).astype(float)
    threshold = chdtri(max(1, len(np.unique(y)) - 1), level)
    # Interval i is compared with the next one that is left. An interval that is gone is infinitely unlike.
    unlike = np.r_[_unlikeness(table[:-1], table[1:]), np.inf]
    after, before = np.arange(len(tops)) + 1, np.arange(len(tops)) - 1
    while unlike[first := int(unlike.argmin())] <= threshold:
        second = after[first]
        table[first] += table[second]
        after[first], unlike[[first, second]] = after[second], np.inf
        if after[first] < len(tops):
            before[after[first]] = first
        pairs = [i for i in (before[first], first) if i >= 0 and after[i] < len(tops)]
        unlike[pairs] = _unlikeness(table[pairs], table[after[pairs]])
    return cuts_at(distinct, np.searchsorted(distinct, tops[after[np.isfinite(unlike)] - 1]) + 1)


def intervals_of(values: Floats, cuts: Sequence[float] | Floats) -> Indices:
    """How many cuts lie below each value. With few of them, comparing all is far quicker than searching."""
    if len(cuts) > FEW_CUTS:
        return np.searchsorted(cuts, values)
    below = np.zeros(len(values), np.uint8)
    for cut in cuts:
        below += (values > cut).view(np.uint8)
    return below.astype(np.intp)


def midpoints(low: Floats, high: Floats) -> Floats:
    """Cuts that keep `low` below and `high` above, even where no number lies between the two."""
    middle = low / 2 + high / 2
    return np.where(middle < high, np.maximum(middle, low), low)


def cuts_at(ordered: Floats, places: Indices) -> Floats:
    """Cuts that leave `places` of the ordered values to their left."""
    return midpoints(ordered[places - 1], ordered[places])


def _unlikeness(first: Floats, second: Floats) -> Floats:
    """The chi-squared statistic of each pair of rows, rounded so that equal ones tie."""
    a, b = first.sum(axis=1, keepdims=True), second.sum(axis=1, keepdims=True)
    terms = (first * b - second * a) ** 2 / (a * b * (first + second).clip(1))
    return np.asarray(terms.sum(axis=1).round(9))


def _first_best(scores: Floats) -> int:
    top = scores.max()
    return int((scores >= top - 1e-9 - 1e-11 * abs(top)).argmax())


def _runs(values: Floats, y: Indices) -> tuple[Floats, Indices, Indices, Indices]:
    """The value, class, size and rank of each run. Sorting class by class is the quick way."""
    totals = np.bincount(y)
    firsts = totals.cumsum() - totals
    values = values[np.argsort(y.astype(np.min_scalar_type(len(totals))), kind="stable")]
    for own in np.split(values, firsts[1:]):
        own.sort()
    begins = np.r_[True, values[1:] > values[:-1]]
    begins[firsts[totals > 0]] = True
    starts = np.flatnonzero(begins)
    classes = firsts.searchsorted(starts, "right") - 1
    order = np.argsort(values[starts], kind="stable")
    sizes, ranks = np.diff(starts, append=len(values)), starts - firsts[classes]
    return values[starts[order]], classes[order], sizes[order], ranks[order]


def _top_down(values: Floats, y: Indices, judge: Judge, most: int | None) -> Floats:
    """Cut again and again, where it gains most, into at most `most` intervals."""
    values, y, sizes, ranks = _runs(values, y)
    ends, rows_before = np.flatnonzero(values[1:] > values[:-1]), np.r_[0, sizes.cumsum()]
    offers: list[tuple[float, int, int, int, Indices]] = []

    def consider(start: int, stop: int, earlier: Indices) -> Indices:
        """`earlier` counts each class's rows before the start. Returns the same for the stop."""
        inside = ends[ends.searchsorted(start) : ends.searchsorted(stop - 1)]
        own, weights = y[start:stop], sizes[start:stop]
        totals = np.bincount(own, weights, len(earlier)).astype(np.intp)
        if len(inside) and np.count_nonzero(totals) > 1:
            places = rows_before[inside + 1] - rows_before[start]
            stretch = _Stretch(own, weights, ranks[start:stop] - earlier[own], totals, inside - start, places)
            if best := judge(stretch):
                heapq.heappush(offers, (-best[1], start, start + best[0] + 1, stop, earlier))
        return earlier + totals

    consider(0, len(y), np.zeros(y.max() + 1, np.intp))
    cuts: list[int] = []
    while offers and len(cuts) + 1 != most:
        _, start, cut, stop, earlier = heapq.heappop(offers)
        cuts.append(cut)
        consider(cut, stop, consider(start, cut, earlier))
    return cuts_at(values, np.sort(np.array(cuts, dtype=np.intp)))
