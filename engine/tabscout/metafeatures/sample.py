"""The bounded views of the examples that the sampled measures share. A small table is taken whole."""

import numpy as np

from tabscout.evaluation.examples import Floats, Indices, LabeledData
from tabscout.evaluation.folds import rows_in_shares, stratified_order
from tabscout.metafeatures.feature import MetaFeatureInputs, Undefined
from tabscout.preparing.encoding import Encoder

MAX_ATTRIBUTES = 200
MAX_ROWS = 6000
MAX_CELLS = 600_000
MAX_ENCODED = 120
NO_NUMBERS = "no numeric attribute varies"


def at_most(most: int, among: int, seed: int) -> Indices:
    """Positions in order: all of them, or `most` drawn at random."""
    return np.sort(np.random.default_rng(seed).permutation(among)[:most])


def at_most_rows(most: int, y: Indices, seed: int) -> Indices:
    """Rows in order: all of them, or `most` that keep the classes' shares."""
    # A few classes with many rows each tell more than one row of every class.
    least = 2 if 4 * len(np.unique(y)) <= most else 0
    return np.sort(stratified_order(y, seed, least)[:most])


def narrowed(examples: LabeledData, seed: int) -> LabeledData:
    kept = at_most(MAX_ATTRIBUTES, len(examples.features), seed)
    return examples.with_matrix(examples.X[:, kept], tuple(examples.features[i] for i in kept))


def in_shares(table: MetaFeatureInputs) -> LabeledData:
    rows = rows_in_shares(table.examples, table.seed)
    return table.examples if len(rows) == len(table.examples) else table.examples.take(rows)


def sample(table: MetaFeatureInputs) -> LabeledData:
    """Cells as they are, gaps and category codes included."""
    examples = narrowed(table.shared(in_shares), table.seed)
    return examples.take(
        at_most_rows(min(MAX_ROWS, MAX_CELLS // len(examples.features)), examples.y, table.seed)
    )


def varying(X: Floats) -> Floats:
    return X[:, np.fmax.reduce(X) > np.fmin.reduce(X)]


def numbers(table: MetaFeatureInputs) -> Floats:
    """The sample's numeric attributes that vary, in their own units and with their gaps."""
    examples = table.shared(sample)
    found = varying(examples.X[:, [feature.kind == "numeric" for feature in examples.features]])
    if not found.size:
        raise Undefined(NO_NUMBERS)
    return found


def encoded(table: MetaFeatureInputs) -> tuple[Floats, Indices]:
    """The sample as most models see it, standardized and without gaps or codes; and its classes from 0."""
    examples = table.shared(sample)
    y = np.unique(examples.y, return_inverse=True)[1]
    X = varying(Encoder(examples.features, MAX_ENCODED).fit_transform(examples.X, y).astype(float))
    if not X.size:
        raise Undefined("no attribute varies")
    if not y.any():
        raise Undefined("the sample has only one class")
    return X, y


def class_sums(X: Floats, y: Indices) -> Floats:
    """A row for each class, with the sum of each column."""
    return np.array([np.bincount(y, column) for column in X.T], dtype=float).T


def between_share(X: Floats, y: Indices) -> Floats:
    """The share of each column's variance that lies between the classes."""
    centred = X - X.mean(axis=0)
    between = (class_sums(centred, y) ** 2 / np.bincount(y).clip(1)[:, None]).sum(axis=0)
    return np.asarray(np.nan_to_num(between / (centred**2).sum(axis=0)).clip(0, 1))
