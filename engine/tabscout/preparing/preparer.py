"""What every preparation method shares."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from tabscout.core.jobs import run_calls
from tabscout.preparing.ranges import range_codes
from tabscout.reading.durations import rounded_clock_text
from tabscout.stats.arrays import Floats, Indices, Mask
from tabscout.stats.ranks import range_edges
from tabscout.tasks.labeled_data import Feature

# Plain data on one column, in its own labels and units, so that it can be read and stored.
ColumnParameters = dict[str, Any]
Result = TypeVar("Result")

# The code of a label that is present, but was not among the training rows.
UNSEEN = -1
THREADED_ROWS = 100_000
MAX_THREADS = 4
MATRIX: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


@dataclass(eq=False, repr=False)
class Preparer(TransformerMixin, BaseEstimator):
    """A transformer of the matrix of `LabeledData`, which applies nothing but its `learned_` parameters.

    Without `features`, all columns are numbers. `columns` limits it to some, and `classes` names the codes
    in y. Without a `task`, y is a quantity if it has fractions. The `clocks` are columns of times or
    durations, which it words as such. `tick` is called often while it learns, and may raise `Stopped`.
    """

    features: Sequence[Feature] = ()
    columns: Sequence[str] | None = None
    classes: Sequence[str] = ()
    tick: Callable[[], None] | None = None
    task: str | None = None
    clocks: Collection[str] = ()

    sees_class: ClassVar[bool] = False  # It uses the target: its classes, or else its ranges.
    takes_quantity: ClassVar[bool] = False  # It needs no ranges, and learns from a quantity as floats.
    rewrites: ClassVar[bool] = False  # It changes what the cells of a column mean, so none keeps its text.
    by_range: ClassVar[bool] = False  # It learns from a column's extremes alone.

    def fit(self, X: Floats, y: Any = None) -> Self:
        encoded = np.empty(0, dtype=np.intp)
        self.edges_: Floats | None = None
        if self.sees_class:
            X, y = validate_data(self, X, y, **MATRIX)
            encoded = self._encoded(y)
        else:
            X = validate_data(self, X, **MATRIX)
        self.features_in_ = tuple(self.features) or tuple(Feature(f"x{i}") for i in range(X.shape[1]))
        self.learned_ = self._learn(X, encoded)
        for name in self.learned_.keys() & set(self.clocks):
            self.learned_[name]["clock"] = True
        return self

    def restore(self, learned: dict[str, ColumnParameters]) -> Self:
        """Become fitted from stored parameters."""
        self.features_in_, self.learned_ = tuple(self.features), learned
        self.n_features_in_ = len(self.features)
        return self

    def transform(self, X: Floats) -> Floats:
        check_is_fitted(self)
        return self.apply(validate_data(self, X, reset=False, **MATRIX))

    def fit_transform(self, X: Floats, y: Any = None) -> Floats:
        return self.fit(X, y).apply(validate_data(self, X, reset=False, **MATRIX), y)

    def apply(self, X: Floats, y: Any = None) -> Floats:
        """`transform` without its checks. `y` is given for training rows alone."""
        prepared = np.empty(X.shape, order="F")
        for index, feature in enumerate(self.features_in_):
            parameters = self.learned_.get(feature.name)
            prepared[:, index] = (
                X[:, index] if parameters is None else self._apply_column(X[:, index], feature, parameters)
            )
        return prepared

    def kept_rows(self, X: Floats, repeats: Mask) -> Mask:
        """Which training rows stay. `transform` keeps every row, as any row may have to be scored."""
        return np.ones(len(X), dtype=bool)

    def features_out(self) -> tuple[Feature, ...]:
        changed = {
            index: self._feature_out(feature, parameters)
            for index, feature, parameters in self._learned_columns()
        }
        return tuple(changed.get(index, feature) for index, feature in enumerate(self.features_in_))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array([feature.name for feature in self.features_out()], dtype=object)

    def needs(self, wanted: set[str]) -> set[str]:
        """The columns whose values it looks at, if only the `wanted` ones are to come out right."""
        return wanted & self.learned_.keys()

    def suits(self, feature: Feature) -> bool:
        return True

    def explain(self, parameters: ColumnParameters) -> str:
        """A column's parameters in a few words."""
        return ", ".join(f"{name} {brief(value, parameters)}" for name, value in parameters.items())

    def _encoded(self, y: NDArray[Any]) -> NDArray[Any]:
        """Codes of the `labels_`, which for a quantity number the ranges between its `edges_`."""
        has_fractions = y.dtype.kind == "f" and (y % 1).any()
        if self.task == "regression" or (self.task is None and has_fractions):
            if self.takes_quantity:
                return y.astype(float)
            self.edges_ = range_edges(y)
            y = range_codes(y, self.edges_)
        self.labels_, codes = np.unique(y, return_inverse=True)
        return codes

    def _learn(self, X: Floats, y: Indices) -> dict[str, ColumnParameters]:
        by_column = self._each_column(self._learn_column, X, y)
        return {name: parameters for name, parameters in by_column.items() if parameters is not None}

    def _each_column(
        self, work: Callable[[Floats, Indices, Feature], Result], X: Floats, y: Indices
    ) -> dict[str, Result]:
        """The work's result for each chosen column. Long columns share the threads that polars may use."""
        if len(X) < THREADED_ROWS:
            return {feature.name: work(X[:, index], y, feature) for index, feature in self._chosen()}
        with ThreadPoolExecutor(min(pl.thread_pool_size(), MAX_THREADS)) as threads:
            calls = ((f.name, partial(work, X[:, index], y, f)) for index, f in self._chosen())
            done = dict(run_calls(threads, calls, self._tick, MAX_THREADS))
        return {feature.name: done[feature.name].result() for _, feature in self._chosen()}

    def _learn_column(self, values: Floats, y: Indices, feature: Feature) -> ColumnParameters | None:
        return {}

    def _apply_column(self, values: Floats, feature: Feature, parameters: ColumnParameters) -> Floats:
        return values

    def _feature_out(self, feature: Feature, parameters: ColumnParameters) -> Feature:
        return feature

    def _chosen(self) -> Iterator[tuple[int, Feature]]:
        for index, feature in enumerate(self.features_in_):
            if self.suits(feature) and (self.columns is None or feature.name in self.columns):
                self._tick()
                yield index, feature

    def _learned_columns(self) -> Iterator[tuple[int, Feature, ColumnParameters]]:
        for index, feature in enumerate(self.features_in_):
            if feature.name in self.learned_:
                yield index, feature, self.learned_[feature.name]

    def _tick(self) -> None:
        if self.tick is not None:
            self.tick()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = self.sees_class
        return tags


def to_cell(value: float, feature: Feature) -> str | float:
    """A value of the matrix as the user knows it."""
    return float(value) if feature.kind == "numeric" else feature.levels[int(value)]


def from_cell(cell: str | float, feature: Feature) -> float:
    return float(cell if feature.kind == "numeric" else feature.levels.index(str(cell)))


def brief(cell: str | float, parameters: ColumnParameters) -> str:
    """A value of the column that has these parameters."""
    if isinstance(cell, str):
        return cell
    return rounded_clock_text(cell) if parameters.get("clock") else f"{cell:.6g}"
