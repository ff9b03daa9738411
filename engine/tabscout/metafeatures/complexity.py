"""How hard the classes are to tell apart, by the measures of Ho and Basu as Lorena and others scale them.

Higher is harder, except for `c1`.
"""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.svm import LinearSVC

from tabscout.metafeatures.family import MetaFeatureFamily, some
from tabscout.metafeatures.feature import MetaFeatureInputs, Undefined
from tabscout.metafeatures.general import class_sizes
from tabscout.metafeatures.sample import encoded, varying
from tabscout.metafeatures.statistical import eigenvalues
from tabscout.stats.arrays import Floats, Indices, Mask
from tabscout.stats.entropy import entropy
from tabscout.stats.sampling import stratified_sample, uniform_sample
from tabscout.stats.variance import between_class_share

COMPLEXITY = MetaFeatureFamily("complexity")

MAX_ROWS = 800
MAX_PAIRS = 28
PAIRED_CLASSES = 40
CELLS_OF_ALL_PAIRS = 150_000
MIN_PAIR_ROWS = 60
NEIGHBOUR_SHARE = 0.15
RIDGE = 1e-9

Pair = tuple[Floats, Floats]


@COMPLEXITY.measure("Entropy of the class as a share of the most it could be", exact=True)
def c1(table: MetaFeatureInputs) -> float:
    return float(entropy(class_sizes(table)) / np.log2(table.classes.width))


@COMPLEXITY.measure("Class imbalance, from 0 for equal classes to 1", exact=True)
def c2(table: MetaFeatureInputs) -> float:
    sizes = class_sizes(table)
    return round(float(1 - len(sizes) / (len(sizes) - 1) / (sizes / (table.rows - sizes)).sum()), 12) + 0.0


def _components(table: MetaFeatureInputs) -> tuple[int, int]:
    """How many principal components hold 95% of the variance, and of how many."""
    held = np.cumsum(table.shared(eigenvalues)[::-1])
    return int(np.searchsorted(held, 0.95 * held[-1])) + 1, len(held)


@COMPLEXITY.measure("Principal components for 95% of the variance, for each row")
def t3(table: MetaFeatureInputs) -> float:
    return _components(table)[0] / table.rows


@COMPLEXITY.measure("Share of principal components that hold 95% of the variance")
def t4(table: MetaFeatureInputs) -> float:
    needed, components = _components(table)
    return needed / components


@COMPLEXITY.summarized("share of an attribute's variance that is within classes", "mean", "min")
def f1(table: MetaFeatureInputs) -> Floats:
    return 1 - between_class_share(*table.shared(encoded))


