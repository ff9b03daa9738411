"""What rules take from a fitted recipe: its choice of columns, and its intervals.

They are not learned on imputed or scaled values, so that they hold for the file as it is.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabscout.rules.matrix import Clause, CodedRule
from tabscout.rules.thresholds import round_off
from tabscout.stats.arrays import Floats
from tabscout.tasks.labeled_data import Feature


def coarsened(X: Floats, features: Sequence[Feature], prepared: Floats, outputs: Sequence[Feature]) -> Floats:
    """`X` with the dropped columns blank, and each discretized number raised to the top of its interval."""
    place = {feature.name: index for index, feature in enumerate(outputs)}
    coarse = np.full(X.shape, np.nan, order="F")
    for column, feature in enumerate(features):
        if feature.name not in place:
            continue
        coarse[:, column] = X[:, column]
        if feature.kind == "numeric" and outputs[place[feature.name]].levels:
            known = ~np.isnan(X[:, column])
            intervals = np.unique(prepared[known, place[feature.name]], return_inverse=True)[1]
            tops = np.full(len(X), -np.inf)
            np.maximum.at(tops, intervals, X[known, column])
            coarse[known, column] = tops[intervals]
    return coarse


def between_intervals(rules: Sequence[CodedRule], coarse: Floats, X: Floats) -> list[CodedRule]:
    """Rules that were learned on `coarse`, with thresholds that part the rows of `X` in the same way."""

    def lowered(clause: Clause) -> Clause:
        cells = coarse[:, clause.column]
        low, high = (
            cut if math.isinf(cut) else float(cells[cells <= cut].max(initial=-math.inf))
            for cut in (clause.low, clause.high)
        )
        return replace(clause, low=low, high=high)

    return round_off([replace(rule, clauses=tuple(map(lowered, rule.clauses))) for rule in rules], X)
