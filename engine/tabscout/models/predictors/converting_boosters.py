"""Turns the trees of boosting libraries into `BoostedTrees`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabscout.models.predictors.boosted_trees import BoostedTrees
from tabscout.models.predictors.converting_trees import LinkedTree, join_trees, level_order
from tabscout.models.predictors.layers import Softmax
from tabscout.models.predictors.predictor import MatrixStep
from tabscout.models.predictors.trees import LEAF
from tabscout.stats.arrays import Floats, Indices

# The bits of a LightGBM node's `decision_type`, and its ways to treat missing values.
IS_CATEGORICAL, DEFAULT_LEFT = 1, 2
MISSING_AS_ZERO, ZERO_AS_MISSING = 0, 1
NO_SET = np.zeros(0, dtype=bool)


class BoostedTree(NamedTuple):
    """A tree, with the nodes at which missing values go right, and the codes that do at a set's node."""

    tree: LinkedTree
    missing_right: NDArray[np.bool_]
    sets: Mapping[int, NDArray[np.bool_]]


def join_boosted(trees: Sequence[BoostedTree], intercepts: Floats) -> BoostedTrees:
    """The trees are in rounds, each with one for every one of the `intercepts`."""
    groups = len(intercepts)
    trees = [tree for group in range(groups) for tree in trees[group::groups]]
    linked = [tree.tree for tree in trees]
    joined, order = join_trees(linked, intercepts, groups), level_order(linked)
    starts = np.cumsum([0, *(len(tree.features) for tree in linked)])
    sets = {
        start + at: own for start, tree in zip(starts, trees, strict=False) for at, own in tree.sets.items()
    }
    sizes = np.zeros(len(order), dtype=np.intp)
    sizes[list(sets)] = [len(own) for own in sets.values()]
    missing_right = np.concatenate([tree.missing_right for tree in trees])[order]
    return BoostedTrees(
        **{field.name: getattr(joined, field.name) for field in fields(joined)},
        missing_right=missing_right & (joined.features != LEAF),
        set_sizes=sizes[order],
        sets=np.concatenate([NO_SET, *(sets[node] for node in order[sizes[order] > 0])]),
    )


def from_lightgbm(booster: Any) -> list[MatrixStep] | None:
    """From its text format. Its first trees hold the intercepts."""
    header, *parts = map(_entries, booster.model_to_string().partition("end of trees")[0].split("\nTree="))
    objective = header["objective"].partition(" ")[0]
    trees = join_boosted([*map(_lightgbm_tree, parts)], np.zeros(int(header["num_tree_per_iteration"])))
    return [trees, Softmax()] if objective in ("binary", "multiclass") else [trees]


def from_histogram_boosting(
    boosting: Any, order: Indices | None = None, levels: Mapping[int, Indices] = {}
) -> list[MatrixStep] | None:
    """It was given the columns in that `order`, and the `levels` of those that are categories."""
    if (boosting.is_categorical_ is not None) != bool(levels):
        return None
    columns = np.arange(boosting.n_features_in_) if order is None else order
    trees = [_histogram_tree(tree, columns, levels) for trees in boosting._predictors for tree in trees]
    joined = join_boosted(trees, np.asarray(boosting._baseline_prediction, dtype=float).ravel())
    return [joined, Softmax()] if hasattr(boosting, "classes_") else [joined]


def _entries(text: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in text.splitlines())}


def _lightgbm_tree(entries: Mapping[str, str]) -> BoostedTree:
    def numbers(key: str, kind: Any = np.intp) -> NDArray[Any]:
        return np.array(entries.get(key, "").split(), dtype=kind)

    values, thresholds, kinds = (
        numbers("leaf_value", float),
        numbers("threshold", float),
        numbers("decision_type"),
    )

    def padded(of_splits: NDArray[Any], fill: float = 0) -> NDArray[Any]:
        return np.concatenate([of_splits, np.full(len(values), fill, of_splits.dtype)])

    def children(key: str) -> Indices:
        """Splits come first, and the leaves are numbered down from -1."""
        return padded(np.where((child := numbers(key)) < 0, len(kinds) + ~child, child))

    if (kinds >> 2 == ZERO_AS_MISSING).any() or entries.get("is_linear") == "1":
        raise ValueError("its splits or leaves are of another kind")
    missing_right = np.where(kinds >> 2 == MISSING_AS_ZERO, thresholds < 0, kinds & DEFAULT_LEFT == 0)
    bounds, words, sets = numbers("cat_boundaries"), numbers("cat_threshold", np.uint32), {}
    for node in np.flatnonzero(kinds & IS_CATEGORICAL):
        number = int(thresholds[node])
        sets[int(node)], missing_right[node] = ~_bits(words[bounds[number] : bounds[number + 1]]), True
    tree = LinkedTree(
        padded(numbers("split_feature"), LEAF),
        padded(thresholds),
        children("left_child"),
        children("right_child"),
        np.concatenate([numbers("internal_count", float), numbers("leaf_count", float)]),
        values[:, None],
    )
    return BoostedTree(tree, padded(missing_right), sets)


def _histogram_tree(predictor: Any, columns: Indices, levels: Mapping[int, Indices]) -> BoostedTree:
    nodes = predictor.nodes
    leaves, missing_right = nodes["is_leaf"] != 0, nodes["missing_go_to_left"] == 0
    features, sets = np.where(leaves, LEAF, columns[nodes["feature_idx"]]), {}
    for node in np.flatnonzero(nodes["is_categorical"] * ~leaves):
        seen = levels[features[node]]
        sets[int(node)] = right = np.full(seen[-1] + 1, missing_right[node])
        right[seen] = ~_bits(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])[: len(seen)]
    values = nodes["value"][leaves, None]
    tree = LinkedTree(features, nodes["num_threshold"], nodes["left"], nodes["right"], nodes["count"], values)
    return BoostedTree(tree, missing_right, sets)


def _bits(words: NDArray[np.uint32]) -> NDArray[np.bool_]:
    return np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little").astype(bool)
