"""The twelve meta-features of Kučera's thesis. All are exact, and the target is not an attribute."""

from collections.abc import Callable
from statistics import fmean

from tabscout.metafeatures.feature import MetaFeature, MetaFeatureInputs, Undefined
from tabscout.profiling.column import ColumnProfile
from tabscout.stats.entropy import entropy


def numeric_columns(table: MetaFeatureInputs) -> list[ColumnProfile]:
    return [column for column in table.columns if column.kind in ("numeric", "datetime")]


def _n_numeric(table: MetaFeatureInputs) -> int:
    return len(numeric_columns(table))


def _n_binary(table: MetaFeatureInputs) -> int:
    return sum(column.binary for column in numeric_columns(table))


def _n_categorical(table: MetaFeatureInputs) -> int:
    return len(table.columns) - _n_numeric(table)


def _ratio(count: Callable[[MetaFeatureInputs], int]) -> Callable[[MetaFeatureInputs], float]:
    return lambda table: count(table) / len(table.columns)


def moments(table: MetaFeatureInputs, order: int) -> list[float]:
    """Of each numeric column. The thesis standardizes by the n - 1 deviation, where the profile uses n."""
    found = []
    for column in numeric_columns(table):
        if column.skewness is not None and column.kurtosis is not None:
            n = column.present - column.infinite
            found.append(
                (column.skewness if order == 3 else column.kurtosis + 3) * (1 - 1 / n) ** (order / 2)
            )
    if not found:
        raise Undefined("no numeric attribute varies")
    return found


THESIS = [
    MetaFeature(name, "thesis", description, compute, exact=True)
    for name, description, compute in (
        ("n_attributes", "Columns in use, besides the target", lambda table: len(table.columns)),
        ("n_rows", "Rows that have a target", lambda table: table.rows),
        ("n_binary", "Numeric attributes with two values", _n_binary),
        ("n_numeric", "Numeric and date attributes, binary ones included", _n_numeric),
        ("n_categorical", "Categorical and ordinal attributes", _n_categorical),
        ("binary_ratio", "Share of attributes that are binary numbers", _ratio(_n_binary)),
        ("numeric_ratio", "Share of attributes that are numeric", _ratio(_n_numeric)),
        ("categorical_ratio", "Share of attributes that are categorical", _ratio(_n_categorical)),
        ("n_classes", "Distinct classes", lambda table: table.classes.width),
        (
            "class_entropy",
            "Entropy of the class, in bits",
            lambda table: entropy(table.classes.counts),
        ),
        ("mean_skewness", "Mean skewness of the numeric attributes", lambda table: fmean(moments(table, 3))),
        (
            "mean_kurtosis",
            "Mean excess kurtosis of the numeric attributes",
            lambda table: fmean(moments(table, 4)) - 3,
        ),
    )
]
