"""The table's size, class balance and missing values."""

import numpy as np

from tabscout.metafeatures.family import MetaFeatureFamily, some
from tabscout.metafeatures.feature import MetaFeatureInputs, Undefined
from tabscout.metafeatures.sample import in_shares
from tabscout.metafeatures.thesis import numeric_columns
from tabscout.stats.arrays import Floats

GENERAL = MetaFeatureFamily("general")


def class_sizes(table: MetaFeatureInputs) -> Floats:
    return table.classes.counts.astype(float)


@GENERAL.measure("Attributes for each row", exact=True)
def attr_to_inst(table: MetaFeatureInputs) -> float:
    return len(table.columns) / table.rows


@GENERAL.measure("Rows for each attribute", exact=True)
def inst_to_attr(table: MetaFeatureInputs) -> float:
    return table.rows / len(table.columns)


@GENERAL.measure("Categorical attributes for each numeric one", exact=True)
def cat_to_num(table: MetaFeatureInputs) -> float:
    if not (numeric := len(numeric_columns(table))):
        raise Undefined("no attribute is numeric")
    return len(table.columns) / numeric - 1


@GENERAL.measure("Attributes of any kind with two values", exact=True)
def nr_bin(table: MetaFeatureInputs) -> float:
    return sum(column.binary for column in table.columns)


@GENERAL.summarized("number of levels of a categorical attribute", "mean", "max")
def levels(table: MetaFeatureInputs) -> Floats:
    counts = [column.distinct for column in table.columns if column.kind in ("categorical", "ordinal")]
    return some(counts, "no attribute is categorical")


@GENERAL.summarized("share of the rows in one class", "min", "max", "sd", exact=True)
def freq_class(table: MetaFeatureInputs) -> Floats:
    return class_sizes(table) / table.rows


@GENERAL.summarized("number of rows in a class", "mean", "min", exact=True)
def class_rows(table: MetaFeatureInputs) -> Floats:
    return class_sizes(table)


@GENERAL.measure("Rows of the largest class for each of the smallest", exact=True)
def imbalance_ratio(table: MetaFeatureInputs) -> float:
    return float(class_sizes(table).max() / class_sizes(table).min())


@GENERAL.summarized("share of an attribute's cells that are missing", "mean", "max", exact=True)
def missing(table: MetaFeatureInputs) -> list[float]:
    return [column.missing / (column.missing + column.present) for column in table.columns]


@GENERAL.measure("Share of attributes with a missing cell", exact=True)
def incomplete_attr_ratio(table: MetaFeatureInputs) -> float:
    return sum(column.missing > 0 for column in table.columns) / len(table.columns)


@GENERAL.measure("Share of rows with a missing cell")
def incomplete_inst_ratio(table: MetaFeatureInputs) -> float:
    return float(np.isnan(table.shared(in_shares).X.max(axis=1)).mean())
