"""Near copies and tight clusters: rows that are far closer to each other than to any others."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.sampling import uniform_sample
from tabscout.tasks.dependence.similarity import RowSimilarity
from tabscout.tasks.labeled_data import LabeledData

Points = NDArray[np.float32]

MAX_QUERIES, DISTANCES_AT_ONCE = 400, 1_200_000
ENCODED_LEVELS = 8
MIN_CLUSTERS, MAX_SHARE = 20, 0.1
CLUSTERS_OF_A_CLASS = 4  # With fewer, the clusters are the classes.
# There is a gap between clusters where a radius that is so much wider takes in only so many more rows.
WIDER, MAX_GROWTH = 1.25, 1.3
# Clusters that touch leave a dip instead: pairs grow with this share of the exponent before and after it.
DIP = 0.66
MIN_PAIRS, STEADY_PAIRS = 15, 100
# Independent columns must give at most this share of the close pairs.
NATURAL_SHARE = 0.2
# Rows are near copies if the next other row is this many times further away.
COPY_GAP = 8
ROUNDING = 0.01  # The error of a distance in single precision.
# Columns in which nearest rows agree weigh up to this much more than the others.
MAX_WEIGHT = 4


@dataclass(frozen=True)
class Clusters:
    """Each row's cluster."""

    groups: Indices
    are_copies: bool


def find_clusters(data: LabeledData, likeness: RowSimilarity, seed: int) -> Clusters | None:
    """Single-linkage clusters, if the count of close pairs levels off at some radius."""
    points = _points(data, likeness)
    if data.groups is None:
        member = np.arange(len(points))
    else:
        _, first, member = np.unique(data.groups, return_index=True, return_inverse=True)
        points = points[first]
    if len(points) < 2 * MIN_CLUSTERS:
        return None
    queries = uniform_sample(min(MAX_QUERIES, DISTANCES_AT_ONCE // len(points) + 20), len(points), seed)
    widths = np.where(data.categorical[likeness.columns], ENCODED_LEVELS, 1)
    column = np.repeat(np.arange(len(widths)), widths)
    points = points * _weights(points, queries, column)
    distances = _distances(points, queries)
    if (radius := _gap(distances, points, queries, column, seed)) is None:
        return None
    groups = _linked(points, radius)
    if np.bincount(groups).max() > MAX_SHARE / 2 * len(groups):  # Clusters that touch have been chained.
        groups = _linked(_contracted(points, radius), radius / 3)
    sizes = np.bincount(groups)
    needed = max(MIN_CLUSTERS, CLUSTERS_OF_A_CLASS * len(np.unique(data.strata)))
    if np.count_nonzero(sizes > 1) < needed or sizes.max() > MAX_SHARE * len(groups):
        return None
    clustered = distances[distances.min(axis=1) <= radius]
    outside = np.where(clustered > radius, clustered, np.inf).min(axis=1)
    are_copies = np.median(outside) > COPY_GAP * np.median(clustered[clustered <= radius])
    return Clusters(groups[member], bool(are_copies))


def _points(data: LabeledData, likeness: RowSimilarity) -> Points:
    """Categories are one-hot encoded, and levels beyond the first few share those columns."""
    levels = np.arange(ENCODED_LEVELS)
    parts = [
        cells[:, None] % ENCODED_LEVELS == levels if is_categorical else cells[:, None]
        for cells, is_categorical in zip(likeness.cells.T, data.categorical[likeness.columns], strict=True)
    ]
    return np.hstack(parts, dtype=np.float32)


def _weights(points: Points, queries: Indices, column: Indices) -> Points:
    """Columns that vary freely within clusters, such as the day of a visit, would blur them."""
    weights = np.ones(points.shape[1], np.float32)
    for _ in range(2):
        nearest = _distances(points * weights, queries).argmin(axis=1)
        apart = np.bincount(column, ((points[queries] - points[nearest]) ** 2).mean(axis=0))
        share = np.sqrt(apart / np.bincount(column, points[queries].var(axis=0)).clip(1e-9)).clip(1e-6)
        usual = max(np.median(share), share.max() / MAX_WEIGHT)
        weights = np.minimum(1, usual / share).astype(np.float32)[column] ** 2
    return weights


def _distances(points: Points, queries: Indices) -> Points:
    """From each of the queries to every other point."""
    norms = np.einsum("ij,ij->i", points, points)
    squares = (-2 * points[queries]) @ points.T
    squares += norms
    squares += norms[queries, None]
    squares[np.arange(len(queries)), queries] = np.inf
    return np.asarray(np.sqrt(np.abs(squares, out=squares), out=squares))


def _closest(distances: Points) -> Points:
    """In order, as many as the fewest and largest clusters would have within them, and some more."""
    count = int(distances.size * 1.5 / MIN_CLUSTERS)
    return np.sort(np.partition(distances.ravel(), count)[:count])


def _gap(distances: Points, points: Points, queries: Indices, column: Indices, seed: int) -> float | None:
    """The radius at which close pairs grow least, among the widest at which they level off."""
    closest = _closest(distances)
    least, most = max(ROUNDING, closest[MIN_PAIRS]), closest[-1] / WIDER
    if most <= least:
        return None
    radii: Floats = np.geomspace(least, most, 60)
    pairs = closest.searchsorted(radii, side="right")
    growth = closest.searchsorted(WIDER * radii, side="right") / pairs
    exponent = np.log(growth) * (pairs >= STEADY_PAIRS)
    around = np.minimum(np.maximum.accumulate(exponent), np.maximum.accumulate(exponent[::-1])[::-1])
    is_level = (growth < MAX_GROWTH) | (np.log(growth) < DIP * around)
    if is_level.any():  # Columns of few values leave gaps too, which remain when each is shuffled.
        random = np.random.default_rng(seed)
        parts = [random.permutation(points[:, column == at]) for at in range(column[-1] + 1)]
        by_chance = _closest(_distances(np.hstack(parts), queries)).searchsorted(radii, side="right")
        is_level &= by_chance <= NATURAL_SHARE * pairs
    if not is_level.any():
        return None
    widest = np.flatnonzero(is_level & (pairs >= pairs[is_level].max() / 2))
    flattest = widest[growth[widest] == growth[widest].min()]
    return float(radii[flattest[len(flattest) // 2]] * WIDER**0.5)


def _contracted(points: Points, radius: float) -> Points:
    """Two steps of mean shift: each point moves to the mean of those near it."""
    parts = np.array_split(np.arange(len(points)), len(points) ** 2 // DISTANCES_AT_ONCE + 1)
    for reach in (radius, radius / 2):
        moved = points.copy()
        for part in parts:
            near = (_distances(points, part) <= reach).astype(np.float32)
            moved[part] = (points[part] + near @ points) / (1 + near.sum(axis=1, keepdims=True))
        points = moved
    return points


def _linked(points: Points, radius: float) -> Indices:
    """Each row that no earlier one has reached is linked to all within the radius."""
    waiting, links = np.arange(len(points)), []
    while len(waiting):
        queries, waiting = np.split(waiting, [DISTANCES_AT_ONCE // len(points) + 20])
        query, reached = np.divmod(np.flatnonzero(_distances(points, queries) <= radius), len(points))
        links.append((queries[query], reached))
        waiting = waiting[~np.isin(waiting, reached)]
    starts, ends = map(np.concatenate, zip(*links, strict=True))
    graph = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(len(points), len(points)))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)
