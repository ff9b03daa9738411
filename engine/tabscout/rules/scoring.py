"""The score of rules, by the metrics' own formulas.

Rules rank rows by their decisions alone. Where a metric needs probabilities, a rule gives its class its
share of correct rows, with Laplace's correction, and the other classes share the rest evenly.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np

from tabscout.rules.applying import laplace_precision
from tabscout.rules.checking import RuleCounter
from tabscout.rules.class_counter import ClassCounter
from tabscout.rules.rule_base import RuleBase
from tabscout.rules.value_counter import ValueCounter, pooled_totals
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.contingency import with_row_totals
from tabscout.tasks.class_totals import ScoredRows
from tabscout.tasks.error_totals import ErrorSizes
from tabscout.tasks.metrics import METRICS


def rule_counter(base: RuleBase, classes: Sequence[str] = ()) -> RuleCounter:
    return ValueCounter(base) if base.is_quantity else ClassCounter(base, classes)


def score_rules(
    scored: Sequence[RuleCounter],
    metric: str,
    class_weights: Floats | None = None,
    precisions: Sequence[Floats] | None = None,
) -> float:
    """One score for all the counted rows, each of which counts as its class's weight.

    `precisions` has an array for each counter, which is by default its `recorded_precisions`.
    """
    if scored[0].base.is_quantity:
        return METRICS[metric].formula(pooled_totals(cast(Sequence[ValueCounter], scored))[0])
    counters = cast(Sequence[ClassCounter], scored)
    class_weights = np.ones(len(counters[0].classes)) if class_weights is None else class_weights
    precisions = precisions or [recorded_precisions(counter, len(class_weights)) for counter in counters]
    parts = [_cells(counter, class_weights, own) for counter, own in zip(counters, precisions, strict=True)]
    y, decisions, weights, likelihoods = map(np.concatenate, zip(*parts, strict=True))
    rows = ScoredRows(y, decisions, weights, len(class_weights), likelihoods=likelihoods)
    return METRICS[metric].formula(rows)


def pooled_confusion(scored: Sequence[RuleCounter], classes: int, totals: Floats | None) -> list[list[int]]:
    """Of the counted rows, for the first so many classes, scaled to any `totals`. A quantity has none."""
    tables = [
        counter.confusion[:classes, :classes] for counter in scored if isinstance(counter, ClassCounter)
    ]
    if not tables:
        return []
    pooled = np.sum(tables, axis=0)
    return [*(pooled if totals is None else with_row_totals(pooled, totals)).tolist()]


def pooled_errors(scored: Sequence[RuleCounter]) -> ErrorSizes | None:
    """Of all the counted rows. Classes have none."""
    counters = [counter for counter in scored if isinstance(counter, ValueCounter)]
    return ErrorSizes.of(*pooled_totals(counters)) if counters else None


def counted_precisions(counter: ClassCounter, class_weights: Floats) -> Floats:
    """Each rule's share of correct rows among those counted."""
    counts = counter.counts[:-1, : len(class_weights)]
    weighted = counts * class_weights
    is_right = counter.decisions[:-1, None] == np.arange(len(class_weights))
    share = (weighted * is_right).sum(axis=1) / weighted.sum(axis=1).clip(1e-12)
    covered = counts.sum(axis=1)
    return laplace_precision(share * covered, covered, len(class_weights))


def recorded_precisions(counter: ClassCounter, classes: int) -> Floats:
    """Each rule's share of correct rows by its record, or by the counted rows if it has none."""
    pairs = zip(counter.base.rules, counter.recorded().rules, strict=True)
    correct, covered = np.array([old.record or new.record for old, new in pairs]).T
    return laplace_precision(correct, covered, classes)


def _cells(
    counter: ClassCounter, class_weights: Floats, precisions: Floats
) -> tuple[Indices, Indices, Floats, Floats]:
    """For each pair of a rule and a true class: that class, the one given, its weight and its likelihood."""
    classes = len(class_weights)
    weighted = counter.counts[:, :classes] * class_weights
    rule, y = np.nonzero(weighted)
    decisions = counter.decisions.clip(max=classes)[rule]
    shares = weighted.sum(axis=0) / weighted.sum().clip(1e-12)
    precision = np.r_[precisions, 0][rule]
    is_covered = rule < len(precisions)  # The other rows get the class shares.
    if_wrong = np.where(is_covered, (1 - precision) / max(1, classes - 1), shares[y])
    return y, decisions, weighted[rule, y], np.where(decisions == y, precision, if_wrong)
