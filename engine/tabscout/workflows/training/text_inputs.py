"""The rows of a run of `train` with their text encoded, in a share of its budget."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from tabscout.models.capacity import with_bounded_test
from tabscout.preparing.model_inputs import FIT_SECONDS
from tabscout.preparing.text_fitting import SCREENING_SECONDS
from tabscout.stats.arrays import Indices
from tabscout.tasks.folds import Split
from tabscout.tasks.labeled_data import LabeledData
from tabscout.workflows.data.task import DatasetTask

# The seconds of one core that all fits of the text encoders take, for each second of the budget.
TEXT_SHARE = 0.5


@dataclass(frozen=True)
class TrainingRows:
    """The whole `task`, its `inner` rows that choose a model with their `splits`, and the `held` rows.

    The task's encoders differ from the inner ones only in scores that were learned from more rows, so a
    member fitted on either may be stored with the task's layout. `scored` numbers the inner rows that each
    split scores.
    """

    task: DatasetTask
    inner: DatasetTask
    splits: list[Split]
    held: LabeledData
    scored: list[Indices]

    @classmethod
    def of(cls, task: DatasetTask, seconds: float | None, fold_rows: int, scored_rows: int) -> Self:
        """A fold scores at most `fold_rows`. Text is encoded for as many as score `scored_rows` in all."""
        inner, held = task.set_aside()
        seed = task.scoring.seed
        held = with_bounded_test(Split(inner.data, held), seed).test
        splits = [s.with_test_sample(fold_rows, seed) for s in inner.plain_splits(task.scoring.folds, seed)]
        if inner.inputs.texts:
            splits.sort(key=lambda split: -len(split.train))
            allowed = TEXT_SHARE * (seconds or math.inf)
            # Besides the folds, there are the fits on the inner rows and on all.
            affordable = allowed / (SCREENING_SECONDS * len(inner.inputs.texts)) - 2
            splits = splits[: math.ceil(np.clip(affordable, 1, max(1, scored_rows / len(splits[0].test))))]
            inner = replace(inner, text_seconds=min(FIT_SECONDS, allowed / (len(splits) + 2)))
        scored, splits = [split.test.positions for split in splits], inner.for_models(splits)
        if inner.inputs.layout != inner.layout:
            [(task, inner, held)] = task.in_threads([partial(_encoded, task, inner, held)])
        return cls(task, inner, splits, held, scored)


def _encoded(
    task: DatasetTask, inner: DatasetTask, held: LabeledData
) -> tuple[DatasetTask, DatasetTask, LabeledData]:
    inputs, inner = inner.inputs, inner.encoded(inner.inputs)
    frame = task.frame if task.test_frame is None else task.test_frame
    matrix = np.zeros((frame.height, len(inner.layout.features)))
    matrix[held.positions] = inner.layout.matrix(frame[held.positions])
    held = replace(held, matrix=matrix, rows=held.positions, features=inner.layout.features)
    whole = task.encoded(inputs, inner.layout) if task.test is None else replace(inner, test=held)
    return whole, inner, held
