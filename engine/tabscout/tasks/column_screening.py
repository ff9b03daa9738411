"""How well one column, or a pair, predicts the class by itself. It takes a lookup table, and no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tabscout.profiling.coded_columns import CodedColumns, code_columns, quantities
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.contingency import contingency_stacks

MAX_PAIRS = 60  # Of quantities, the most correlated; of categories, the first.
MAX_JOINED_LEVELS = 12


@dataclass(frozen=True)
class ScreenedColumns:
    """Columns with their `skill`: the share of the way from chance to a perfect balanced accuracy.

    A pair has the `relation` that gives that skill: its difference, its ratio or its joint levels.
    """

    columns: tuple[str, ...]
    skill: float
    relation: Floats | None = None


def screen(columns: Sequence[pl.Series], y: Indices) -> tuple[list[ScreenedColumns], ScreenedColumns | None]:
    """Each column, the best first, and the best pair."""
    rows = np.arange(len(y))
    coded = code_columns(columns, rows)
    skills = lookup_skills(coded.codes, y)
    singles = [
        ScreenedColumns((columns[at].name,), float(skills[at])) for at in np.argsort(-skills, kind="stable")
    ]
    related = list(_relations(columns, coded))
    joined = list(_joint_levels(coded))
    if not related and not joined:
        return singles, None
    binned = code_columns([pl.Series(values, nan_to_null=True) for _, values in related], rows).codes
    skills = lookup_skills(np.vstack([binned, *(levels for _, levels in joined)]), y)
    pairs: list[tuple[tuple[int, int], NDArray[Any]]] = [*related, *joined]
    pair, values = pairs[skills.argmax()]
    return singles, ScreenedColumns(
        tuple(columns[at].name for at in pair), float(skills.max()), values.astype(float)
    )


def lookup_skills(codes: NDArray[np.uint8], y: Indices) -> Floats:
    """The skill of answering the class that has most of its other rows at each row's code: leave-one-out."""
    classes = np.unique(y, return_inverse=True)[1]
    sizes = np.bincount(classes)
    recalls = []
    for tables in contingency_stacks(codes, classes):
        shares = tables / sizes
        second, first = np.moveaxis(np.partition(shares, -2, axis=2)[..., -2:, None], 2, 0)
        rival = np.where(shares == first, second, first)
        is_right = (tables - 1) / (sizes - 1).clip(1) > rival
        recalls.append((shares * is_right).sum(axis=1).mean(axis=1))
    return skill(np.concatenate(recalls), len(sizes))


def skill(balanced_accuracy: Floats, classes: int) -> Floats:
    return (balanced_accuracy - 1 / classes) / (1 - 1 / classes)


def _relations(columns: Sequence[pl.Series], coded: CodedColumns) -> Iterator[tuple[tuple[int, int], Floats]]:
    """Quantities that can be compared, as what was billed and what was paid, mostly correlate too."""
    places = np.flatnonzero(coded.ordered & (coded.codes.max(axis=1) > 0))
    firsts, seconds = np.triu_indices(len(places), 1)
    correlations = (coded.scores[places] @ coded.scores[places].T)[firsts, seconds]
    for at in np.argsort(-correlations, kind="stable")[:MAX_PAIRS]:
        pair = int(places[firsts[at]]), int(places[seconds[at]])
        first, second = (columns[place] for place in pair)
        if first.dtype != second.dtype:
            continue
        with np.errstate(all="ignore"):
            difference, ratio = quantities(first) - quantities(second), quantities(first) / quantities(second)
        for relation in (difference,) if first.dtype.is_temporal() else (difference, ratio):
            yield pair, np.where(np.isfinite(relation), relation, np.nan)


def _joint_levels(coded: CodedColumns) -> Iterator[tuple[tuple[int, int], NDArray[np.uint8]]]:
    levels = ((at, np.unique(codes, return_inverse=True)[1]) for at, codes in enumerate(coded.codes))
    few = [(at, codes) for at, codes in levels if codes.max() < MAX_JOINED_LEVELS]
    for (first, a), (second, b) in islice(combinations(few, 2), MAX_PAIRS):
        yield (first, second), (a * MAX_JOINED_LEVELS + b).astype(np.uint8)
