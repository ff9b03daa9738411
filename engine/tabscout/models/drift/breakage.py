"""Signs that a column is broken: it holds what no subset of rows like the training rows would."""

import numpy as np
from numpy.typing import NDArray

from tabscout.models.drift.summaries import (
    MAGNITUDES,
    MIN_COMMON_ROWS,
    SENTINELS,
    magnitudes_of,
    spaced_quantiles,
    whole_step,
)
from tabscout.reading.column_summary import TrainingDistribution
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.entropy import mutual_information

MIN_G = 19.5  # The G statistic that chance exceeds once in 100,000 times.
MOST, THIRD, MANY, SOME = 0.45, 0.33, 0.2, 0.08  # Shares of a column's cells.
# Factors: the least that counts as another unit, far outside the bounds, and more than any subset differs by.
MIN_FACTOR, FAR_FACTOR, HUGE_FACTOR = 1.4, 3.0, 30.0
MIN_DISTINCT = 15
FAR_DAYS = 20 * 365


def is_emptied(summary: TrainingDistribution, missing: float, rows: int) -> bool:
    """Where many cells were missing in training, a subset may have mostly those."""
    old = summary.missing
    has_lost_most = missing - old >= MOST * (1 - old) and missing >= 4 * old
    has_lost_all = missing > 0.99 and old < 0.5
    return (has_lost_most or has_lost_all) and _exceeds(missing, rows, old, summary.rows)


def has_unseen_levels(summary: TrainingDistribution, unseen: float, cells: float, counts: Indices) -> bool:
    """Most labels are new, or many have taken the place of common ones, whose `counts` are then zero."""
    gone = sum(share for share, count in zip(summary.shares[:-1], counts, strict=False) if not count)
    is_large = unseen >= MOST or min(unseen, gone) >= MANY / 2
    is_unusual = unseen >= 3 * summary.unseen and _exceeds(unseen, cells, summary.unseen, summary.present)
    return is_large and is_unusual


def sentinel(summary: TrainingDistribution, values: Floats) -> tuple[float, float] | None:
    """A value in many cells, with their share, that is a usual code for missing or is far out of bounds."""
    distinct, counts = np.unique(values, return_counts=True)
    if counts.max() < MANY * len(values):
        return None
    odd = np.isin(distinct, SENTINELS) | _is_far(summary, distinct)
    counts = np.where(odd & ~np.isin(distinct, summary.sentinels), counts, 0)
    value, share = distinct[counts.argmax()], counts.max() / len(values)
    is_alone = counts.max() >= 0.9 * counts.sum()  # Several values that are far out show another unit.
    old = summary.zero if value == 0 else 0.0
    is_foreign = _is_far(summary, np.array([value]))[0] or (value < 0 and not summary.negative)
    if (
        share >= (MANY if is_foreign else THIRD)
        and is_alone
        and _exceeds(share, len(values), old, summary.present)
    ):
        return float(value), float(share)
    return None


def has_other_unit(summary: TrainingDistribution, values: Floats) -> bool:
    """The numbers have left their old bounds, far or in the old shape. Years and counters only move on."""
    if not summary.magnitudes or len(sizes := magnitudes_of(values)) < MIN_COMMON_ROWS:
        return False
    old, new = np.log(summary.magnitudes), np.log(spaced_quantiles(sizes, MAGNITUDES))
    shift = abs(np.sort(new - old)[len(old) // 2])
    trained = summary.present * (1 - summary.zero)

    def are(share: float, marked: NDArray[np.bool_]) -> bool:
        found = int(np.count_nonzero(marked)) / len(marked)
        return found >= share and _exceeds(found, len(marked), 0.0, trained)

    outside = (sizes < summary.bounds[0]) | (sizes > summary.bounds[1])
    has_turned = not summary.negative and are(MOST, values < 0)
    if has_turned or (are(MANY, outside) and are(MANY, _is_far(summary, sizes))):
        return True
    if shift < np.log(MIN_FACTOR):
        return False
    has_old_shape = _same_shape(old, new, min(len(sizes), trained))
    # No subset of whole numbers has fractions, or many different ones with a new common divisor.
    # Round amounts often have one, though, so it must be about the factor by which the numbers grew.
    growth = np.exp(np.clip(np.median(new - old), -30, 30))
    is_coarser = (
        len(np.unique(sizes)) >= MIN_DISTINCT
        and growth > 1
        and summary.step < whole_step(sizes) <= summary.step * growth * FAR_FACTOR
    )
    has_new_step = summary.step > 0 and (is_coarser or are(MOST, sizes != sizes.round()))
    is_rescaled = has_old_shape and (has_new_step or are(SOME, outside))
    is_huge = has_old_shape and shift >= np.log(HUGE_FACTOR) and min(len(sizes), trained) >= 20
    if not summary.is_stationary:
        return bool(is_huge or (is_rescaled and has_new_step))
    beyond_counting = (sizes < summary.bounds[0]) | (sizes / 2 > summary.bounds[1])
    has_left = are(2 * MOST, outside) and are(MOST, beyond_counting)
    return bool(is_rescaled or is_huge or has_left)


def sentinel_date(summary: TrainingDistribution, days: Floats) -> tuple[float, float] | None:
    """A day in many cells, with their share, that is decades from those in training."""
    distinct, counts = np.unique(np.floor(days), return_counts=True)
    day, share = distinct[counts.argmax()], counts.max() / len(days)
    first, last = summary.quantiles[0], summary.quantiles[-1]
    reach = max(FAR_DAYS, last - first)
    return (float(day), float(share)) if share >= MANY and not first - reach < day < last + reach else None


def _is_far(summary: TrainingDistribution, values: Floats) -> NDArray[np.bool_]:
    low, high = summary.bounds or (0.0, np.inf)
    sizes = np.abs(values)
    return np.asarray((sizes / FAR_FACTOR > high) | ((sizes > 0) & (sizes < low / FAR_FACTOR)))


def _same_shape(old: Floats, new: Floats, rows: float) -> bool:
    """Whether two lists of log quantiles differ by a constant, as far as so many rows can tell."""
    differences = new - old
    misfit = np.abs(differences - np.median(differences)).mean()
    spread = np.abs(old - np.median(old)).mean()
    return bool(misfit <= (0.2 + 2 / np.sqrt(rows)) * spread + 0.01)


def _exceeds(share: float, rows: float, old_share: float, old_rows: float) -> bool:
    """Whether a share has grown beyond sampling noise, by a G-test."""
    table = np.array([[share, 1 - share], [old_share, 1 - old_share]]) * [[rows], [old_rows]]
    return share > old_share and 2 * np.log(2) * table.sum() * mutual_information(table) >= MIN_G
