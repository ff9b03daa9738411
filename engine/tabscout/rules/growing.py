"""The search for one rule: a conjunction that takes in rows of positive gain and leaves out the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tabscout.rules.bins import Binning, Codes
from tabscout.stats.arrays import Floats, Indices, Mask

# Conditions are proposed from about this many rows on each side, and then judged on all the rows.
COUNTED_ROWS = 1500
# What a condition costs, beyond 1, for each further value in its set, and for taking in missing cells.
VALUE_COST = 0.3
MISSING_COST = 0.2
TINY = 1e-9


@dataclass(frozen=True, eq=False)
class CandidateCondition:
    """A one-sided condition: the bins of a column that it allows, and the rows that lie in them."""

    column: int
    allowed: Mask
    cost: float
    covers: Mask


Terms = tuple[CandidateCondition, ...]
# Scores candidate conditions from the gain they keep, the loss they keep, and their cost.
Merit = Callable[[Floats, Floats, Floats], Floats]


def cost_of(terms: Terms) -> float:
    return sum(term.cost for term in terms)


def passing(terms: Terms, rows: Indices) -> Indices:
    for term in terms:
        rows = rows[term.covers[rows]]
    return rows


class RuleGrower:
    """Scores every condition on every column at once. The bins of all columns lie end to end."""

    def __init__(self, binnings: Sequence[Binning], codes: Codes, max_terms: int) -> None:
        self.max_terms = max_terms
        self.columns = np.ascontiguousarray(codes.T)
        self.sizes = np.array([binning.size for binning in binnings])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.cells = np.ascontiguousarray(codes + self.starts, dtype=np.int16)
        self.owner = np.repeat(np.arange(len(binnings)), self.sizes)
        self.first = self.starts[self.owner]
        self.last = self.first + self.sizes[self.owner] - 1
        self.is_nominal = np.array([binning.nominal for binning in binnings])
        position = np.arange(len(self.owner))
        self.used = np.bincount(self.cells.ravel(), minlength=len(position)) > 0
        self.levels = np.flatnonzero(self.is_nominal[self.owner] & (position != self.last) & self.used)
        taken = position - self.first + 1
        level_count = np.bincount(self.owner[self.levels], minlength=len(binnings))[self.owner]
        listed = np.minimum(taken, level_count - taken).clip(1)
        cost = 1 + VALUE_COST * (listed - 1)
        # The candidates at a bin: up to it, past it, and where cells are missing, each of these or missing.
        or_missing = [cost + MISSING_COST] * 2 if self.used[self.last].any() else []
        self.costs = np.stack([cost, cost, *or_missing])
        self.costs[:, position == self.last] = 1e9

    def best_term(self, rows: Indices, gain: Floats, merit: Merit) -> CandidateCondition:
        """The condition of greatest merit on these rows."""
        sums = np.stack([self._count(rows[gain[rows] > 0], gain), -self._count(rows[gain[rows] < 0], gain)])
        return self._best(sums, merit)

    def best_split(self, rows: Indices, y: Floats, price: float, min_rows: int) -> CandidateCondition:
        """The smaller side of the split that most lowers these rows' squared error, less its price."""
        low, span = y[rows].min(), np.ptp(y[rows]) or 1.0
        # Scaled to lie from 0 to 1, a value counts as partly good and partly bad.
        shares, cells = (y[rows] - low) / span, self.cells.take(rows, axis=0).ravel()
        good = np.bincount(cells, np.repeat(shares, len(self.sizes)), len(self.owner))
        counts = np.bincount(cells, minlength=len(self.owner))

        def merit(good: Floats, bad: Floats, cost: Floats) -> Floats:
            size = np.rint(good + bad)
            between = (good - size * shares.mean()) ** 2 * len(rows) / (size * (len(rows) - size)).clip(1)
            return np.where((size >= min_rows) & (2 * size <= len(rows)), between * span**2, 0) - price * cost

        return self._best(np.stack([good, counts - good]), merit)

    def _best(self, sums: Floats, merit: Merit) -> CandidateCondition:
        """`sums` holds each bin's gain and loss."""
        order = np.arange(len(self.owner))
        if len(self.levels):
            # In order of purity, the best set of a column's values is a run from one end.
            good, bad = sums[:, self.levels]
            purity = (good + 0.1 * good.sum() / (good.sum() + bad.sum() + TINY)) / (good + bad + 0.1)
            order[self.levels] = self.levels[np.lexsort((purity, self.owner[self.levels]))]
            sums = sums.take(order, axis=1)
        running = sums.cumsum(axis=1)
        below = running - (running - sums).take(self.first, axis=1)
        sides = [below, below.take(self.last - 1, axis=1) - below]
        if len(self.costs) == 4:
            missing = sums.take(self.last, axis=1)
            sides += [side + missing for side in sides]
        good, bad = np.maximum(np.stack(sides, axis=1), 0)
        scores = merit(good, bad, self.costs)
        variant, cut = divmod(int(scores.argmax()), len(order))
        column = self.owner[cut]
        start, size = self.starts[column], self.sizes[column]
        if not self.is_nominal[column]:
            # Empty bins tie, and the middle one leaves the widest margin.
            cut += int((scores[variant, cut : start + size] == scores[variant, cut]).argmin() - 1) // 2
        allowed = np.empty(size, dtype=bool)
        allowed[order[start : start + size] - start] = (np.arange(size) > cut - start) == variant % 2
        allowed[-1] = variant >= 2
        return self.term(int(column), allowed, float(self.costs[variant, cut]))

    def term(self, column: int, allowed: Mask, cost: float = 1.0) -> CandidateCondition:
        allowed[-1] &= self.used[self.starts[column] + self.sizes[column] - 1]
        return CandidateCondition(column, allowed, cost, allowed.take(self.columns[column]))

    def _count(self, rows: Indices, gain: Floats) -> Floats:
        step = len(rows) // COUNTED_ROWS + 1
        rows = rows[::step]
        weights = np.repeat(gain[rows] * step, len(self.sizes))
        return np.bincount(self.cells.take(rows, axis=0).ravel(), weights, len(self.owner)).astype(float)

    def grow(
        self, terms: Terms, rows: Indices, gain: Floats, slack: float
    ) -> Iterator[tuple[Terms, float, float]]:
        """Add conditions by information gain until no more than `slack` of loss is covered.

        Yields each stage, the start included, with the gain and the loss that it covers.
        """
        rows = passing(terms, rows)
        while True:
            covered = gain[rows]
            good = float(covered[covered > 0].sum())
            bad = good - float(covered.sum())
            yield terms, good, bad
            if min(good, bad) <= slack or len(terms) >= self.max_terms:
                return
            term = self.best_term(rows, gain, _information_gain(good / (good + bad)))
            kept = rows[term.covers[rows]]
            if len(kept) in (0, len(rows)):
                return
            terms, rows = (*terms, term), kept

    def polish(self, terms: Terms, rows: Indices, gain: Floats, price: float) -> Terms:
        """Drop or replace each condition in turn, wherever that raises the net gain."""
        for term in terms:
            others = tuple(other for other in terms if other is not term)
            near = passing(others, rows)
            rival = self.best_term(near, gain, lambda good, bad, cost: good - bad - price * cost)
            choices: list[Terms] = [(), (term,), (rival,)]
            worth = [gain[passing(choice, near)].sum() - price * cost_of(choice) for choice in choices]
            terms = others + choices[int(np.argmax(worth))]
        return terms


def _information_gain(purity: float) -> Merit:
    def merit(good: Floats, bad: Floats, cost: Floats) -> Floats:
        return np.asarray(good * np.log((good + TINY) / ((good + bad + TINY) * purity)) - 0.5 * cost)

    return merit
