"""Rows that were made by interpolating between two others of their class, as SMOTE makes them."""

import numpy as np
from numpy.typing import NDArray

from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.sampling import uniform_sample
from tabscout.stats.scaling import robust_scale
from tabscout.tasks.labeled_data import LabeledData

MIN_COLUMNS, MAX_COLUMNS = 3, 16
MAX_CLASSES = 30
MIN_ORIGINALS = 5
# A row's parents are looked for in pairs of one of its nearest rows and one of a wider circle.
# Later passes have fewer rows left, and try more of the nearest.
NEAREST, CIRCLE = (6, 6, 40, 40), 120
# So many rows of each class are tried first, and this share of them must lie on a line.
SCREENED, MIN_SHARE = 30, 0.1
# The angle by which a line may bend, in radians, and how likely so straight a one is among unrelated rows.
MAX_BEND, FALSE_ALARM_RATE = 0.05, 0.002
DISTANCES_AT_ONCE = 2_000_000
FLAT = 0.1  # The least variance in any direction, below which columns follow from each other.


def interpolated_rows(data: LabeledData, seed: int) -> NDArray[np.bool_]:
    """Which rows lie on the straight line between two others of their class."""
    made = np.zeros(len(data), bool)
    points = _points(data)
    if points.shape[1] < MIN_COLUMNS:
        return made
    commonest = np.argsort(-np.bincount(data.strata), kind="stable")[:MAX_CLASSES]
    classes = [np.flatnonzero(data.strata == stratum) for stratum in commonest]
    shares = [_share_on_lines(points[rows], seed) for rows in classes if len(rows) > 2 * MIN_ORIGINALS]
    # Columns that follow from each other put rows in line too, but then those of every class.
    if all(shares) and np.linalg.eigvalsh(np.cov(points.T))[0] < FLAT:
        return made
    for rows, share in zip(classes, shares, strict=False):
        if share < MIN_SHARE:
            continue
        # Rounded numbers line up by chance, and still do once each column is shuffled.
        shuffled = np.random.default_rng(seed).permuted(points[rows], axis=0)
        if _share_on_lines(shuffled, seed) < share / 4:
            found = _on_lines(points[rows])
            made[rows] = found & (np.count_nonzero(~found) >= MIN_ORIGINALS)
    return made


def _points(data: LabeledData) -> Floats:
    """The columns of fractions. Whole numbers may have been rounded back, and line up by chance."""
    X = data.X
    some = X[:: len(X) // 200 + 1]
    varied = 1 + np.count_nonzero(np.diff(np.sort(some, axis=0), axis=0) > 0, axis=0) > len(some) / 4
    X = X[:, np.flatnonzero(varied & (some % 1 > 0).any(axis=0))[:MAX_COLUMNS]]
    centre, spread = robust_scale(X)
    return np.asarray(np.nan_to_num((X - centre) / spread))


def _share_on_lines(points: Floats, seed: int) -> float:
    """It stays small if many more rows are nearly in line, as they are on a smooth curve or surface."""
    bends = _least_bends(points, uniform_sample(SCREENED, len(points), seed), NEAREST[0])
    bend = _allowed_bend(points, NEAREST[0])
    straight, nearly = np.count_nonzero(bends < bend), np.count_nonzero(bends < 4 * bend)
    return straight / len(bends) if straight >= 0.75 * nearly else min(nearly / len(bends), MIN_SHARE / 2)


def _on_lines(points: Floats) -> NDArray[np.bool_]:
    """Made rows crowd out the parents of others, so the rest are tried again without them."""
    made = np.zeros(len(points), bool)
    for nearest in NEAREST:
        rest = np.flatnonzero(~made)
        parts = np.array_split(
            np.arange(len(rest)), len(rest) * max(len(rest), 4000) // DISTANCES_AT_ONCE + 1
        )
        bends = np.concatenate([_least_bends(points[rest], part, nearest) for part in parts])
        made[rest[bends < _allowed_bend(points, nearest)]] = True
    return made


def _allowed_bend(points: Floats, nearest: int) -> float:
    """In few columns, some of the pairs are nearly in line by chance."""
    return float(min(MAX_BEND, 2 * (FALSE_ALARM_RATE / (nearest * CIRCLE)) ** (1 / (points.shape[1] - 1))))


def _least_bends(points: Floats, queries: Indices, nearest: int) -> Floats:
    """For each query, the angle by which the straightest line through it and two other rows bends."""
    squares = (points**2).sum(axis=1) - 2 * points[queries] @ points.T
    circle = min(CIRCLE, len(points) - 1)
    near = np.argpartition(squares, circle, axis=1)[:, : circle + 1]
    near = np.take_along_axis(near, np.take_along_axis(squares, near, axis=1).argsort(axis=1), axis=1)
    arrows = points[near] - points[queries, None]
    arrows[np.count_nonzero(arrows, axis=2) < MIN_COLUMNS] = 0  # Rows that differ in one column are in line.
    directions = arrows / np.linalg.norm(arrows, axis=2, keepdims=True).clip(1e-12)
    cosines = directions[:, : nearest + 1] @ directions.transpose(0, 2, 1)
    return np.asarray(np.arccos((-cosines.min(axis=(1, 2))).clip(-1, 1)))
