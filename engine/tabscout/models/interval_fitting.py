"""Fits a model's prediction intervals to its errors on rows that it had not seen.

It is normalized split conformal prediction (Lei and others, 2018), with signed residuals.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

from tabscout.models.intervals import ConformalIntervals, spread_inputs
from tabscout.models.pipeline import ModelPipeline
from tabscout.models.predictors.converting_trees import join_trees, linked_tree
from tabscout.models.predictors.layers import Clip, Linear
from tabscout.models.predictors.predictor import Predictor
from tabscout.models.unseen_rows import INTERVAL_ROWS, UnseenRows
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.rounding import round_to_error
from tabscout.stats.sampling import uniform_sample

Pipeline = TypeVar("Pipeline", bound=ModelPipeline)

MIN_ROWS, MAX_ROWS = 3, 4000  # More add only time.
TREES, MAX_DEPTH, MIN_LEAF_ROWS, MAX_COLUMNS = 24, 5, 10, 24
# Of the root spread: the most by which the trees' differences are stretched, and its least share of the mean.
MAX_STRETCH, MIN_SHARE = 1.5, 0.15
TAILS = np.r_[0.0005, 0.001, 0.0025, np.arange(1, 10) / 200, np.arange(2, 21) / 40]


def with_intervals(
    model: Pipeline, held: UnseenRows, folds: Sequence[UnseenRows], y: Floats, seed: int
) -> Pipeline:
    """The model with intervals, if it predicts a quantity. `y` holds all its training values."""
    if model.classes:
        return model
    parts = [held, *(folds if len(held.data) < INTERVAL_ROWS else ())]
    columns = _main_columns(model)
    predicted = [part.predictions.outputs.matrix[:, 0] for part in parts]
    inputs = np.vstack(
        [spread_inputs(part.data.X, columns, own) for part, own in zip(parts, predicted, strict=True)]
    )
    residuals = np.concatenate([part.data.y for part in parts]) - np.concatenate(predicted)
    if len(residuals) < MIN_ROWS:
        return model
    rows = uniform_sample(MAX_ROWS, len(residuals), seed)
    root_spread, spreads = fit_spread(inputs[rows], residuals[rows], _groups(parts)[rows], seed)
    tails, lower, upper = (tuple(side.tolist()) for side in quantile_table(residuals[rows] / spreads))
    intervals = ConformalIntervals(root_spread, columns, len(rows), tails, lower, upper, bool(y.min() >= 0))
    return replace(model, intervals=intervals)


def fit_spread(inputs: Floats, residuals: Floats, groups: Indices, seed: int) -> tuple[Predictor, Floats]:
    """A forest of the errors' square roots, and each row's spread by the trees that did not see its group.

    The roots keep a few large errors from deciding the splits.
    """
    mean = float(np.sqrt(np.abs(residuals)).mean()) or 1.0
    roots, cells = np.sqrt(np.abs(residuals)) / mean, np.ascontiguousarray(inputs, dtype=np.float32)
    leaf = max(MIN_LEAF_ROWS, round(math.sqrt(len(roots)) / 2))
    trees, out_of_bag = [], np.zeros(len(roots))
    for index, is_fitted in enumerate(_halves(groups, seed)):
        tree = DecisionTreeRegressor(
            max_depth=MAX_DEPTH, min_samples_leaf=leaf, max_features=0.6, random_state=index
        )
        tree.fit(cells[is_fitted], roots[is_fitted], check_input=False)
        out_of_bag[~is_fitted] += tree.predict(cells[~is_fitted], check_input=False) / (TREES / 2)
        trees.append(linked_tree(tree.tree_))
    # Differences between rows count as far as they held out of bag, so even noise gets even widths.
    deviations = out_of_bag - 1
    slope = float(np.clip(deviations @ (roots - 1) / (deviations @ deviations or 1), 0, MAX_STRETCH))
    scaling = Linear(np.array([[slope * mean]]), np.array([(1 - slope) * mean]))
    floor = Clip(np.array([MIN_SHARE * mean]), np.array([np.finfo(float).max]))
    forest = join_trees(trees, np.zeros(1), divisor=len(trees))
    return Predictor((forest, scaling, floor)), floor(scaling(out_of_bag[:, None]))[:, 0] ** 2


def quantile_table(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Shares, and the values that a new score falls below and above with those probabilities.

    A new score is as likely to take any of the n + 1 ranks, so no share is under 1 / (n + 1).
    """
    tails = np.unique(TAILS.clip(1 / (len(scores) + 1)))
    lower, upper = np.quantile(scores, [tails, 1 - tails], method="weibull")
    return tails, round_to_error(lower, 1.0, digits=3), round_to_error(upper, 1.0, digits=3)


def _halves(groups: Indices, seed: int) -> Iterator[NDArray[np.bool_]]:
    """Random halves of the groups, each followed by the other, so that every row is in as many."""
    random, members = np.random.default_rng(seed), np.unique(groups, return_inverse=True)[1]
    for _ in range(TREES // 2):
        half = (random.permutation(members.max() + 1) % 2 == 0)[members]
        yield from (half, ~half)


def _groups(parts: Sequence[UnseenRows]) -> Indices:
    """Each row's group. Without two of them, a row is its own."""
    groups = [part.data.groups for part in parts if part.data.groups is not None]
    if groups and len(groups) == len(parts) and np.ptp(joined := np.concatenate(groups)):
        return joined
    return np.arange(sum(len(part.data) for part in parts))


def _main_columns(model: ModelPipeline) -> tuple[int, ...]:
    """The matrix's columns, or of many those that the model relies on most.

    Encoded text is left out, since each fold has an encoding of its own.
    """
    plain = len(model.layout.with_encoders({}).sources)
    names = sorted(model.positions, key=lambda name: -model.schema.summaries[name].importance)
    return tuple(at for name in names for at in model.positions[name] if at < plain)[:MAX_COLUMNS]
