"""A small forest that is quick enough to try several splits, or sets of columns, before any score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.scaling import robust_scale
from tabscout.tasks.cross_validation import cross_validate
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.outputs import ModelOutputs, PredictedValues
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.priors import adjust_to_priors

# A caller should give it no more rows than this, in so many folds.
QUICK_ROWS, QUICK_FOLDS = 2400, 3
MISSING = -8.0  # Below all but the wildest values, once they are squashed.
TREES = 12
MIN_TRIED_COLUMNS, MAX_TRIED_COLUMNS = 5, 20
# Trees are grown on at most so many classes, as a node's cost grows with them. Leaves vote for all.
MAX_GROWN_CLASSES = 16
# Categories of more levels than this are target encoded, on so many classes.
FEW_LEVELS, MAX_ENCODED_CLASSES, MAX_ENCODED_COLUMNS = 12, 4, 20


@dataclass(frozen=True)
class QuickForest:
    """Fully grown extra trees, which use whatever tells rows apart, as the best models do."""

    train: LabeledData
    trees: list[ExtraTreeClassifier | ExtraTreeRegressor]
    leaves: list[Indices]  # Of the training rows, in each tree.
    encoded: list[int]
    encoder: TargetEncoder | None
    scale: tuple[Floats, Floats]  # Each column's centre and spread.

    def outputs(self, X: Floats) -> ModelOutputs:
        if self.encoder is not None:
            X = np.hstack([X, self.encoder.transform(X[:, self.encoded])])
        cells = _squashed(X, *self.scale)
        if not self.train.classes:
            return PredictedValues(
                np.mean([tree.predict(cells, check_input=False) for tree in self.trees], 0)
            )
        y, target = self.train.y, self.train.class_target
        votes = np.zeros((len(X), len(target.labels)))
        for tree, leaves in zip(self.trees, self.leaves, strict=True):
            shape = tree.tree_.node_count, len(target.labels)
            by_leaf = csr_array((1 / np.bincount(leaves)[leaves], (leaves, y)), shape=shape)
            votes += by_leaf[tree.apply(cells, check_input=False)].toarray()
        seen, shares = np.arange(len(target.labels)), target.count(y).clip(1) / len(y)
        # One vote is shared out as the classes are, so that no probability is zero.
        return adjust_to_priors(votes + shares, None, seen, shares, target.priors)


def fit_quick_forest(train: LabeledData, seed: int = 0) -> QuickForest:
    X, y = train.X, train.y
    grown, summed = (y % MAX_GROWN_CLASSES, y % MAX_ENCODED_CLASSES) if train.classes else (y, y)
    many = [
        at for at, f in enumerate(train.features) if f.kind == "categorical" and len(f.levels) > FEW_LEVELS
    ]
    encoded, encoder = many[:MAX_ENCODED_COLUMNS], None
    if encoded and len(np.unique(summed)) > 1:
        folds = KFold(min(QUICK_FOLDS, len(y)), shuffle=True, random_state=seed)
        encoder = TargetEncoder(target_type="auto" if train.classes else "continuous", cv=folds)
        X = np.hstack([X, encoder.fit_transform(X[:, encoded], summed)])
    scale = robust_scale(X)
    cells, random = _squashed(X, *scale), np.random.RandomState(seed)
    tried = min(cells.shape[1], int(np.clip(cells.shape[1] ** 0.5, MIN_TRIED_COLUMNS, MAX_TRIED_COLUMNS)))
    kind = ExtraTreeClassifier if train.classes else ExtraTreeRegressor
    trees = [
        kind(max_features=tried, random_state=random).fit(cells, grown, check_input=False)
        for _ in range(TREES)
    ]
    leaves = [tree.apply(cells, check_input=False) for tree in trees]
    return QuickForest(train, trees, leaves, encoded, encoder, scale)


def quick_predictions(splits: Sequence[Split], seed: int = 0) -> FoldPredictions:
    """The quick forest's predictions for the scored rows of the splits, pooled in their order."""
    return cross_validate(lambda train: fit_quick_forest(train, seed), splits)


def _squashed(X: Floats, centre: Floats, spread: Floats) -> NDArray[np.float32]:
    """Thresholds are drawn evenly between a column's extremes, so its long tails are pulled in."""
    squashed = np.arcsinh((X - centre) / spread)
    return np.ascontiguousarray(np.where(np.isfinite(squashed), squashed, MISSING), dtype=np.float32)
