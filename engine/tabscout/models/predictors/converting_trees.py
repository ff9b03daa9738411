"""Turns scikit-learn's trees, forests and AdaBoost into `Trees`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tabscout.models.predictors.layers import Softmax
from tabscout.models.predictors.predictor import MatrixStep
from tabscout.models.predictors.skops_archive import type_name
from tabscout.models.predictors.trees import LEAF, Trees
from tabscout.stats.arrays import Floats, Indices


class LinkedTree(NamedTuple):
    """A tree as libraries hold it, with the root first. `values` has a row for each leaf, in their order."""

    features: Indices
    thresholds: Floats
    left: Indices
    right: Indices
    cover: Floats
    values: Floats


def level_order(trees: Sequence[LinkedTree]) -> Indices:
    """The numbers of all the trees' nodes, in the order of `Trees`."""
    sizes = np.array([len(tree.features) for tree in trees])
    roots = sizes.cumsum() - sizes
    features, _, left, right, _, _ = map(np.concatenate, zip(*trees, strict=True))
    children = np.column_stack([left, right]).astype(np.intp) + roots.repeat(sizes)[:, None]
    levels, visited = [roots], np.zeros(len(features), dtype=bool)
    while len(level := levels[-1]):
        if level.min() < 0 or visited[level].any() or len(np.unique(level)) < len(level):
            raise ValueError("its nodes do not form trees")
        visited[level] = True
        levels.append(children[level[features[level] != LEAF]].ravel())
    return np.concatenate(levels)


def join_trees(trees: Sequence[LinkedTree], intercepts: Floats, groups: int = 1, divisor: float = 1) -> Trees:
    features, thresholds, _, _, cover, values = map(np.concatenate, zip(*trees, strict=True))
    leaves, order = features == LEAF, level_order(trees)
    return Trees(
        features=features[order].astype(np.intp),
        thresholds=np.where(leaves, 0, np.nan_to_num(thresholds))[order],
        cover=cover[order].astype(float),
        values=values[(leaves.cumsum() - 1)[order[leaves[order]]]].astype(float, copy=False),
        intercepts=intercepts,
        groups=groups,
        divisor=float(divisor),
    )


def from_forest(forest: Any) -> list[MatrixStep] | None:
    """A single tree, a forest, or bagged trees, each of which has its own columns and classes."""
    members, classes = getattr(forest, "estimators_", [forest]), len(getattr(forest, "classes_", [None]))
    if not all(map(_is_tree, members)):
        return None
    trees = [linked_tree(member.tree_) for member in members]
    for at, columns in enumerate(getattr(forest, "estimators_features_", ())):
        features, values = trees[at].features, np.zeros((len(trees[at].values), classes))
        values[:, getattr(members[at], "classes_", [0])] = trees[at].values
        trees[at] = trees[at]._replace(features=np.append(columns, LEAF)[features], values=values)
    return [join_trees(trees, np.zeros(classes), divisor=len(trees))]


def from_adaboost(boosting: Any) -> list[MatrixStep] | None:
    """Each leaf gives its tree's weight to its class, and takes as much from the others together."""
    if not all(map(_is_tree, boosting.estimators_)):
        return None
    classes, trees = len(boosting.classes_), []
    for member, weight in zip(boosting.estimators_, boosting.estimator_weights_, strict=False):
        tree = linked_tree(member.tree_)
        chosen = member.classes_[tree.values.argmax(axis=1), None] == boosting.classes_
        trees.append(tree._replace(values=np.where(chosen, weight, -weight / (classes - 1))))
    divisor = boosting.estimator_weights_.sum() * (classes - 1)
    return [join_trees(trees, np.zeros(classes), divisor=divisor), Softmax()]


def _is_tree(estimator: Any) -> bool:
    return type_name(estimator).startswith("sklearn.tree.")


def linked_tree(tree: Any) -> LinkedTree:
    leaves = tree.children_left == -1
    return LinkedTree(
        np.where(leaves, LEAF, tree.feature),
        tree.threshold,
        tree.children_left,
        tree.children_right,
        tree.weighted_n_node_samples,
        tree.value[leaves, 0],
    )
