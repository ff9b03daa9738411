"""How well one column, or a pair, predicts the target by itself. It takes a lookup table, and no model."""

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
from tabscout.stats.ranks import rank_shares

MAX_PAIRS = 60  # Of quantities, the most correlated; of categories, the first.
MAX_JOINED_LEVELS = 12
MAX_FACTORS = 8


@dataclass(frozen=True)
class ScreenedColumns:
    """Columns with their `skill`: the share of the way from chance to a perfect score.

    That is balanced accuracy, or the RMSE of a quantity's ranks. A pair has the `relation` that gives its
    skill: its difference, ratio or joint levels, and for a quantity also its sum or product.
    """

    columns: tuple[str, ...]
    skill: float
    relation: Floats | None = None


def screen(
    columns: Sequence[pl.Series], y: NDArray[Any]
) -> tuple[list[ScreenedColumns], ScreenedColumns | None]:
    """Each column, the best first, and the best pair. A `y` of floats is a quantity."""
    is_quantity = y.dtype.kind == "f"
    skills_of = quantity_skills if is_quantity else lookup_skills
    rows = np.arange(len(y))
    coded = code_columns(columns, rows)
    skills = skills_of(coded.codes, y)
    singles = [
        ScreenedColumns((columns[at].name,), float(skills[at])) for at in np.argsort(-skills, kind="stable")
    ]
    related = list(_relations(columns, coded, is_quantity))
    joined = list(_joint_levels(coded))
    if not related and not joined:
        return singles, None
    binned = code_columns([pl.Series(values, nan_to_null=True) for _, values in related], rows).codes
    skills = skills_of(np.vstack([binned, *(levels for _, levels in joined)]), y)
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


def quantity_skills(codes: NDArray[np.uint8], y: Floats) -> Floats:
    """The skill of answering the mean rank of the other rows at each row's code."""
    deviations = rank_shares(y) - 0.5
    errors = np.empty(len(codes))
    for at, column in enumerate(codes):
        others = (np.bincount(column, deviations)[column] - deviations) / (
            np.bincount(column)[column] - 1
        ).clip(1)
        errors[at] = np.linalg.norm(deviations - others)
    return np.asarray(1 - errors / np.linalg.norm(deviations))


def skill(balanced_accuracy: Floats, classes: int) -> Floats:
    return (balanced_accuracy - 1 / classes) / (1 - 1 / classes)


def _relations(
    columns: Sequence[pl.Series], coded: CodedColumns, of_quantity: bool
) -> Iterator[tuple[tuple[int, int], Floats]]:
    """Quantities that can be compared, as what was billed and what was paid, mostly correlate too.

    The factors of a quantity, as price and number are of a bill, need not, so the first columns are paired.
    """
    places = np.flatnonzero(coded.ordered & (coded.codes.max(axis=1) > 0))
    firsts, seconds = np.triu_indices(len(places), 1)
    correlations = (coded.scores[places] @ coded.scores[places].T)[firsts, seconds]
    tried = np.argsort(-correlations, kind="stable")[:MAX_PAIRS]
    for at in np.union1d(tried, np.flatnonzero(seconds < MAX_FACTORS)) if of_quantity else tried:
        pair = int(places[firsts[at]]), int(places[seconds[at]])
        first, second = (columns[place] for place in pair)
        if first.dtype != second.dtype:
            continue
        operations = [np.subtract, np.divide, *([np.add, np.multiply] if of_quantity else [])]
        for operation in operations[:1] if first.dtype.is_temporal() else operations:
            with np.errstate(all="ignore"):
                relation = operation(quantities(first), quantities(second))
            yield pair, np.where(np.isfinite(relation), relation, np.nan)


def _joint_levels(coded: CodedColumns) -> Iterator[tuple[tuple[int, int], NDArray[np.uint8]]]:
    levels = ((at, np.unique(codes, return_inverse=True)[1]) for at, codes in enumerate(coded.codes))
    few = [(at, codes) for at, codes in levels if codes.max() < MAX_JOINED_LEVELS]
    for (first, a), (second, b) in islice(combinations(few, 2), MAX_PAIRS):
        yield (first, second), (a * MAX_JOINED_LEVELS + b).astype(np.uint8)
