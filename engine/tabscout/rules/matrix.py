"""Rules over a matrix of numbers, where categories are codes and a missing cell is NaN."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tabscout.stats.arrays import Floats, Indices, Mask


@dataclass(frozen=True)
class Clause:
    """A test of a cell: `low < cell <= high`, or with `codes`, among them (outside them, if negated).

    A missing cell passes only when `missing` says so.
    """

    column: int
    low: float = -math.inf
    high: float = math.inf
    codes: tuple[float, ...] | None = None
    negated: bool = False
    missing: bool = False

    def holds(self, cells: Floats) -> Mask:
        if self.codes is not None:
            passed = np.isin(cells, self.codes) != self.negated
        else:
            passed = (cells <= self.high) & ((cells > self.low) | (self.low == -math.inf))
        return np.where(np.isnan(cells), self.missing, passed)


@dataclass(frozen=True)
class CodedRule:
    """Gives the class `label` to rows that pass every clause. One without clauses is the default."""

    clauses: tuple[Clause, ...]
    label: int

    def covers(self, X: Floats, rows: Indices | None = None) -> Mask:
        passed = np.ones(len(X if rows is None else rows), dtype=bool)
        for clause in self.clauses:
            passed &= clause.holds(X[:, clause.column] if rows is None else X[rows, clause.column])
        return passed


def first_match(rules: Sequence[CodedRule], X: Floats) -> Indices:
    """For each row the position of the first rule that covers it, or `len(rules)` if none does."""
    fired = np.full(len(X), len(rules), dtype=np.intp)
    columns = np.asfortranarray(X)
    for position in reversed(range(len(rules))):
        fired[rules[position].covers(columns)] = position
    return fired


def without_idle(rules: Sequence[CodedRule], X: Floats, min_rows: int = 1) -> list[CodedRule]:
    """The rules that fire on at least `min_rows`. The last of them becomes the default."""
    kept: list[CodedRule] = []
    left = np.arange(len(X))
    for rule in rules:
        rest = left[~rule.covers(X, left)]
        if len(rest) < min_rows:
            return [*kept, replace(rule, clauses=())]
        if len(left) - len(rest) >= min_rows:
            kept.append(rule)
            left = rest
    return kept


def class_weights(groups: Indices, count: int, reward: Floats) -> Floats:
    """The reward of each class (a column), summed over each of `count` groups of rows (a row)."""
    return np.column_stack([np.bincount(groups, weights, count) for weights in reward])
