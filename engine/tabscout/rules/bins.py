"""Columns cut once into a few bins, so that every candidate condition is scored by one count."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tabscout.preparing.cut_points import midpoints
from tabscout.rules.matrix import Clause
from tabscout.rules.screening import most_associated
from tabscout.stats.arrays import Floats, Indices, Mask
from tabscout.tasks.labeled_data import Feature

MAX_BINS = 48
MAX_COLUMNS = 100
Codes = NDArray[np.uint8]


@dataclass(frozen=True)
class Binning:
    """How one column is cut. Its last bin holds the missing cells.

    `marks` are the cuts of an ordered column. In a nominal one they are the commonest codes, a bin each,
    and one more bin takes all the others.
    """

    column: int
    nominal: bool
    marks: Floats

    @property
    def size(self) -> int:
        return len(self.marks) + 2

    def encode(self, cells: Floats) -> Codes:
        bins = np.searchsorted(self.marks, cells)
        if self.nominal:
            bins[np.append(self.marks, np.nan)[bins] != cells] = len(self.marks)
        bins[np.isnan(cells)] = self.size - 1
        return bins.astype(np.uint8)

    def also_cut_for(self, clauses: Sequence[Clause], cells: Floats) -> Self:
        cuts = [
            cut for clause in clauses if clause.column == self.column for cut in (clause.low, clause.high)
        ]
        marks = np.union1d(self.marks, [cut for cut in cuts if math.isfinite(cut)])
        if len(marks) == len(self.marks):
            return self
        # A cut that parts no rows from the one before it would leave an empty bin.
        filled = np.bincount(np.searchsorted(marks, cells), minlength=len(marks))[: len(marks)] > 0
        return replace(self, marks=marks[filled])

    def clause(self, allowed: Mask) -> Clause:
        """The clause that passes exactly the allowed bins."""
        present, missing = allowed[:-1], bool(allowed[-1])
        if self.nominal or present.all() or not present.any():
            # If no value was lumped with the others, the shorter side is the one written out.
            whole = self.nominal and len(self.marks) < MAX_BINS
            negated = bool(present[:-1].sum() > len(self.marks) / 2 if whole else present[-1])
            codes = tuple(self.marks[present[:-1] != negated].tolist())
            return Clause(self.column, codes=codes, negated=negated, missing=missing)
        edges = [-math.inf, *self.marks.tolist(), math.inf]
        inside = np.flatnonzero(present)
        return Clause(self.column, edges[inside[0]], edges[inside[-1] + 1], missing=missing)


def bin_columns(X: Floats, y: Indices, features: Sequence[Feature] | None) -> tuple[list[Binning], Codes]:
    """Cut the columns, keeping those most associated with the class if there are many."""
    nominal = np.array([f.kind == "categorical" for f in features] if features else [False] * X.shape[1])
    binnings = [
        _binning(column, X[:, column], bool(nominal[column]))
        for column in most_associated(X, y, nominal, MAX_COLUMNS).tolist()
    ]
    return binnings, encode(binnings, X)


def encode(binnings: Sequence[Binning], X: Floats) -> Codes:
    return np.column_stack([binning.encode(X[:, binning.column]) for binning in binnings])


def _binning(column: int, cells: Floats, nominal: bool) -> Binning:
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    if nominal:
        return Binning(column, True, np.sort(values[np.argsort(-counts, kind="stable")[:MAX_BINS]]))
    below = np.arange(len(values) - 1)
    if len(values) > MAX_BINS:
        # A very common value, such as zero, must not use up the bins of the others.
        rank = np.cumsum(np.minimum(counts, counts.sum() / MAX_BINS))
        below = np.unique(np.searchsorted(rank[:-2], rank[-1] * np.arange(1, MAX_BINS) / MAX_BINS))
    return Binning(column, False, midpoints(values[below], values[below + 1]))
