"""Fitted trees as plain arrays: they can be stored, and outlive the library that grew them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tabscout.advising.meta_learner import Arrays
from tabscout.stats.arrays import Floats, Indices


def flatten(estimators: Sequence[Any]) -> Arrays:
    """All the trees' nodes in one numbering. A leaf is both of its own children."""
    trees = [estimator.tree_ for estimator in estimators]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
    children = [
        root
        + np.where(tree.feature < 0, np.arange(tree.node_count), [tree.children_left, tree.children_right])
        for root, tree in zip(roots, trees, strict=True)
    ]
    return {
        "roots": roots,
        "children": np.hstack(children).astype(np.int32),
        "feature": np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.int16),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate([tree.value.reshape(tree.node_count, -1) for tree in trees]).astype(
            np.float32
        ),
    }


def descend(trees: Arrays, X: Floats) -> Iterator[Indices]:
    """The node that each row (across) has reached in each tree (down), level by level from the roots."""
    cells, rows = X.astype(np.float32), np.arange(len(X))
    nodes = np.repeat(trees["roots"][:, None], len(X), axis=1)
    while True:
        yield nodes
        right = cells[rows, trees["feature"][nodes]] > trees["threshold"][nodes]
        above, nodes = nodes, trees["children"][right.astype(np.intp), nodes]
        if (nodes == above).all():
            return


def leaves(trees: Arrays, X: Floats) -> Indices:
    *_, nodes = descend(trees, X)
    return nodes
