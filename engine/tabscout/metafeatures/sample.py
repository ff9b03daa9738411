"""The bounded views of the examples that the sampled measures share. A small table is taken whole."""

import numpy as np

from tabscout.metafeatures.feature import MetaFeatureInputs, Undefined
from tabscout.preparing.encoding import Encoder
from tabscout.stats.sampling import stratified_sample, uniform_sample
from tabscout.tasks.folds import rows_in_shares
from tabscout.tasks.labeled_data import Floats, Indices, LabeledData

MAX_ATTRIBUTES = 200
MAX_ROWS = 6000
MAX_CELLS = 600_000
MAX_ENCODED = 120
NO_NUMBERS = "no numeric attribute varies"


def narrowed(examples: LabeledData, seed: int) -> LabeledData:
    kept = uniform_sample(MAX_ATTRIBUTES, len(examples.features), seed)
    return examples.with_matrix(examples.X[:, kept], tuple(examples.features[i] for i in kept))


def in_shares(table: MetaFeatureInputs) -> LabeledData:
    rows = rows_in_shares(table.examples, table.seed)
    return table.examples if len(rows) == len(table.examples) else table.examples.take(rows)


def sample(table: MetaFeatureInputs) -> LabeledData:
    """Cells as they are, gaps and category codes included."""
    examples = narrowed(table.shared(in_shares), table.seed)
    return examples.take(
        stratified_sample(min(MAX_ROWS, MAX_CELLS // len(examples.features)), examples.y, table.seed)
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
