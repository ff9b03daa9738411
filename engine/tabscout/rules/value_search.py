"""An ordered list of rules for a quantity, each of which gives the mean of its rows.

The aim is the least squared error, plus a price for each condition that a rule adds.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tabscout.rules.bins import Binning, Codes
from tabscout.rules.covering import MAX_RULES, coded_rule
from tabscout.rules.growing import TINY, RuleGrower, Terms, passing
from tabscout.rules.matrix import CodedRule
from tabscout.stats.arrays import Floats, Indices

MIN_ROWS = 5
# A condition must save this many rows' mean squared error, which the best of many would by chance, and
# this share of the target's whole variation, which keeps a large table's list short.
NOISE_PRICE = 6.0
SHARE_PRICE = 0.001
# A rule costs this many conditions, on top of the one that sets it apart.
RULE_COST = 0.5
# Rules are split at this share of the price, since a weak split can lead to a strong one.
TRIAL_PRICE = 0.7
# A condition stays if it earns this share of the price, since it was not picked for its own rule's rows.
KEEPING_PRICE = 0.5


class RuleSplit(NamedTuple):
    """A new rule that takes some of the `rows` of another, and the squared error that it saves."""

    saved: float
    terms: Terms
    rows: Indices


class ValueListSearch:
    """A rule list under search, for a standardized `y`. `rules` lacks the default."""

    def __init__(
        self, binnings: Sequence[Binning], codes: Codes, y: Floats, simplicity: float, max_conditions: int
    ) -> None:
        self.binnings, self.y, self.simplicity = binnings, y, simplicity
        self.grower = RuleGrower(binnings, codes, max_conditions)
        self.rows = np.arange(len(y))
        self.rules: list[Terms] = []
        self.error = float(y @ y)

    @property
    def noise_price(self) -> float:
        return NOISE_PRICE * self.error / len(self.y)

    @property
    def price(self) -> float:
        return self.simplicity * (self.noise_price + SHARE_PRICE * len(self.y))

    def learn(self, max_rules: int | None, widen: bool) -> Self:
        """Without `widen`, the rules are the leaves of a pruned tree. `max_rules` counts the default."""
        limit = (max_rules or MAX_RULES) - 1
        self.split()
        self.shrink(limit)
        if widen:
            self.widen()
            self.shrink(limit)
        return self

    def coded(self) -> list[CodedRule]:
        """Each rule's label is its position."""
        return [coded_rule(terms, at, self.binnings) for at, terms in enumerate([*self.rules, ()])]

    def split(self) -> None:
        """Part the rows of a rule in two, the best split first.

        The smaller part gets a rule with one more condition, just ahead of the old one. That keeps the rest
        with no condition added, which is why a list needs far fewer of them than a tree's paths.
        """
        offers = [self._offer((), self.rows)]
        while len(self.rules) < MAX_RULES:
            worths = [offer.saved - TRIAL_PRICE * self._price_of(offer.terms) for offer in offers]
            position = int(np.argmax(worths))
            if worths[position] <= 0:
                return
            saved, terms, rows = offers[position]
            self.rules.insert(position, terms)
            self.error -= saved
            inside = terms[-1].covers[rows]
            offers[position] = self._offer(terms[:-1], rows[~inside])
            offers.insert(position, self._offer(terms, rows[inside]))

    def _offer(self, terms: Terms, rows: Indices) -> RuleSplit:
        if len(rows) >= 2 * MIN_ROWS and len(terms) < self.grower.max_terms:
            term = self.grower.best_split(rows, self.y, self.price, MIN_ROWS)
            deviations = (self.y[rows] - self.y[rows].mean())[term.covers[rows]]
            if MIN_ROWS <= (size := len(deviations)) <= len(rows) - MIN_ROWS:
                return RuleSplit(deviations.sum() ** 2 / size / (1 - size / len(rows)), (*terms, term), rows)
        return RuleSplit(0.0, terms, rows)

    def widen(self) -> None:
        """Drop each condition that does not earn its place, so that its rule takes rows from later ones."""
        fired = self._fired()
        for position, terms in enumerate(self.rules):
            for term in terms:
                others = tuple(other for other in self.rules[position] if other is not term)
                widened = fired.copy()
                widened[passing(others, self.rows[fired > position])] = position
                error = self._error(widened)
                if others and error - self.error < KEEPING_PRICE * self.price * term.cost:
                    self.rules[position], self.error, fired = others, error, widened

    def shrink(self, limit: int) -> None:
        """Drop the least useful rule, while it does not earn its price or there are more than `limit`."""
        covers = np.zeros((len(self.y), len(self.rules) + 1), dtype=bool)
        for position, terms in enumerate([*self.rules, ()]):
            covers[passing(terms, self.rows), position] = True
        while self.rules:
            fired, later = covers.argmax(axis=1), covers.copy()
            later[self.rows, fired] = fired == len(self.rules)
            worths = self._losses(fired, later.argmax(axis=1)) - [*map(self._price_of, self.rules)]
            sizes = np.bincount(fired, minlength=len(self.rules) + 1)
            worths[sizes[:-1] < MIN_ROWS] = -np.inf
            if sizes[-1] < MIN_ROWS:
                worths[-1] = -np.inf
            if worths.min() > 0 and len(self.rules) <= limit:
                break
            del self.rules[int(worths.argmin())]
            covers = np.delete(covers, worths.argmin(), axis=1)
        self.error = self._error(covers.argmax(axis=1))

    def _losses(self, fired: Indices, fallback: Indices) -> Floats:
        """The squared error that dropping each rule would add, once its rows' new rules have new means."""
        size = len(self.rules) + 1
        pairs = fired * size + fallback
        counts, sums = (
            np.bincount(pairs, weights, size**2).reshape(size, size) for weights in (None, self.y)
        )
        own_counts, own_sums = counts.sum(axis=1), sums.sum(axis=1)
        explained = own_sums**2 / own_counts.clip(1)
        taken_over = (own_sums + sums) ** 2 / (own_counts + counts).clip(1) - explained
        return np.asarray(explained - taken_over.sum(axis=1))[:-1]

    def _error(self, fired: Indices) -> float:
        explained = np.bincount(fired, self.y) ** 2 / np.bincount(fired).clip(1)
        return max(TINY, float(self.y @ self.y - explained.sum()))

    def _fired(self) -> Indices:
        fired = np.full(len(self.y), len(self.rules))
        for position in reversed(range(len(self.rules))):
            fired[passing(self.rules[position], self.rows)] = position
        return fired

    def _price_of(self, terms: Terms) -> float:
        return self.price * (RULE_COST + (terms[-1].cost if terms else 0))
