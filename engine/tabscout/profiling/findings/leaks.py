"""Columns that give the class away, and those that only predict it very well."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tabscout.core.message import Message, Public
from tabscout.profiling.coded_columns import BINS, level_codes, quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, leave_out, switch_off
from tabscout.profiling.findings.names import words
from tabscout.stats.arrays import Indices
from tabscout.stats.contingency import contingency

MIN_ROWS = 20
SUSPECT = 0.3  # How much of the class a column must explain to be looked at closely.
STRONG = 0.7
# Real features agree with two classes in up to 96% of rows, and in 99% if they have more values than it.
COPY_AGREEMENT = 0.965
LIKELY_COPY_AGREEMENT = 0.92  # With three or more classes, or under a name like the class's.
EXACT_AGREEMENT = 0.995


@dataclass(frozen=True)
class ClassAgreement:
    """How often a guess at the class is right: over all rows, and as a mean over the classes."""

    rows: float
    classes: float

    @classmethod
    def of(cls, right: NDArray[np.bool_], classes: Indices) -> "ClassAgreement":
        sizes = np.bincount(classes)
        # A class with a handful of rows says little either way.
        weights = np.minimum(sizes, MIN_ROWS)
        recalls = np.bincount(classes, right) / np.maximum(1, sizes)
        return cls(float(right.mean()), float(np.average(recalls, weights=weights)))

    def reaches(self, share: float) -> bool:
        return self.rows >= share and self.classes >= 1 - 2 * (1 - share)


def copies_of_the_class(evidence: Evidence) -> Iterator[Finding]:
    separating = []
    for column in _suspects(evidence):
        values = evidence.values(column)
        known = evidence.labelled & values.is_not_null().to_numpy()
        classes = evidence.classes[known]
        if len(classes) < max(MIN_ROWS, evidence.labelled.sum() / 4) or classes.min() == classes.max():
            continue
        levels = level_codes(values)[known]
        namesake = set(words(column.name)) >= set(words(evidence.target.name)) != set()
        numbers = np.nan_to_num(quantities(values)[known]) if column.kind in ("numeric", "datetime") else None
        if how := _as_other_labels(levels, classes, namesake):
            yield leave_out(column.name, "copy of the class", Message("{} {}.", Public(column.name), how))
        elif numbers is not None and (agreement := by_cuts(numbers, classes)).reaches(EXACT_AGREEMENT):
            separating.append((column, agreement, _spread_within_classes(numbers, classes)))
        elif how := _as_finer_labels(levels, classes):
            yield leave_out(column.name, "gives the class away", Message("{} {}.", Public(column.name), how))
    for column, agreement, spread in separating:
        # Where several measurements each part the classes, the problem is just easy.
        if spread < 0.03 or (len(separating) == 1 and evidence.labelled.sum() >= 50):
            message = Message(
                "{} gives the class away: its ranges match it in {:.1%} of rows.",
                Public(column.name),
                agreement.rows,
            )
            yield leave_out(column.name, "gives the class away", message)


def strong_predictors(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.candidates():
        if (share := evidence.tells.get(column.name, 0)) >= STRONG:
            yield switch_off(
                column.name,
                Message(
                    "{} alone explains {:.0%} of the target. It is kept: "
                    "check that it is known before the target is.",
                    Public(column.name),
                    share,
                ),
            )


def _suspects(evidence: Evidence) -> list[ColumnProfile]:
    if not evidence.has_classes:
        return []
    columns = evidence.candidates()
    # Bins mix up numbers that are really codes, so those are tried anyway where that is cheap.
    codes = [c for c in columns if c.kind == "numeric" and BINS < c.distinct <= min(c.present / 5, 1000)]
    unbinned = {column.name for column in codes[:50] if evidence.may_settle_class(column)}
    return [c for c in columns if evidence.tells[c.name] >= SUSPECT or c.name in unbinned]


def _as_other_labels(levels: Indices, classes: Indices, namesake: bool) -> Message | None:
    n_classes = np.count_nonzero(np.bincount(classes))
    if np.count_nonzero(np.bincount(levels)) != n_classes:
        return None
    table = contingency(levels, classes)
    # Shares of each class are tried too, so that a rare class is not outvoted by mistakes in a common one.
    for votes in (table, table / np.maximum(1, table.sum(axis=0))):
        agreement = ClassAgreement.of(votes.argmax(axis=1)[levels] == classes, classes)
        if agreement.reaches(LIKELY_COPY_AGREEMENT if namesake or n_classes > 2 else COPY_AGREEMENT):
            return Message("is the class under other labels: they agree in {:.1%} of rows", agreement.rows)
    return None


def _as_finer_labels(levels: Indices, classes: Indices) -> Message | None:
    sizes = np.bincount(levels)
    if len(levels) < 4 * np.count_nonzero(sizes) or len(sizes) * classes.max() > 4_000_000:
        return None
    right = contingency(levels, classes).argmax(axis=1)[levels] == classes
    repeated = sizes[levels] > 1  # A value seen once would match any class.
    agreement = ClassAgreement.of(right[repeated], classes[repeated])
    if agreement.reaches(EXACT_AGREEMENT):
        return Message("gives the class away: its value settles the class in {:.1%} of rows", agreement.rows)
    return None


def by_cuts(numbers: NDArray[np.float64], classes: Indices) -> ClassAgreement:
    """Give each class one range of the numbers, with the best cut between each two neighbours."""
    order = np.lexsort((numbers, classes))
    labels, starts = np.unique(classes[order], return_index=True)
    members = dict(zip(labels.tolist(), np.split(numbers[order], starts[1:]), strict=True))
    ranked = sorted(members, key=lambda label: members[label][len(members[label]) // 2])
    cuts = []
    for low, high in pairwise(members[label] for label in ranked):
        right = np.searchsorted(low, low, "right") - np.searchsorted(high, low, "right")
        cuts.append(low[right.argmax()])
    guesses = np.array(ranked)[np.searchsorted(np.maximum.accumulate(cuts), numbers)]
    return ClassAgreement.of(guesses == classes, classes)


def _spread_within_classes(numbers: NDArray[np.float64], classes: Indices) -> float:
    """The share of the variance that the class leaves unexplained."""
    scaled = numbers / np.abs(numbers).max()
    means = np.bincount(classes, scaled) / np.maximum(1, np.bincount(classes))
    return float(np.var(scaled - means[classes]) / (np.var(scaled) or 1))
