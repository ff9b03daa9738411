"""The rows whose labels are most likely wrong: those that a model which has not seen them is surest of."""

from dataclasses import dataclass

import numpy as np

from tabscout.stats.arrays import Floats
from tabscout.tasks.outputs import ModelOutputs

MAX_LISTED = 10
# A class is doubted if it is this improbable, and this much less probable than for the rows of that class.
MAX_PROBABILITY, MAX_SHARE_OF_USUAL = 0.2, 0.25
# A value is doubted if it is so many times the mean absolute error away.
MIN_ERRORS = 5.0


@dataclass(frozen=True)
class DoubtfulRow:
    """A `row` of the table, counted from 1, with what was `expected` of its target.

    That is a value, or a class with its `probability`. A model file does not hold the `actual` cell.
    """

    row: int
    expected: str
    probability: float | None
    actual: str | None = None


def doubts(y: Floats, outputs: ModelOutputs, usual: Floats) -> Floats:
    """Above zero for the rows to be doubted, and the higher the more so. Unknown targets are not doubted.

    `usual` holds each class's mean probability among its own rows, as in confident learning, or else the
    mean absolute error.
    """
    matrix = outputs.matrix
    if matrix.shape[1] == 1:
        return np.nan_to_num(np.abs(y - matrix[:, 0]) / (usual[0] or np.inf) - MIN_ERRORS, nan=-1)
    codes = y.astype(np.intp) % matrix.shape[1]
    limit = np.minimum(MAX_PROBABILITY, MAX_SHARE_OF_USUAL * usual[codes]).clip(1e-12)
    own = matrix[np.arange(len(y)), codes]
    return np.where((y < matrix.shape[1]) & (own < matrix.max(axis=1)), 1 - own / limit, -1)


def usual_fit(y: Floats, outputs: ModelOutputs) -> Floats:
    """The `usual` of `doubts`, for rows that all have a known target."""
    matrix = outputs.matrix
    if matrix.shape[1] == 1:
        return np.array([np.abs(y - matrix[:, 0]).mean()])
    codes = y.astype(np.intp)
    sums = np.bincount(codes, matrix[np.arange(len(y)), codes], matrix.shape[1])
    return np.asarray(sums / np.bincount(codes, minlength=matrix.shape[1]).clip(1))


def doubtful_row(number: int, outputs: Floats, classes: tuple[str, ...]) -> DoubtfulRow:
    """For one row of outputs."""
    if not classes:
        return DoubtfulRow(number, f"{float(f'{outputs[0]:.4g}'):,.12g}", None)
    return DoubtfulRow(number, classes[int(outputs.argmax())], round(float(outputs.max()), 4))
