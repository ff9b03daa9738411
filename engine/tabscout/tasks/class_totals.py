"""What the metrics' formulas are computed from: weighted totals for each class."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tabscout.stats.arrays import Floats, Indices


class ClassRanking(NamedTuple):
    """One class's rows, and the others, weighed at each level of its probability from the lowest up."""

    hits: Floats
    others: Floats


class ClassTotals(ABC):
    """The weight of the rows that are of each class, were decided to be of it, and rightly so."""

    true: Floats
    decided: Floats
    right: Floats
    positive: int | None  # Of two classes, the one that is looked for.

    @property
    def present(self) -> Indices:
        """The classes that have rows. The others are left out of averages."""
        return np.flatnonzero(self.true)

    @property
    def sought(self) -> Indices:
        """The classes to be retrieved: of two the positive one, which is by default the rarer; else all."""
        present = self.present
        if len(present) != 2:
            return present
        return np.array([self.positive if self.positive in present else rarer_class(self.true)])

    @abstractmethod
    def ranking(self, code: int) -> ClassRanking: ...

    @property
    @abstractmethod
    def surprisal(self) -> float:
        """The weighted sum of the rows' surprisals."""


def rarer_class(counts: NDArray[Any]) -> int | None:
    """The rarer of exactly two classes with rows, or the later if they tie."""
    present = np.flatnonzero(counts)
    if len(present) != 2:
        return None
    first, second = present.tolist()
    return int(first if counts[first] < counts[second] else second)


def surprisals(likelihoods: Floats) -> Floats:
    """The negative logarithm of the probabilities given to the true classes, bounded as by scikit-learn."""
    return np.asarray(-np.log(likelihoods.clip(np.finfo(float).eps, 1), dtype=float))


class ScoredRows(ClassTotals):
    """The totals of rows in memory. A decision of `classes` stands for no class at all.

    Without `probabilities`, rows are ranked by their decisions, and `likelihoods` must be given: the
    probability of each row's true class.
    """

    def __init__(
        self,
        y: Indices,
        decisions: Indices,
        weights: Floats,
        classes: int,
        *,
        probabilities: Floats | None = None,
        likelihoods: Floats | None = None,
        positive: int | None = None,
    ) -> None:
        self.y, self.decisions, self.weights, self.positive = y, decisions, weights, positive
        self._probabilities, self._likelihoods = probabilities, likelihoods
        self.is_right: NDArray[np.bool_] = decisions == y
        self.true = np.bincount(y, weights, classes).astype(float)
        self.decided = np.bincount(decisions, weights, classes)[:classes].astype(float)
        self.right = np.bincount(y, weights * self.is_right, classes).astype(float)

    @cached_property
    def surprisals(self) -> Floats:
        if self._probabilities is not None:
            return surprisals(self._probabilities[np.arange(len(self.y)), self.y])
        assert self._likelihoods is not None
        return surprisals(self._likelihoods)

    @property
    def surprisal(self) -> float:
        return float((self.weights * self.surprisals).sum())

    def ranking(self, code: int) -> ClassRanking:
        return self._ranking(code, self._levels(code))

    def mean_by_rank(self, values: Callable[[ClassRanking], tuple[Floats, Floats]], codes: Indices) -> Floats:
        """Each row's value in the classes' rankings. `values` gives a hit's and another row's, by level."""
        total = np.zeros(len(self.y))
        for code in codes:
            levels = self._levels(code)
            of_hit, of_other = values(self._ranking(code, levels))
            total += np.where(self.y == code, of_hit[levels], of_other[levels])
        return total / len(codes)

    def _levels(self, code: int) -> Indices:
        if self._probabilities is None:
            return np.asarray(self.decisions == code, dtype=np.intp)
        return np.unique(self._probabilities[:, code].round(12), return_inverse=True)[1]

    def _ranking(self, code: int, levels: Indices) -> ClassRanking:
        is_hit = self.y == code
        hits, others = (np.bincount(levels, self.weights * side).astype(float) for side in (is_hit, ~is_hit))
        return ClassRanking(hits, others)
