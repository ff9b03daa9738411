"""Moves thresholds from their bins to the best place between real values, and rounds them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tabscout.preparing.cut_points import midpoints
from tabscout.rules.matrix import Clause, CodedRule, first_match
from tabscout.stats.arrays import Floats

# A threshold may move past this share of the rows, which is a little more than one bin.
REACH = 0.03


def noise_price(errors: float) -> float:
    """How much a small change can earn from noise, given the summed squared weights of the wrong rows."""
    return 0.14 * math.sqrt(errors)


def sharpen(
    rules: Sequence[CodedRule], X: Floats, reward: Floats, price: float | None = None
) -> list[CodedRule]:
    """Move each threshold a little, wherever that earns more than `price`, or than wrong classes' noise."""
    rules, rows = list(rules), np.arange(len(X))
    if price is None:
        given = np.array([rule.label for rule in rules])[first_match(rules, X)]
        price = noise_price((reward[given, rows] == 0) @ reward.sum(axis=0) ** 2)
    fallbacks = [reward[rules[-1].label]]
    for rule in reversed(rules[1:-1]):
        fallbacks.append(np.where(rule.covers(X), reward[rule.label], fallbacks[-1]))
    for position, fallback in enumerate(reversed(fallbacks[: len(rules) - 1])):
        rule = rules[position]
        gain = reward[rule.label] - fallback
        deciding = rows[gain[rows] != 0]
        for index, side, sign in _bounds(rule):
            clause = rule.clauses[index]
            opened = _with_bound(rule, index, side, sign * math.inf)
            near = deciding[opened.covers(X, deciding) & np.isfinite(X[deciding, clause.column])]
            reach = int(REACH * len(X)) + 1
            cut = _best_cut(X[near, clause.column], sign * gain[near], getattr(clause, side), reach, price)
            rule = _with_bound(rule, index, side, cut)
        rules[position] = rule
        rows = rows[~rule.covers(X, rows)]
    return rules


def _best_cut(cells: Floats, gain_below: Floats, cut: float, reach: int, price: float) -> float:
    values, groups = np.unique(cells, return_inverse=True)
    worth = np.concatenate([[0], np.bincount(groups, gain_below).cumsum()])
    now = int(np.searchsorted(values, cut, side="right"))
    places = np.arange(max(now - reach, 1), min(now + reach + 1, len(values)))
    if not len(places) or worth[places].max() <= worth[now] + price:
        return cut
    best = places[worth[places].argmax()]
    return float(midpoints(values[best - 1], values[best]))


def round_off(rules: Sequence[CodedRule], X: Floats) -> list[CodedRule]:
    """Give each threshold as few digits as it can have without passing any row."""
    rounded = []
    for rule in rules:
        for index, side, _ in _bounds(rule):
            cells, cut = X[:, rule.clauses[index].column], getattr(rule.clauses[index], side)
            cells = cells[np.isfinite(cells)]
            below, above = cells[cells <= cut], cells[cells > cut]
            if len(below) and len(above):
                rule = _with_bound(rule, index, side, roundest_cut(float(below.max()), float(above.min())))
        rounded.append(rule)
    return rounded


def roundest_cut(low: float, high: float) -> float:
    """The cut from `low` up to `high` that is shortest to write. Just under `high` is written `< high`."""
    middle = low / 2 + high / 2
    for digits in range(-1, 17):
        options = [0.0] if digits < 0 else [float(f"{number:.{digits}e}") for number in (middle, low, high)]
        if inside := [number for number in options if low <= number < high]:
            return inside[0]
        if high in options and digits >= 0:
            return math.nextafter(high, -math.inf)
    return low


def _bounds(rule: CodedRule) -> Iterator[tuple[int, str, int]]:
    for index, clause in enumerate(rule.clauses):
        for side, sign in (("low", -1), ("high", 1)):
            if math.isfinite(getattr(clause, side)):
                yield index, side, sign


def _with_bound(rule: CodedRule, index: int, side: str, cut: float) -> CodedRule:
    clause = rule.clauses[index]
    moved: Clause = replace(clause, low=cut) if side == "low" else replace(clause, high=cut)
    return replace(rule, clauses=(*rule.clauses[:index], moved, *rule.clauses[index + 1 :]))
