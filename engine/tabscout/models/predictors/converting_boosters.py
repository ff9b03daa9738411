"""Turns the trees of boosting libraries into `BoostedTrees`."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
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
    """The trees are in rounds, each of which has a value for every one of the `intercepts`."""
    groups = len(intercepts) // trees[0].tree.values.shape[1]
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
    if "average_output" in header:
        trees = replace(trees, divisor=float(trees.count // trees.groups))
    scale = float(header["objective"].partition("sigmoid:")[2] or 1)
    return [trees, Softmax(scale)] if objective in ("binary", "multiclass") else [trees]


def from_xgboost(estimator: Any) -> list[MatrixStep] | None:
    """From its JSON format. What its base score means varies, so the intercepts are read off an answer."""
    booster = json.loads(estimator.get_booster().save_raw("json"))["learner"]["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    weights = booster.get("weight_drop", np.ones(len(model["trees"])))
    by_output: dict[int, list[BoostedTree]] = {}
    for output, tree, weight in zip(model["tree_info"], model["trees"], weights, strict=True):
        by_output.setdefault(output, []).append(_xgboost_tree(tree, weight))
    in_rounds = [tree for trees in zip(*by_output.values(), strict=True) for tree in trees]
    trees, row = join_boosted(in_rounds, np.zeros(len(by_output))), np.zeros((1, estimator.n_features_in_))
    trees = replace(trees, intercepts=(estimator.predict(row, output_margin=True) - trees(row)).ravel())
    return [trees, Softmax()] if hasattr(estimator, "classes_") else [trees]


def from_catboost(estimator: Any) -> list[MatrixStep] | None:
    """From its JSON format, which it writes only to a named file."""
    with tempfile.TemporaryDirectory() as folder:
        estimator.save_model(str(path := Path(folder, "model.json")), format="json")
        model = json.loads(path.read_text())
    scale, intercepts = model["scale_and_bias"]
    if "oblivious_trees" in model:
        linked = [*map(_oblivious_tree, model["oblivious_trees"])]
    else:
        linked = [*map(_nested_tree, model["trees"])]
    boosted = [BoostedTree(tree, np.zeros(len(tree.features), dtype=bool), {}) for tree in linked]
    trees = replace(join_boosted(boosted, np.array(intercepts, dtype=float)), divisor=1 / scale)
    return [trees, Softmax()] if hasattr(estimator, "predict_proba") else [trees]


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


def _xgboost_tree(nodes: Mapping[str, Any], weight: float) -> BoostedTree:
    """A row goes left if it is below a split's condition. A leaf's condition is its value."""
    left, conditions = np.array(nodes["left_children"]), np.array(nodes["split_conditions"], np.float32)
    leaves = left == -1
    tree = LinkedTree(
        np.where(leaves, LEAF, nodes["split_indices"]),
        np.nextafter(conditions, np.float32(-np.inf)).astype(float),
        left,
        np.array(nodes["right_children"]),
        np.array(nodes["sum_hessian"]),
        weight * conditions[leaves, None].astype(float),
    )
    return BoostedTree(tree, np.equal(nodes["default_left"], 0), {})


def _oblivious_tree(tree: Mapping[str, Any]) -> LinkedTree:
    """All nodes of a level have one split, and CatBoost lists the root's last."""
    splits, weights = (tree["splits"] or [])[::-1], np.array(tree["leaf_weights"], dtype=float)
    widths = 2 ** np.arange(len(splits) + 1)
    left = 2 * np.arange(widths.sum()) + 1
    return LinkedTree(
        np.repeat([*(split["float_feature_index"] for split in splits), LEAF], widths),
        np.repeat([*(split["border"] for split in splits), 0.0], widths),
        left,
        left + 1,
        np.concatenate([weights.reshape(width, -1).sum(axis=1) for width in widths]),
        np.reshape(tree["leaf_values"], (len(weights), -1)),
    )


def _nested_tree(root: Mapping[str, Any]) -> LinkedTree:
    """One of CatBoost's trees that were grown leaf by leaf."""
    nodes, children = [root], []
    for node in nodes:
        children.append(len(nodes))
        nodes += [node["left"], node["right"]] if "split" in node else []
    cover, left = np.array([node.get("weight", 0) for node in nodes], dtype=float), np.array(children)
    splits = [node.get("split", {"float_feature_index": LEAF, "border": 0.0}) for node in nodes]
    features = np.array([split["float_feature_index"] for split in splits])
    for at in np.flatnonzero(features != LEAF)[::-1]:
        cover[at] = cover[left[at]] + cover[left[at] + 1]
    values = np.array([np.ravel(node["value"]) for node in nodes if "split" not in node])
    return LinkedTree(
        features, np.array([split["border"] for split in splits]), left, left + 1, cover, values
    )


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
