"""More rows for a small table, so that rules follow its trend and not its accidents.

Near neighbours of the real rows are made up, and a forest and a linear model say how likely each class is
for them (after Domingos's "combined multiple models"). They only guide the search: no figure counts them.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from tabscout.rules.bins import Binning, Codes
from tabscout.rules.covering import CoveringProblem
from tabscout.stats.arrays import Floats, Indices

NEIGHBOURS = 4000
# A neighbour takes this share of its cells from another row, and its numbers move by this share of the bins.
SWAPPED = 0.2
JITTER = 0.08
LINEAR_SHARE = 0.3
LEAF_PER_ERROR = 9


def smooth(problem: CoveringProblem, error: float) -> tuple[Codes, Floats]:
    """Made-up rows, and each class's reward for them. Together they weigh as much as the real rows."""
    binnings, codes, y, weights = problem.binnings, problem.codes, problem.y, problem.weights
    classes, seed = len(problem.reward), problem.seed
    origins = np.arange(NEIGHBOURS) % len(y)
    neighbours = _neighbours(binnings, codes, origins, np.random.default_rng(seed))
    forest = ExtraTreesClassifier(
        30, min_samples_leaf=1 + int(LEAF_PER_ERROR * error), max_features=0.6, random_state=seed
    )
    with warnings.catch_warnings(action="ignore"):  # It need not converge.
        linear = LogisticRegression(C=0.3, tol=1e-2, max_iter=40).fit(_design(binnings, codes), y)
    probabilities = np.zeros((NEIGHBOURS, classes))
    probabilities[:, linear.classes_] = (1 - LINEAR_SHARE) * forest.fit(codes, y).predict_proba(neighbours)
    probabilities[:, linear.classes_] += LINEAR_SHARE * linear.predict_proba(_design(binnings, neighbours))
    class_weight = np.bincount(y, weights, classes) / np.bincount(y, minlength=classes).clip(1)
    own_weight = (weights / class_weight[y])[origins] * len(y) / NEIGHBOURS
    # Rounding keeps the last bits of the linear algebra, which differ between machines, out of the rules.
    return neighbours, probabilities.T.round(3) * class_weight[:, None] * own_weight


def _neighbours(
    binnings: Sequence[Binning], codes: Codes, origins: Indices, random: np.random.Generator
) -> Codes:
    donors = random.integers(len(codes), size=len(origins))
    shape = len(origins), len(binnings)
    mixed = np.where(random.random(shape) < SWAPPED, codes[donors], codes[origins])
    sizes = np.array([binning.size for binning in binnings])
    movable = np.array([not binning.nominal for binning in binnings]) & (mixed < sizes - 1)
    moved = np.rint(mixed + random.normal(size=shape) * JITTER * sizes).clip(0, sizes - 2)
    return np.where(movable, moved, mixed).astype(np.uint8)


def _design(binnings: Sequence[Binning], codes: Codes) -> sparse.csr_array:
    """An input for each ordered column, holding its centred rank, and one for each other bin."""
    sizes = np.array([binning.size for binning in binnings])
    ranked = np.array([not binning.nominal for binning in binnings]) & (codes < sizes - 1)
    values = np.where(ranked, 3 * (codes / np.maximum(sizes - 2, 1) - 0.5), 1.5)
    inputs = (np.where(ranked, 0, codes) + sizes.cumsum() - sizes).astype(np.int32)
    row_starts = np.arange(len(codes) + 1, dtype=np.int32) * len(sizes)
    return sparse.csr_array((values.ravel(), inputs.ravel(), row_starts), shape=(len(codes), sizes.sum()))
