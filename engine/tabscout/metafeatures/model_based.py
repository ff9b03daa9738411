"""The shape of a decision tree that is grown until its leaves are pure."""

from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from tabscout.metafeatures.family import MetaFeatureFamily
from tabscout.metafeatures.feature import MetaFeatureInputs, Undefined
from tabscout.metafeatures.sample import encoded
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.sampling import stratified_sample

MODEL_BASED = MetaFeatureFamily("model_based")

MAX_CELLS = 300_000
MAX_DEPTH = 60  # On noise, a tree peels off a few rows at a time, and its cost grows with their square.


@dataclass(frozen=True)
class TreeShape:
    depths: Indices  # Of every node.
    leaf_depths: Indices
    leaf_rows: Indices
    leaf_classes: Indices
    split_depths: Indices
    split_attributes: Indices
    importances: Floats


def _grow(table: MetaFeatureInputs) -> TreeShape:
    X, y = table.shared(encoded)
    # Trying a threshold costs as much again for every 25 classes.
    rows = stratified_sample(int(MAX_CELLS / X.shape[1] / max(1, y.max() / 25)) + 100, y, table.seed)
    model = DecisionTreeClassifier(max_depth=MAX_DEPTH, random_state=table.seed).fit(X[rows], y[rows])
    grown = model.tree_
    depths, leaf = grown.compute_node_depths() - 1, grown.feature < 0
    return TreeShape(
        depths=depths,
        leaf_depths=depths[leaf],
        leaf_rows=grown.n_node_samples[leaf],
        leaf_classes=grown.value[leaf, 0].argmax(axis=1),
        split_depths=depths[~leaf],
        split_attributes=grown.feature[~leaf],
        importances=model.feature_importances_,
    )


def _tally(values: Indices) -> Indices:
    if not len(values):
        raise Undefined("the tree has no split")
    return np.unique(values, return_counts=True)[1]


@MODEL_BASED.measure("Leaves of an unpruned tree")
def leaves(table: MetaFeatureInputs) -> float:
    return len(table.shared(_grow).leaf_depths)


@MODEL_BASED.measure("Splits of an unpruned tree")
def nodes(table: MetaFeatureInputs) -> float:
    return len(table.shared(_grow).split_depths)


@MODEL_BASED.measure("Splits for each attribute")
def nodes_per_attr(table: MetaFeatureInputs) -> float:
    return nodes(table) / len(table.shared(_grow).importances)


@MODEL_BASED.measure("Splits for each row that the tree was grown on")
def nodes_per_inst(table: MetaFeatureInputs) -> float:
    return float(nodes(table) / table.shared(_grow).leaf_rows.sum())


@MODEL_BASED.summarized("number of splits on one level of the tree", "mean")
def nodes_per_level(table: MetaFeatureInputs) -> Indices:
    return _tally(table.shared(_grow).split_depths)


@MODEL_BASED.summarized("number of splits on an attribute that the tree uses", "mean")
def nodes_repeated(table: MetaFeatureInputs) -> Indices:
    return _tally(table.shared(_grow).split_attributes)


@MODEL_BASED.summarized("depth of a node of the tree", "mean", "max")
def tree_depth(table: MetaFeatureInputs) -> Indices:
    return table.shared(_grow).depths


@MODEL_BASED.summarized("depth of a leaf", "mean", "sd")
def leaves_branch(table: MetaFeatureInputs) -> Indices:
    return table.shared(_grow).leaf_depths


@MODEL_BASED.summarized("share of the rows in one leaf", "max")
def leaves_corrob(table: MetaFeatureInputs) -> Floats:
    rows = table.shared(_grow).leaf_rows
    return np.asarray(rows / rows.sum())


@MODEL_BASED.summarized("share of the leaves that one class has", "max")
def leaves_per_class(table: MetaFeatureInputs) -> Floats:
    classes = table.shared(_grow).leaf_classes
    return _tally(classes) / len(classes)


@MODEL_BASED.summarized("entropy that a leaf adds to a random walk down the tree", "mean")
def tree_shape(table: MetaFeatureInputs) -> Floats:
    depths = table.shared(_grow).leaf_depths
    return depths * 0.5**depths


@MODEL_BASED.summarized("imbalance of the tree, over the levels that have leaves", "mean")
def tree_imbalance(table: MetaFeatureInputs) -> Floats:
    depths, counts = np.unique(table.shared(_grow).leaf_depths, return_counts=True)
    reached = counts * 0.5**depths
    return np.asarray(reached * 0.5**reached)


@MODEL_BASED.summarized("share of the tree's gain due to one attribute", "sd", "max")
def var_importance(table: MetaFeatureInputs) -> Floats:
    return table.shared(_grow).importances
