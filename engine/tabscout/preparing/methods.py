"""The registry of preparation methods. It stays light, for the command line and the app."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class MethodParameter:
    """The one value that a method takes. `presets` holds the usual ones, from the coarsest result."""

    parameter: str
    meaning: str
    read: Callable[[str], Any]
    default: str | None = None
    presets: tuple[str, ...] = ()
    required: bool = False


@dataclass(frozen=True)
class PreparationMethod:
    """A preparation method. `transformer` names a module of this package and a `Preparer` in it."""

    action: str
    name: str
    description: str
    transformer: str
    setting: MethodParameter | None = None


def _between(kind: type[float], low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        if not low < (value := kind(text)) < high:
            raise ValueError(text)
        return value

    return read


def _amount(text: str) -> float:
    return int(text) if (value := _between(float, 0, math.inf)(text)) >= 1 else value


def _numbers(text: str) -> list[float]:
    return [_between(float, -math.inf, math.inf)(part) for part in text.split(",")]


def _presets(*values: float) -> tuple[str, ...]:
    return tuple(map(str, values))


_COUNTS = _presets(2, 3, 4, 5, 6, 8, 10, 15, 20)
_LEVELS = _presets(0.0001, 0.001, 0.01, 0.05, 0.1)
_FILL = MethodParameter("fill", "a number or a label", str)
_NEIGHBOURS = MethodParameter(
    "neighbours", "neighbours, from 1 to 100", _between(int, 0, 101), "5", ("1", *_COUNTS)
)
_INTERVALS = MethodParameter("intervals", "intervals, from 2 to 1000", _between(int, 1, 1001), "5", _COUNTS)
_MAX_INTERVALS = MethodParameter(
    "max_intervals", "the most intervals, from 2 to 1000", _INTERVALS.read, None, _COUNTS
)
_CHI2 = MethodParameter("level", "a significance level, such as 0.05", _between(float, 0, 1), "0.05", _LEVELS)
_CHIMERGE = MethodParameter("level", _CHI2.meaning, _CHI2.read, "0.01", _LEVELS)
_CUTS = MethodParameter("cuts", "numbers with commas between them", _numbers, required=True)
_KEEP = MethodParameter(
    "keep", "a number of columns, or below 1 the least score", _amount, None, ("1", *_COUNTS)
)
_MODEL = MethodParameter("trainer", "a model's name", str, "tree")
_MIN_SHARE = MethodParameter(
    "least", "a share of rows, or a number of them", _amount, "0.01", _presets(0.05, 0.01, 0.001)
)

_ENTRIES: dict[str, list[tuple[Any, ...]]] = {
    "duplicates": [
        ("drop", "drop rows that repeat an earlier one", "cleaning.DuplicateDropper"),
        ("exact", "only those that repeat its identifier too", "cleaning.DuplicateDropper"),
    ],
    "merge": [
        ("spelling", "labels that differ in case or marks", "cleaning.SpellingMerger"),
        ("rare", "rare labels become `other`", "cleaning.RareMerger", _MIN_SHARE),
    ],
    "impute": [
        ("flag", "add a was-missing column", "imputing.MissingFlagger"),
        ("drop", "drop rows with a missing value", "imputing.RowDropper"),
        ("mode", "the commonest value", "imputing.ModeImputer"),
        ("mean", "the mean; for categories the mode", "imputing.MeanImputer"),
        ("median", "the median; for categories the mode", "imputing.MedianImputer"),
        ("constant", "a value of your own", "imputing.ConstantImputer", _FILL),
        ("class_mode", "the mode of the row's class or target range", "imputing.ClassModeImputer"),
        ("class_mean", "the mean of the row's class or target range", "imputing.ClassMeanImputer"),
        ("regression", "estimated from the other columns", "model_imputers.RegressionImputer"),
        ("knn", "from the nearest rows", "model_imputers.NeighbourImputer", _NEIGHBOURS),
    ],
    "discretize": [
        ("width", "intervals of equal width", "discretizing.WidthDiscretizer", _INTERVALS),
        ("frequency", "intervals with equally many rows", "discretizing.FrequencyDiscretizer", _INTERVALS),
        ("mdl", "top-down by entropy (Fayyad and Irani)", "discretizing.MdlDiscretizer", _MAX_INTERVALS),
        ("chi2", "top-down by significance", "discretizing.Chi2Discretizer", _CHI2),
        ("chimerge", "bottom-up by significance", "discretizing.ChiMergeDiscretizer", _CHIMERGE),
        ("cuts", "at cut points of your own", "discretizing.ManualDiscretizer", _CUTS),
    ],
    "scale": [
        ("minmax", "from 0 to 1", "scaling.MinMaxScaler"),
        ("zscore", "mean 0, deviation 1", "scaling.ZScoreScaler"),
        ("robust", "median 0, interquartile range 1", "scaling.RobustScaler"),
        ("decimal", "by a power of ten, to between -1 and 1", "scaling.DecimalScaler"),
    ],
    "select": [
        ("correlation", "by correlation with the target", "selecting.CorrelationFilter", _KEEP),
        ("info_gain", "by information gain", "selecting.InfoGainFilter", _KEEP),
        ("gain_ratio", "by gain ratio", "selecting.GainRatioFilter", _KEEP),
        ("chi2", "by chi-squared", "selecting.Chi2Filter", _KEEP),
        ("cfs", "relevant and not redundant", "selecting.CfsSelector"),
        ("forward", "add columns while a model gains", "sequential_selection.ForwardSelector", _MODEL),
        (
            "backward",
            "drop columns while a model loses nothing",
            "sequential_selection.BackwardSelector",
            _MODEL,
        ),
    ],
}

# Actions stand in the order in which they are usually taken.
METHODS = {
    action: {entry[0]: PreparationMethod(action, *entry) for entry in entries}
    for action, entries in _ENTRIES.items()
}
