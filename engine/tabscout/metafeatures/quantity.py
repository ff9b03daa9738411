"""The shape of a numeric target, and how linearly the attributes tell it. Classes have none of these."""

import numpy as np
from scipy import stats

from tabscout.metafeatures.family import MetaFeatureFamily
from tabscout.metafeatures.feature import MetaFeatureInputs, Undefined
from tabscout.metafeatures.sample import encoded, sampled_rows
from tabscout.metafeatures.statistical import outlying_share, whitened
from tabscout.stats.arrays import Floats
from tabscout.tasks.target import QuantityTarget

QUANTITY = MetaFeatureFamily("target", tasks=("regression",))


def _values(table: MetaFeatureInputs) -> Floats:
    assert isinstance(table.target, QuantityTarget)
    return table.target.values


def _standardized(values: Floats) -> Floats:
    scaled = values / np.abs(values).max(axis=0)  # Huge numbers must not overflow when squared.
    return np.asarray((scaled - scaled.mean(axis=0)) / scaled.std(axis=0))


@QUANTITY.measure("Skewness of the target: above 0 if its long tail is the upper one")
def target_skewness(table: MetaFeatureInputs) -> float:
    return float(np.mean(_standardized(_values(table)) ** 3))


@QUANTITY.measure("Excess kurtosis of the target: above 0 if its tails are heavy")
def target_kurtosis(table: MetaFeatureInputs) -> float:
    return float(np.mean(_standardized(_values(table)) ** 4) - 3)


@QUANTITY.measure("Share of rows whose target is zero")
def target_zero_ratio(table: MetaFeatureInputs) -> float:
    return float(np.mean(_values(table) == 0))


@QUANTITY.measure("Share of rows that have the target's commonest value")
def target_mode_ratio(table: MetaFeatureInputs) -> float:
    counts = np.unique(_values(table), return_counts=True)[1]
    return float(counts.max() / counts.sum())


@QUANTITY.measure("Share of rows whose target is past the box plot's whiskers")
def target_outlier_ratio(table: MetaFeatureInputs) -> float:
    return outlying_share(_values(table))


def _correlations(X: Floats, y: Floats) -> Floats:
    return np.asarray(np.abs(_standardized(X).T @ _standardized(y) / len(y)).clip(max=1))


@QUANTITY.summarized("absolute correlation of an attribute with the target", "mean", "max")
def target_cor(table: MetaFeatureInputs) -> Floats:
    return _correlations(table.shared(encoded)[0], table.shared(sampled_rows).y)


@QUANTITY.summarized("absolute rank correlation of an attribute with the target", "max")
def target_rank_cor(table: MetaFeatureInputs) -> Floats:
    X, y = table.shared(encoded)[0], table.shared(sampled_rows).y
    return _correlations(stats.rankdata(X, axis=0), stats.rankdata(y))


@QUANTITY.measure("Adjusted R² of a least-squares fit on all the attributes")
def adjusted_r2(table: MetaFeatureInputs) -> float:
    basis, y = whitened(table.shared(encoded)[0]), _standardized(table.shared(sampled_rows).y)
    rows, terms = basis.shape
    if rows <= terms + 1:
        raise Undefined("there are no more rows than attributes")
    unexplained = 1 - np.sum((basis.T @ y) ** 2) / rows
    return float(1 - max(0, unexplained) * (rows - 1) / (rows - terms - 1))
