"""Entropy and association of the attributes, with numbers cut into bins. Missing counts as a value."""

from itertools import combinations

import numpy as np

from tabscout.metafeatures.family import MetaFeatureFamily, some
from tabscout.metafeatures.feature import MetaFeatureInputs, Undefined
from tabscout.metafeatures.sample import sample
from tabscout.stats.arrays import Floats, Indices
from tabscout.stats.contingency import contingency
from tabscout.stats.entropy import entropy
from tabscout.stats.sampling import uniform_sample

INFORMATION = MetaFeatureFamily("information")

MAX_LEVELS = 100
PAIRED_ATTRIBUTES = 16
NO_INFORMATION = 1e-12


def _bins(values: Floats, count: int) -> Indices:
    """Bins of equal frequency."""
    return np.searchsorted(np.quantile(np.sort(values), np.linspace(0, 1, count + 1)[1:]), values)


def _levels(values: Floats) -> Indices:
    """Places by frequency, with the rarest levels taken as one."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.minimum(np.argsort(np.argsort(-counts, kind="stable")), MAX_LEVELS)[level]


def _codes(table: MetaFeatureInputs) -> Indices:
    """A row for each attribute, with 0 for a missing value."""
    data = table.shared(sample)
    codes = np.zeros(data.X.T.shape, dtype=np.intp)
    bins = max(2, int(len(data) ** (1 / 3)))
    for coded, values, feature in zip(codes, data.X.T, data.features, strict=True):
        if (known := ~np.isnan(values)).any():
            numeric = feature.kind == "numeric"
            coded[known] = 1 + (_bins(values[known], bins) if numeric else _levels(values[known]))
    return codes


def _with_class(table: MetaFeatureInputs) -> Floats:
    """Three rows: each attribute's entropy, its joint entropy with the class, and its concentration."""
    y = table.shared(sample).y
    tables = (contingency(codes, y) for codes in table.shared(_codes))
    return np.array([(entropy(t.sum(axis=1)), entropy(t[t > 0]), _concentration(t)) for t in tables]).T


def _concentration(counts: Indices) -> float:
    """Goodman and Kruskal's tau: the share of errors in guessing the row that knowing the column saves."""
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    blind = ((rows / rows.sum()) ** 2).sum()
    informed = ((counts**2).sum(axis=0) / columns.clip(1)).sum() / rows.sum()
    return max(0.0, float((informed - blind) / (1 - blind))) if blind < 1 else np.nan


def _class_entropy(table: MetaFeatureInputs) -> float:
    return float(entropy(np.bincount(table.shared(sample).y)))


@INFORMATION.summarized("entropy of an attribute, in bits", "mean", "sd")
def attr_ent(table: MetaFeatureInputs) -> Floats:
    return np.asarray(table.shared(_with_class)[0])


@INFORMATION.summarized("joint entropy of an attribute and the class, in bits", "mean", "sd")
def joint_ent(table: MetaFeatureInputs) -> Floats:
    return np.asarray(table.shared(_with_class)[1])


@INFORMATION.summarized("mutual information of an attribute and the class, in bits", "mean", "sd", "max")
def mut_inf(table: MetaFeatureInputs) -> Floats:
    alone, joint, _ = table.shared(_with_class)
    shared = alone + _class_entropy(table) - joint
    return np.where(shared > NO_INFORMATION, shared, 0)


def _signal(table: MetaFeatureInputs) -> float:
    if not (mean := float(np.mean(table.shared(mut_inf)))):
        raise Undefined("no attribute has information about the class on its own")
    return mean


@INFORMATION.measure("Average attributes that it would take to tell the class")
def eq_num_attr(table: MetaFeatureInputs) -> float:
    return _class_entropy(table) / _signal(table)


@INFORMATION.measure("Noise to signal: irrelevant bits for each bit about the class")
def ns_ratio(table: MetaFeatureInputs) -> float:
    return float(np.mean(table.shared(attr_ent))) / _signal(table) - 1


@INFORMATION.summarized("association (tau) of an attribute with the class", "mean", "max")
def class_conc(table: MetaFeatureInputs) -> Floats:
    return some(table.shared(_with_class)[2], "no attribute varies")


@INFORMATION.summarized("association (tau) of two attributes", "mean", "max")
def attr_conc(table: MetaFeatureInputs) -> Floats:
    codes = table.shared(_codes)
    codes = codes[np.ptp(codes, axis=1) > 0]
    pairs = combinations(codes[uniform_sample(PAIRED_ATTRIBUTES, len(codes), table.seed)], 2)
    tables = (contingency(first, second) for first, second in pairs)
    return some([(_concentration(t), _concentration(t.T)) for t in tables], "no two attributes vary")
