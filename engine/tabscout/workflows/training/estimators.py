"""`train` as scikit-learn estimators."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from tabscout.core.errors import TabscoutError
from tabscout.reading.frames import as_frame, as_series, index_names
from tabscout.reading.parsing import Kind
from tabscout.stats.arrays import Floats, Indices
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.predicting.table_predictor import DEFAULT_LEVEL, RowPredictions
from tabscout.workflows.training.train import train

# The whole search of such a table takes a second or two. A clock would only make its result vary.
TINY_ROWS, TINY_COLUMNS = 100, 10


class AutoEstimator(BaseEstimator):
    """What `AutoClassifier` and `AutoRegressor` share: all but the kind of target."""

    def __init__(
        self,
        budget: float | None = None,
        *,
        model: str | None = None,
        metric: str = "r2",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.budget = budget
        self.model = model
        self.metric = metric
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _fit(self, X: Any, y: ArrayLike, task: str, kind: Kind) -> Self:
        frame = self._frame(X, reset=True)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        values = self._target_values(column_or_1d(y, warn=True))
        check_consistent_length(frame, values)
        target = str(getattr(y, "name", None) or "target")
        while target in frame.columns:
            target += "_"
        numbers = [] if _is_frame(X) else frame.columns
        dataset = Dataset(
            frame.hstack([as_series(values).alias(target)]),
            target=target,
            task=task,
            keep=numbers,
            kinds={**dict.fromkeys(numbers, "numeric"), target: kind},
        )
        is_tiny = frame.height <= TINY_ROWS and frame.width <= TINY_COLUMNS
        try:
            self.training_ = train(
                dataset,
                model=self.model,
                budget=None if is_tiny else self.budget,
                metric=self.metric,
                seed=self._seed(),
                jobs=None if self.n_jobs == -1 else self.n_jobs,
            )
        except TabscoutError as error:
            raise ValueError(str(error)) from error
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.non_deterministic = self.budget is not None
        return tags

    def _target_values(self, y: NDArray[Any]) -> NDArray[Any]:
        """The target's values, checked."""
        raise NotImplementedError

    def _frame(self, X: Any, reset: bool) -> pl.DataFrame:
        """The columns under the names that they had in `fit`. A pandas index is no feature."""
        if _is_frame(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = as_frame(X).lazy().collect()
            columns = frame.get_columns()[len(index_names(X)) :]
        else:
            array = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
            columns = list(map(as_series, array.T))
        names = getattr(self, "feature_names_in_", None)
        names = [f"x{index}" for index in range(len(columns))] if names is None else names
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    def _seed(self) -> int:
        if isinstance(self.random_state, int):
            return self.random_state
        return int(check_random_state(self.random_state).randint(2**31 - 1))


class AutoClassifier(ClassifierMixin, AutoEstimator):
    """Searches for the best model within `budget` seconds, or fits the named `model`, as `train` does.

    A frame may hold categories, dates and missing values, and its identifiers and leaks are left out. Every
    column of an array is used, as a number. Only under the default `metric` is the prediction always the
    likeliest class. After `fit`, `training_` is the result of `train`, with the score and the model.
    """

    def __init__(
        self,
        budget: float | None = None,
        *,
        model: str | None = None,
        metric: str = "accuracy",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        super().__init__(budget, model=model, metric=metric, n_jobs=n_jobs, random_state=random_state)

    def fit(self, X: Any, y: ArrayLike) -> Self:
        return self._fit(X, y, "classification", "categorical")

    def predict(self, X: Any) -> NDArray[Any]:
        codes = np.concatenate([answers.predicted for answers in self._answers(X)])
        return np.asarray(self.classes_[self._positions()[codes]])

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        found = np.vstack([np.asarray(answers.probabilities) for answers in self._answers(X)])
        probabilities = np.zeros((len(found), len(self.classes_)))
        probabilities[:, self._positions()] = found
        return probabilities

    def _target_values(self, y: NDArray[Any]) -> NDArray[Any]:
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, so there is nothing to learn.")
        return y

    def _answers(self, X: Any) -> list[RowPredictions]:
        check_is_fitted(self)
        # Drift only warns, since scikit-learn's tools feed models shuffled and made-up rows.
        batches = self.training_.fitted_model.answered(self._frame(X, reset=False), force=True)
        return [replace(batch.answers, X=None) for batch in batches]

    def _positions(self) -> Indices:
        """Where each of the model's classes is in `classes_`. It sorts them as text."""
        return np.searchsorted(
            self.classes_, self.training_.fitted_model.classes_.astype(self.classes_.dtype)
        )


class AutoRegressor(RegressorMixin, AutoEstimator):
    """As `AutoClassifier`, but for a quantity. It also gives conformal intervals."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        return self._fit(X, y, "regression", "numeric")

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        predicted = self.training_.fitted_model.predict(self._frame(X, reset=False), force=True)
        return np.asarray(predicted, dtype=float)

    def predict_interval(self, X: Any, level: float = DEFAULT_LEVEL) -> Floats:
        """Each row's lower and upper bound, between which this share of the true values should fall."""
        check_is_fitted(self)
        return self.training_.fitted_model.predict_interval(self._frame(X, reset=False), level, force=True)

    def _target_values(self, y: NDArray[Any]) -> Floats:
        return np.asarray(check_array(y, ensure_2d=False, dtype=float, input_name="y", ensure_min_samples=2))


def _is_frame(X: object) -> bool:
    return hasattr(X, "columns")
