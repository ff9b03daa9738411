"""A recipe as a scikit-learn transformer."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from tabscout.core.errors import ArgumentError, unknown
from tabscout.core.message import Message, Public
from tabscout.models.trainers import model_trainer
from tabscout.preparing.encoding import MAX_LEVELS
from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.preparing.fitted_recipe import make_preparer
from tabscout.preparing.fitting import RecipeFitter
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.reading.frames import as_frame, index_names
from tabscout.reading.schema import Schema
from tabscout.reading.table import open_table
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.cross_validation import Trainer
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.metrics import TASKS
from tabscout.tasks.target import ClassTarget, QuantityTarget, Target
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.dataset import Dataset


class RecipeTransformer(TransformerMixin, BaseEstimator):
    """Fits the steps to the columns of X, and gives numbers that any estimator takes.

    An ordinal becomes its rank, a date its parts, and a category a flag for each common label.
    Without a `task`, the values of y decide whether they are classes or a quantity.
    """

    def __init__(self, steps: Sequence[RecipeStep | str] = (), task: str | None = None) -> None:
        self.steps = steps
        self.task = task

    def recipe(self) -> Recipe:
        return Recipe(self.steps) if isinstance(self.steps, str) else Recipe(*self.steps)

    def fit(self, X: Any, y: Any = None) -> Self:
        recipe, frame = self.recipe(), self._frame(X, reset=True)
        _refuse_dropping(recipe)
        self.schema_ = _schema(frame)
        values = self._values(frame)
        self.layout_ = FeatureLayout.of(values, self.schema_.parsings)
        data = _examples(recipe, self.layout_, values, y, self.task)
        fitter = RecipeFitter(recipe, partial(_trainer, data.target))
        self.fitted_, prepared = fitter.fit(data, np.arange(len(data)))
        self.flagged_ = {
            place: _common_codes(prepared.X[:, place])
            for place, feature in enumerate(prepared.features)
            if feature.kind == "categorical"
        }
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self, "fitted_")
        values = self._values(self._frame(X, reset=False))
        prepared = self.fitted_.transform(self.layout_.matrix(values))
        columns = [
            column[:, None] == self.flagged_[place] if place in self.flagged_ else column
            for place, column in enumerate(prepared.T)
        ]
        return np.column_stack(columns).astype(float)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self, "fitted_")
        names = []
        for place, feature in enumerate(self.fitted_.features_out):
            if place in self.flagged_:
                names += [f"{feature.name}_{feature.levels[code]}" for code in self.flagged_[place]]
            else:
                names.append(feature.name)
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pl.DataFrame:
        """The columns under the names that they had in `fit`. A pandas index is no feature."""
        if (
            hasattr(X, "columns")
            or hasattr(X, "__arrow_c_stream__")
            or (isinstance(X, dict) and not issparse(X))
        ):
            frame = as_frame(X).lazy().collect()
            frame = pl.DataFrame(frame.get_columns()[len(index_names(X)) :])
            validate_data(self, frame, reset=reset, skip_check_array=True)
        else:
            array = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            frame = as_frame(array).lazy().collect()
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(frame.width)])
        return frame.rename(dict(zip(frame.columns, names, strict=True)))

    def _values(self, frame: pl.DataFrame) -> pl.DataFrame:
        bound = self.schema_.bind(open_table(frame))
        values = pl.concat(bound.batches())
        for note in bound.notes():
            warnings.warn(note, stacklevel=2)
        return values


def _refuse_dropping(recipe: Recipe) -> None:
    for step in recipe.steps:
        if step.method == "drop":
            raise ArgumentError(
                f"{step} drops rows, which a transformer cannot do. Drop them first, or use prepare()."
            )


def _trainer(target: Target, name: str) -> Trainer:
    [model] = Registry.load().pick_models([name], target.task)
    return model_trainer(model, 0, target.default_metric, landmarker=True)


def _schema(frame: pl.DataFrame) -> Schema:
    """Numbers stay numbers, however few. Free text has no place in a matrix."""
    numbers = [name for name, dtype in frame.schema.items() if dtype.is_numeric()]
    columns = Dataset(frame, no_target=True, kinds=dict.fromkeys(numbers, "numeric")).profile().columns
    texts = [column.name for column in columns if column.kind == "text"]
    if len(texts) == len(columns):
        raise ArgumentError(Message("X holds only free text. Give numbers, categories or dates."))
    if texts:
        warnings.warn(f"Columns of free text are left out: {', '.join(texts)}.", stacklevel=2)
    return Schema({column.name: column.parsing for column in columns if column.kind != "text"})


def _examples(
    recipe: Recipe, layout: FeatureLayout, values: pl.DataFrame, y: Any, task: str | None
) -> LabeledData:
    """The rows as `LabeledData`. Unless a step uses the target, all get one class, so `y` may be absent."""
    X = layout.matrix(values)
    supervised = [step for step in recipe.steps if make_preparer(step, (), ()).sees_class]
    if not supervised:
        return LabeledData(X, np.zeros(len(X), np.intp), layout.features, ClassTarget.of({"0": len(X)}))
    if y is None:
        raise ArgumentError(
            Message("{} uses the target, and so requires y to be passed.", Public(supervised[0]))
        )
    y = check_array(column_or_1d(y), ensure_2d=False, dtype=None, input_name="y")
    check_consistent_length(X, y)
    if _task_of(y, task) == "regression":
        y = y.astype(float)
        return LabeledData(X, y, layout.features, QuantityTarget.of(y))
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    target = ClassTarget.of(dict(zip(map(str, classes), counts.tolist(), strict=True)))
    return LabeledData(X, codes, layout.features, target)


def _task_of(y: NDArray[Any], task: str | None) -> str | None:
    if task not in (None, *TASKS):
        raise unknown("task", str(task), TASKS)
    if task or y.dtype.kind not in "iuf":
        return task
    return Dataset(pl.DataFrame({"y": y}), target="y").about().task


def _common_codes(codes: Floats) -> Indices:
    found, counts = np.unique(codes[codes >= 0].astype(np.intp), return_counts=True)
    return np.sort(found[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])
