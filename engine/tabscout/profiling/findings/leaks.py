"""Columns that give the class away, and those that only predict it very well."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tabscout.profiling.coded import BINS, MISSING, level_codes, quantities
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.findings.evidence import Evidence
from tabscout.profiling.findings.finding import Finding, leave_out, switch_off
from tabscout.profiling.findings.names import words
from tabscout.profiling.where import Where
from tabscout.stats.contingency import contingency, contingency_stacks

MIN_ROWS = 20
SUSPECT = 0.3  # How much a column must tell of the class to be looked at closely.
STRONG = 0.7
# Real features agree with two classes in up to 96% of rows, and in 99% if they have more values than it.
COPY_AGREEMENT = 0.965
LIKELY_COPY_AGREEMENT = 0.92  # With three or more classes, or under a name like the class's.
EXACT_AGREEMENT = 0.995

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Agreement:
    """How often a guess at the class is right: over all rows, and as a mean over the classes."""

    rows: float
    classes: float

    @classmethod
    def of(cls, right: NDArray[np.bool_], classes: Indices) -> "Agreement":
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
            yield leave_out(column.name, "copy of the class", f"{column.name} {how}.")
        elif numbers is not None and (agreement := _by_cuts(numbers, classes)).reaches(EXACT_AGREEMENT):
            separating.append((column, agreement, _spread_within_classes(numbers, classes)))
        elif how := _as_finer_labels(levels, classes):
            yield leave_out(column.name, "gives the class away", f"{column.name} {how}.")
    for column, agreement, spread in separating:
        # Where several measurements each part the classes, the problem is just easy.
        if spread < 0.03 or (len(separating) == 1 and evidence.labelled.sum() >= 50):
            message = (
                f"{column.name} gives the class away: its ranges match it in {agreement.rows:.1%} of rows."
            )
            yield leave_out(column.name, "gives the class away", message)


def missing_by_class(evidence: Evidence) -> Iterator[Finding]:
    found = [gaps for gaps in _missing_by_class(evidence) if gaps[1] >= COPY_AGREEMENT]
    # If a few of many classes lack several columns, these are real measurements of all the other classes.
    partly_recorded = len(found) >= 3 and evidence.target.distinct > 2
    for column, share, classes in found:
        if not (partly_recorded and column.missing < evidence.profile.rows / 4):
            message = (
                f"{column.name} gives the class away by where it is missing: "
                f"in {share:.1%} of rows it is missing just when the class is {classes}."
            )
            yield leave_out(column.name, "missing by class", message, Where(column.name, (None,)))


def strong_predictors(evidence: Evidence) -> Iterator[Finding]:
    for column in evidence.candidates():
        if (share := evidence.tells.get(column.name, 0)) >= STRONG:
            yield switch_off(
                column.name,
                f"{column.name} alone tells {share:.0%} of the class. It is kept: "
                "check that it is known before the class is.",
            )


def telling_gaps(evidence: Evidence) -> Iterator[Finding]:
    for column, share, classes in _missing_by_class(evidence):
        yield switch_off(
            column.name,
            f"{column.name} is missing mostly when the class is {classes} ({share:.0%} agreement). "
            "It is kept: check that it is not filled in once the class is known.",
            rows=Where(column.name, (None,)),
        )


def _suspects(evidence: Evidence) -> list[ColumnProfile]:
    if not evidence.has_classes:
        return []
    columns = evidence.candidates()
    # Bins mix up numbers that are really codes, so those are tried anyway where that is cheap.
    codes = [c for c in columns if c.kind == "numeric" and BINS < c.distinct <= min(c.present / 5, 1000)]
    unbinned = {column.name for column in codes[:50] if evidence.may_settle_class(column)}
    return [c for c in columns if evidence.tells[c.name] >= SUSPECT or c.name in unbinned]


def _as_other_labels(levels: Indices, classes: Indices, namesake: bool) -> str | None:
    n_classes = np.count_nonzero(np.bincount(classes))
    if np.count_nonzero(np.bincount(levels)) != n_classes:
        return None
    table = contingency(levels, classes)
    # Shares of each class are tried too, so that a rare class is not outvoted by mistakes in a common one.
    for votes in (table, table / np.maximum(1, table.sum(axis=0))):
        agreement = Agreement.of(votes.argmax(axis=1)[levels] == classes, classes)
        if agreement.reaches(LIKELY_COPY_AGREEMENT if namesake or n_classes > 2 else COPY_AGREEMENT):
            return f"is the class under other labels: they agree in {agreement.rows:.1%} of rows"
    return None


def _as_finer_labels(levels: Indices, classes: Indices) -> str | None:
    sizes = np.bincount(levels)
    if len(levels) < 4 * np.count_nonzero(sizes) or len(sizes) * classes.max() > 4_000_000:
        return None
    right = contingency(levels, classes).argmax(axis=1)[levels] == classes
    repeated = sizes[levels] > 1  # A value seen once would match any class.
    agreement = Agreement.of(right[repeated], classes[repeated])
    if agreement.reaches(EXACT_AGREEMENT):
        return f"gives the class away: its value settles the class in {agreement.rows:.1%} of rows"
    return None


def _by_cuts(numbers: NDArray[np.float64], classes: Indices) -> Agreement:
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
    return Agreement.of(guesses == classes, classes)


def _spread_within_classes(numbers: NDArray[np.float64], classes: Indices) -> float:
    """The share of the variance that the class leaves unexplained."""
    scaled = numbers / np.abs(numbers).max()
    means = np.bincount(classes, scaled) / np.maximum(1, np.bincount(classes))
    return float(np.var(scaled - means[classes]) / (np.var(scaled) or 1))


def _missing_by_class(evidence: Evidence) -> Iterator[tuple[ColumnProfile, float, str]]:
    """Columns that are missing in some classes and present in the rest, with how nearly, and in which."""
    columns = [column for column in evidence.candidates() if column.missing >= 5 and column.present >= 5]
    if not columns or not evidence.has_classes:
        return
    codes, classes = evidence.screened_by_class
    gaps = (codes[[evidence.place[column.name] for column in columns]] == MISSING).astype(np.uint8)
    if not gaps.any():
        return
    for column, (present, missing) in zip(
        columns, np.concatenate([*contingency_stacks(gaps, classes)]), strict=True
    ):
        lacking = missing > present
        inside, outside = (missing + present)[lacking].sum(), (missing + present)[~lacking].sum()
        names = [evidence.class_labels[number - 1] for number in np.flatnonzero(lacking)]
        # A few sampled rows will do, if the whole table has just as many gaps as those classes have rows.
        unexplained = abs(
            column.missing - evidence.target.missing - sum(evidence.target.counts[n] for n in names)
        )
        adds_up = 30 * unexplained + 10 <= min(column.missing, column.present)
        if min(inside, outside) < (3 if adds_up else 10):
            continue
        share = (missing[lacking].sum() / inside + present[~lacking].sum() / outside) / 2
        if share >= 0.8:
            yield column, float(share), " or ".join(names[:3]) + (", among others" if names[3:] else "")
