"""What a booster is given of spooled rows, and how it becomes a `Predictor`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabscout.models.boosting import objective_of, single_precision
from tabscout.models.model import category_columns
from tabscout.models.predictors.converting_boosters import from_lightgbm
from tabscout.models.predictors.layers import Clip, Linear, TargetEncoding
from tabscout.models.predictors.predictor import ClassPredictor, Predictor, run_steps
from tabscout.models.whole_file.row_spool import RowSpool
from tabscout.stats.arrays import Floats
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.outputs import ModelOutputs, PredictedValues
from tabscout.tasks.priors import adjust_to_priors

FOLDS = 5
# A category with more levels is target encoded, and is not split into sets.
MAX_NATIVE_LEVELS = 250
MAX_ENCODED_CLASSES = 6
MIN_SMOOTHING, MAX_SMOOTHING = 1.0, 1000.0


def encoded_columns(data: LabeledData) -> list[int]:
    return [at for at in category_columns(data.features) if len(data.features[at].levels) > MAX_NATIVE_LEVELS]


def input_width(data: LabeledData) -> int:
    """The columns that a booster is given."""
    return len(data.features) + len(encoded_columns(data)) * len(_encoded_outputs(data))


def _encoded_outputs(data: LabeledData) -> list[int]:
    """The outputs whose mean is taken for each level: the quantity, or all but the commonest class."""
    if not data.classes:
        return [0]
    return [*map(int, np.argsort(-data.class_target.counts, kind="stable")[1 : 1 + MAX_ENCODED_CLASSES])]


class BoosterInputs:
    """The rows of the `spools`, which have the features and the target of `like`.

    A quantity is standardized. A row's target encodings come from the other folds.
    """

    def __init__(self, spools: Sequence[RowSpool], like: LabeledData) -> None:
        self.spools, self._like = spools, like
        self._encoded, self._classes = encoded_columns(like), len(like.classes)
        self.categorical = [at for at in category_columns(like.features) if at not in self._encoded]
        self.objective = objective_of(self._classes)
        y = np.concatenate([records["y"].copy() for records in self._records()])
        self._bounds = np.array([[y.min()], [y.max()]])
        self._centre = 0.0 if self._classes else float(y.mean())
        self._scale = 1.0 if self._classes else float(y.std()) or 1.0
        self.labels = self._labels_of(y)
        counts = np.bincount(y.astype(np.intp), minlength=self._classes) if self._classes else np.ones(1)
        self._shares: Floats = counts.clip(1) / len(y)
        self._fold_means, self._encodings = self._level_means() if self._encoded else ([], [])

    def cells(self, records: NDArray[Any]) -> NDArray[np.float32]:
        """The booster's columns for spooled rows."""
        X = records["X"]
        means = (
            of_folds[records["fold"], _level_numbers(X[:, at])]
            for at, of_folds in zip(self._encoded, self._fold_means, strict=True)
        )
        return single_precision(np.hstack([X, *means], dtype=np.float32))

    def batches(self) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        for records in self._records():
            yield self.cells(records), self._labels_of(records["y"])

    def new_cells(self, X: Floats) -> NDArray[np.float32]:
        """The booster's columns for rows that are not fitted."""
        return single_precision(run_steps(self._encodings, X))

    def outputs(self, answers: Floats) -> ModelOutputs:
        """What the `predictor` makes of the booster's answers."""
        if not self._classes:
            return PredictedValues((self._centre + self._scale * answers).clip(*self._bounds))
        probabilities = answers if answers.ndim == 2 else np.column_stack([1 - answers, answers])
        priors = self._like.class_target.priors
        return adjust_to_priors(probabilities, None, np.arange(self._classes), self._shares, priors)

    def predictor(self, booster: Any) -> Predictor:
        steps = (*self._encodings, *(from_lightgbm(booster) or ()))
        if not self._classes:
            unscaling = Linear(np.array([[self._scale]]), np.array([self._centre]))
            return Predictor((*steps, unscaling, Clip(*self._bounds)))
        priors = self._like.class_target.priors
        return ClassPredictor(steps, (), np.arange(self._classes), self._shares, priors)

    def _records(self) -> Iterator[NDArray[Any]]:
        return (records for spool in self.spools for records in spool.batches())

    def _labels_of(self, y: Floats) -> NDArray[np.float32]:
        return single_precision((y - self._centre) / self._scale)

    def _level_means(self) -> tuple[list[Floats], list[TargetEncoding]]:
        """For each encoded column, its levels' means without each fold, and its encoding of new rows."""
        outputs = np.array(_encoded_outputs(self._like))
        sizes = [len(self._like.features[at].levels) + 1 for at in self._encoded]
        totals = [np.zeros((FOLDS, size, 1 + len(outputs))) for size in sizes]  # The rows, then the sums.
        for records in self._records():
            labels = self._labels_of(records["y"])[:, None]
            summed = np.c_[np.ones(len(labels)), labels == outputs if self._classes else labels]
            for at, size, total in zip(self._encoded, sizes, totals, strict=True):
                cells = records["fold"] * size + _level_numbers(records["X"][:, at]) % size
                for column, values in enumerate(summed.T):
                    total[..., column] += np.bincount(cells, values, FOLDS * size).reshape(FOLDS, size)
        fold_means, encodings = [], []
        for at, size, total in zip(self._encoded, sizes, totals, strict=True):
            whole = total.sum(axis=0)
            overall = whole[:, 1:].sum(axis=0) / whole[:, 0].sum()
            smoothing = _smoothing(whole, overall, overall * (1 - overall) if self._classes else np.ones(1))
            prior = np.r_[smoothing, smoothing * overall]
            codes = np.r_[np.arange(size - 1), np.finfo(float).max]
            fold_means.append(_means(whole - total + prior))
            encodings.append(TargetEncoding(at, codes, _means(whole + prior), overall))
        return fold_means, encodings


def _level_numbers(codes: NDArray[np.float32]) -> NDArray[np.intp]:
    """A missing value is the last level."""
    return np.nan_to_num(codes, nan=-1).astype(np.intp)


def _means(totals: Floats) -> Floats:
    return totals[..., 1:] / totals[..., :1]


def _smoothing(totals: Floats, overall: Floats, variances: Floats) -> float:
    """The rows that the overall mean is worth: the variance within levels over that between them."""
    seen = totals[totals[:, 0] > 0]
    squares = seen[:, 0] @ ((_means(seen) - overall) ** 2).sum(axis=1)
    between = (squares - (len(seen) - 1) * variances.sum()) / seen[:, 0].sum()
    if between <= 0:
        return MAX_SMOOTHING
    return float(np.clip((variances.sum() - between) / between, MIN_SMOOTHING, MAX_SMOOTHING))
