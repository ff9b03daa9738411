"""The bounded views of the rows that the sampled measures share. A small table is taken whole."""

import numpy as np

from tabscout.metafeatures.feature import MetaFeatureInputs, Undefined
from tabscout.preparing.encoding import Encoder
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.sampling import stratified_sample, uniform_sample
from tabscout.tasks.folds import rows_in_shares
from tabscout.tasks.labeled_data import LabeledData

MAX_ATTRIBUTES = 200
MAX_ROWS = 6000
MAX_CELLS = 600_000
MAX_ENCODED = 120
NO_NUMBERS = "no numeric attribute varies"


def narrowed(data: LabeledData, seed: int) -> LabeledData:
    kept = uniform_sample(MAX_ATTRIBUTES, len(data.features), seed)
    return data.with_matrix(data.X[:, kept], tuple(data.features[i] for i in kept))


def in_shares(table: MetaFeatureInputs) -> LabeledData:
    rows = rows_in_shares(table.data, table.seed)
    return table.data if len(rows) == len(table.data) else table.data.take(rows)


def sampled_rows(table: MetaFeatureInputs) -> LabeledData:
    """Cells as they are, missing values and category codes included."""
    data = narrowed(table.shared(in_shares), table.seed)
    rows = min(MAX_ROWS, MAX_CELLS // len(data.features))
    return data.take(stratified_sample(rows, data.strata, table.seed))


def sample(table: MetaFeatureInputs) -> LabeledData:
    """The same rows for the measures that need classes. The ranges of a quantity serve as those."""
    return table.shared(sampled_rows).as_classes()


def varying(X: Floats) -> Floats:
    return X[:, np.fmax.reduce(X) > np.fmin.reduce(X)]


def numbers(table: MetaFeatureInputs) -> Floats:
    """The sample's numeric attributes that vary, in their own units and with their missing values."""
    data = table.shared(sample)
    found = varying(data.X[:, [feature.kind == "numeric" for feature in data.features]])
    if not found.size:
        raise Undefined(NO_NUMBERS)
    return found


def encoded(table: MetaFeatureInputs) -> tuple[Floats, Indices]:
    """The sample as most models see it, standardized, imputed and encoded; and its classes from 0."""
    data = table.shared(sample)
    y = np.unique(data.y, return_inverse=True)[1]
    X = varying(Encoder(data.features, MAX_ENCODED).fit_transform(data.X, y).astype(float))
    if not X.size:
        raise Undefined("no attribute varies")
    if not y.any():
        raise Undefined("the sample has only one class")
    return X, y
