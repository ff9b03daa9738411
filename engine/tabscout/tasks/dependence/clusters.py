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
    """Each row's cluster, or -1 if it was not looked at."""

    groups: Indices
    are_copies: bool

    def are_many(self, strata: Indices) -> bool:
        sizes = np.bincount(self.groups[self.groups >= 0])
        needed = max(MIN_CLUSTERS, CLUSTERS_OF_A_CLASS * len(np.unique(strata)))
        return bool(np.count_nonzero(sizes > 1) >= needed and sizes.max() <= MAX_SHARE * sizes.sum())


def find_clusters(data: LabeledData, likeness: RowSimilarity, seed: int, enough: int) -> Clusters | None:
    """Clusters of `enough` rows in all, if the count of close pairs levels off at some radius."""
    points, column = _points(data, likeness)
    if data.groups is None:
        member = np.arange(len(points))
    else:
        _, first, member = np.unique(data.groups, return_index=True, return_inverse=True)
        points = points[first]
    if len(points) < 2 * MIN_CLUSTERS or not len(column):
        return None
    queries = uniform_sample(min(MAX_QUERIES, DISTANCES_AT_ONCE // len(points) + 20), len(points), seed)
    points = points * _weights(points, queries, column)
    distances = _distances(points, queries)
    if (radius := _gap(distances, points, queries, column, seed)) is None:
        return None
    clustered = distances[distances.min(axis=1) <= radius]
    outside = np.where(clustered > radius, clustered, np.inf).min(axis=1)
    are_copies = np.median(outside) > COPY_GAP * np.median(clustered[clustered <= radius])
    return Clusters(_clustered(points, radius, enough, seed)[member], bool(are_copies))


def _points(data: LabeledData, likeness: RowSimilarity) -> tuple[Points, Indices]:
    """The rows as points, and the column behind each dimension. Levels beyond the first few share flags."""
    levels = np.arange(ENCODED_LEVELS)
    parts = [
        cells[:, None] % ENCODED_LEVELS == levels if is_categorical else cells[:, None]
        for cells, is_categorical in zip(likeness.cells.T, data.categorical[likeness.columns], strict=True)
    ]
    points = np.hstack(parts, dtype=np.float32)
    column = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    varies = (points != points[0]).any(axis=0)
    return np.ascontiguousarray(points[:, varies]), np.unique(column[varies], return_inverse=True)[1]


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


def _clustered(points: Points, radius: float, enough: int, seed: int) -> Indices:
    """Leaders that share a point are linked. If that chains clusters which touch, only close centres are."""
    leader, reached = _cover(points, radius, enough, seed)
    groups = _components(leader, reached, len(points))
    if np.bincount(groups[groups >= 0]).max() <= MAX_SHARE / 2 * np.count_nonzero(groups >= 0):
        return groups
    leader = np.unique(leader, return_inverse=True)[1]
    members = coo_array(
        (np.ones(len(leader), np.float32), (leader, reached)), (leader.max() + 1, len(points))
    )
    centres = (members @ points / np.bincount(leader)[:, None]).astype(np.float32)
    merged = _components(*_cover(centres, radius / 2, len(centres), seed), len(centres))
    parts = np.array_split(np.arange(len(leader)), len(leader) * points.shape[1] // DISTANCES_AT_ONCE + 1)
    apart = np.concatenate([((points[reached[at]] - centres[leader[at]]) ** 2).sum(axis=1) for at in parts])
    order = np.lexsort((apart, reached))
    rows, nearest = np.unique(reached[order], return_index=True)
    groups[rows] = merged[leader[order[nearest]]]
    return groups


def _cover(points: Points, radius: float, enough: int, seed: int) -> tuple[Indices, Indices]:
    """Pairs of a leader and a point within its radius. Leaders are drawn from the points not yet reached."""
    waiting, pairs = np.random.default_rng(seed).permutation(len(points)), []
    while len(waiting) > max(0, len(points) - enough):
        leaders, waiting = np.split(waiting, [min(MAX_QUERIES, DISTANCES_AT_ONCE // len(points) + 20)])
        at, reached = np.divmod(np.flatnonzero(_distances(points, leaders) <= radius), len(points))
        pairs += [(leaders, leaders), (leaders[at], reached)]
        waiting = waiting[~np.isin(waiting, reached)]
    leader, reached = map(np.concatenate, zip(*pairs, strict=True))
    return leader, reached


def _components(leader: Indices, reached: Indices, size: int) -> Indices:
    """Each point's connected component, or -1 if no leader has reached it."""
    graph = coo_array((np.ones(len(leader), bool), (leader, reached)), shape=(size, size))
    components = connected_components(graph, directed=False)[1]
    return np.where(np.bincount(reached, minlength=size) > 0, components, -1).astype(np.intp)
