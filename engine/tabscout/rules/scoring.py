"""The score of rules, by the metrics' own formulas.

Rules rank rows by their decisions alone. Where a metric needs probabilities, a rule gives its class its
share of correct rows, with Laplace's correction, and the other classes the rest by their sizes.
"""

from collections.abc import Sequence

import numpy as np

from tabscout.rules.checking import RuleCounter
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.class_totals import ScoredRows
from tabscout.tasks.metrics import METRICS


def score_rules(
    scored: Sequence[RuleCounter],
    metric: str,
    class_weights: Floats,
    precisions: Sequence[Floats] | None = None,
) -> float:
    """One score for all the counted rows, each of which counts as its class's weight.

    `precisions` has an array for each counter, which is by default its `recorded_precisions`.
    """
    precisions = precisions or [recorded_precisions(counter) for counter in scored]
    parts = [_cells(counter, class_weights, own) for counter, own in zip(scored, precisions, strict=True)]
    y, decisions, weights, likelihoods = map(np.concatenate, zip(*parts, strict=True))
    rows = ScoredRows(y, decisions, weights, len(class_weights), likelihoods=likelihoods)
    return METRICS[metric].formula(rows)


def counted_precisions(counter: RuleCounter, class_weights: Floats) -> Floats:
    """Each rule's share of correct rows among those counted."""
    counts = counter.counts[:-1, : len(class_weights)]
    weighted = counts * class_weights
    is_right = counter.decisions[:-1, None] == np.arange(len(class_weights))
    share = (weighted * is_right).sum(axis=1) / weighted.sum(axis=1).clip(1e-12)
    covered = counts.sum(axis=1)
    return _laplace(share * covered, covered)


def recorded_precisions(counter: RuleCounter) -> Floats:
    """Each rule's share of correct rows by its record, or by the counted rows if it has none."""
    pairs = zip(counter.base.rules, counter.recorded().rules, strict=True)
    correct, covered = np.array([old.record or new.record for old, new in pairs]).T
    return _laplace(correct, covered)


def _laplace(correct: Floats, covered: Floats) -> Floats:
    return (correct + 1) / (covered + 2)


def _cells(
    counter: RuleCounter, class_weights: Floats, precisions: Floats
) -> tuple[Indices, Indices, Floats, Floats]:
    """For each pair of a rule and a true class: that class, the one given, its weight and its likelihood."""
    classes = len(class_weights)
    weighted = counter.counts[:, :classes] * class_weights
    rule, y = np.nonzero(weighted)
    decisions = counter.decisions.clip(max=classes)[rule]
    shares = np.r_[weighted.sum(axis=0) / weighted.sum().clip(1e-12), 0]
    precision = np.r_[precisions, 0][rule]  # Rows that no rule covers get the class shares.
    if_wrong = (1 - precision) * shares[y] / (1 - shares[decisions]).clip(1e-12)
    return y, decisions, weighted[rule, y], np.where(decisions == y, precision, if_wrong)