def _pairs(table: MetaFeatureInputs) -> list[Pair]:
    """The rows of two classes at a time."""
    X, y = table.shared(encoded)
    largest = np.sort(np.argsort(-np.bincount(y), kind="stable")[:PAIRED_CLASSES])
    every = np.array([*combinations(largest, 2)])
    drawn = every[uniform_sample(MAX_PAIRS, len(every), table.seed)]
    most = int(np.clip(CELLS_OF_ALL_PAIRS // (len(drawn) * X.shape[1]), MIN_PAIR_ROWS, MAX_ROWS))
    pairs = []
    for first, second in drawn:
        rows = np.flatnonzero((y == first) | (y == second))
        rows = rows[stratified_sample(most, y[rows], table.seed)]
        pairs.append((X[rows[y[rows] == first]], X[rows[y[rows] == second]]))
    return pairs


@COMPLEXITY.summarized("overlap of two classes along Fisher's direction", "mean")
def f1v(table: MetaFeatureInputs) -> list[float]:
    def overlap(pair: Pair) -> float:
        scatter = sum(len(X) * np.atleast_2d(np.cov(X, rowvar=False, ddof=int(len(X) > 1))) for X in pair)
        gap = pair[0].mean(axis=0) - pair[1].mean(axis=0)
        within = scatter / sum(map(len, pair)) + RIDGE * np.eye(len(gap))
        return float(1 / (1 + gap @ np.linalg.solve(within, gap)))

    return [overlap(pair) for pair in table.shared(_pairs)]


def _common_range(first: Floats, second: Floats) -> Pair:
    return np.maximum(first.min(axis=0), second.min(axis=0)), np.minimum(
        first.max(axis=0), second.max(axis=0)
    )


@COMPLEXITY.summarized("share of two classes' bounding box that both occupy", "mean")
def f2(table: MetaFeatureInputs) -> list[float]:
    def volume(pair: Pair) -> float:
        low, high = _common_range(*pair)
        return float(np.nanprod((high - low).clip(0) / np.ptp(np.vstack(pair), axis=0)))

    return [volume(pair) for pair in table.shared(_pairs)]


def _peeled(table: MetaFeatureInputs) -> list[list[float]]:
    """For each pair, the share of rows still in doubt after each attribute has decided those it can."""

    def peel(first: Floats, second: Floats) -> list[float]:
        rows, shares = len(first) + len(second), []
        while first.size and second.size:
            low, high = _common_range(first, second)
            doubts = [(low <= X) & (high >= X) for X in (first, second)]
            left = doubts[0].sum(axis=0) + doubts[1].sum(axis=0)
            best = left.argmin()
            shares.append(left[best] / rows)
            if left[best] == len(first) + len(second):
                return shares
            first, second = (
                np.delete(X[doubt[:, best]], best, axis=1)
                for X, doubt in zip((first, second), doubts, strict=True)
            )
        # Rows of one class alone are in no doubt, if an attribute is left to say so.
        return [*shares, 0.0] if first.shape[1] else shares

    return [peel(*pair) for pair in table.shared(_pairs)]


@COMPLEXITY.summarized("share of two classes that the best attribute leaves in doubt", "mean")
def f3(table: MetaFeatureInputs) -> list[float]:
    return [shares[0] for shares in table.shared(_peeled)]


@COMPLEXITY.summarized("share of two classes that all attributes leave in doubt", "mean")
def f4(table: MetaFeatureInputs) -> list[float]:
    return [shares[-1] for shares in table.shared(_peeled)]


def _margins(table: MetaFeatureInputs) -> list[Floats]:
    """For each pair, how far each row is on its own side of a linear SVM's boundary."""

    def margins(pair: Pair) -> Floats:
        X, side = varying(np.vstack(pair)), np.repeat([1, -1], [len(rows) for rows in pair])
        if not X.size:
            return np.asarray(side * (np.sign(side.sum()) or 1), dtype=float)
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        svm = LinearSVC(loss="hinge", C=2, tol=0.01, max_iter=1000, random_state=table.seed).fit(X, side)
        return np.asarray(side * (X @ svm.coef_[0] + svm.intercept_[0]))

    return [margins(pair) for pair in table.shared(_pairs)]


@COMPLEXITY.summarized("distance of errors from a linear boundary of two classes", "mean")
def l1(table: MetaFeatureInputs) -> list[float]:
    return [1 - 1 / (1 - margins.clip(max=0).mean()) for margins in table.shared(_margins)]


@COMPLEXITY.summarized("training error of a linear boundary of two classes", "mean")
def l2(table: MetaFeatureInputs) -> list[float]:
    return [float(np.mean(margins < 0)) for margins in table.shared(_margins)]


def _points(table: MetaFeatureInputs) -> tuple[Floats, Indices]:
    """Rows with every attribute scaled from 0 to 1, so that their Manhattan distance is Gower's."""
    X, y = table.shared(encoded)
    rows = stratified_sample(MAX_ROWS, y, table.seed)
    if len(np.unique(y[rows])) < 2:
        raise Undefined("the sample has only one class")
    return (X[rows] - X.min(axis=0)) / np.ptp(X, axis=0), y[rows]


def _distances(table: MetaFeatureInputs) -> tuple[Floats, Mask]:
    """Between every two rows, infinite from a row to itself; and whether they are of the same class."""
    X, y = table.shared(_points)
    distances = squareform(pdist(X, "cityblock"))
    np.fill_diagonal(distances, np.inf)
    return distances, y[:, None] == y


def _nearest(table: MetaFeatureInputs, friend: bool) -> Floats:
    distances, same = table.shared(_distances)
    return np.asarray(np.where(same == friend, distances, np.inf).min(axis=1))


@COMPLEXITY.measure("Share of rows that a spanning tree joins to another class")
def n1(table: MetaFeatureInputs) -> float:
    # Prim's algorithm. SciPy's sorts every pair, and takes rows at no distance as unconnected.
    distances, same = table.shared(_distances)
    count, row = len(distances), 0
    reach, parent = np.full(count, np.inf), np.zeros(count, dtype=np.intp)
    outside, border = np.ones(count, dtype=bool), np.zeros(count, dtype=bool)
    for _ in range(count - 1):
        outside[row], reach[row] = False, np.inf
        nearer = outside & (distances[row] < reach)
        reach[nearer], parent[nearer] = distances[row, nearer], row
        row = int(reach.argmin())
        if not same[row, parent[row]]:
            border[row] = border[parent[row]] = True
    return float(border.mean())


@COMPLEXITY.summarized("distance to the own class, as a share of own plus other", "mean", "sd")
def n2(table: MetaFeatureInputs) -> Floats:
    own, other = table.shared(_nearest, True), table.shared(_nearest, False)
    return some(np.where(own == other, 0.5, own / (own + other)), "no two of the sampled rows share a class")


@COMPLEXITY.summarized("error of the nearest neighbour, leaving one row out", "mean")
def n3(table: MetaFeatureInputs) -> Mask:
    distances, same = table.shared(_distances)
    return np.asarray(~same[np.arange(len(same)), distances.argmin(axis=1)])


@COMPLEXITY.summarized("error of the nearest neighbour between rows of one class", "mean")
def n4(table: MetaFeatureInputs) -> Mask:
    X, y = table.shared(_points)
    random, by_class, sizes = np.random.default_rng(table.seed), np.argsort(y, kind="stable"), np.bincount(y)
    first, second = X[by_class[(np.cumsum(sizes) - sizes)[y] + random.integers(sizes[y], size=(2, len(y)))]]
    between = first + (second - first) * random.random(X.shape)
    return np.asarray(y[cdist(between, X, "cityblock").argmin(axis=1)] != y)


@COMPLEXITY.measure("Share of rows no nearer to a row than its nearest enemy")
def lsc(table: MetaFeatureInputs) -> float:
    distances, enemy = table.shared(_distances)[0], table.shared(_nearest, False)
    return float(1 - ((distances < enemy).sum() + (enemy > 0).sum()) / distances.size)


def _graph(table: MetaFeatureInputs) -> Mask:
    """Rows of one class are linked if either is among the other's nearest."""
    distances, same = table.shared(_distances)
    last = max(1, round(NEIGHBOUR_SHARE * len(same))) - 1
    near = distances <= np.partition(distances, last, axis=1)[:, [last]]
    return np.asarray((near | near.T) & same)


@COMPLEXITY.measure("Share of pairs of rows that are not neighbours of one class")
def density(table: MetaFeatureInputs) -> float:
    links = table.shared(_graph)
    return float(1 - links.sum() / (links.size - len(links)))


@COMPLEXITY.measure("Share of a row's neighbours that are not each other's")
def cls_coef(table: MetaFeatureInputs) -> float:
    links, y = table.shared(_graph), table.shared(_points)[1]
    blocks = [links[y == label][:, y == label].astype(np.float32) for label in np.unique(y)]
    closed, degrees = sum((block @ block * block).sum(dtype=float) for block in blocks), links.sum(axis=1)
    return float(1 - closed / max(1, degrees @ (degrees - 1)))
