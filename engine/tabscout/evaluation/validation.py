"""Cross-validation of any estimator."""

import time
import warnings
from collections.abc import Callable, Iterable
from typing import Protocol

from tabscout.evaluation.examples import Floats, LabeledData
from tabscout.evaluation.folds import Split
from tabscout.evaluation.predictions import FoldPredictions
from tabscout.evaluation.probabilities import ClassProbabilities


class Fitted(Protocol):
    def beliefs(self, X: Floats) -> ClassProbabilities: ...


Trainer = Callable[[LabeledData], Fitted]


def try_split(trainer: Trainer, split: Split) -> FoldPredictions:
    """Fit on one side of the split and answer for the other."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Iterations are capped on purpose, and the score shows the effect.
        began = time.thread_time()
        fitted = trainer(split.train)
        trained = time.thread_time()
        beliefs = fitted.beliefs(split.test.X)
    seconds = trained - began, time.thread_time() - trained
    return FoldPredictions(
        split.test.y, beliefs, split.test.target, len(split.train), *seconds, split.test.groups
    )


def cross_validate(trainer: Trainer, splits: Iterable[Split]) -> FoldPredictions:
    return FoldPredictions.pooled([try_split(trainer, split) for split in splits])


def failure_reason(error: BaseException) -> str:
    """One line on why a fit failed, with no full stop."""
    if isinstance(error, MemoryError):
        return "out of memory"
    return str(error).strip().partition("\n")[0][:200].rstrip(". ") or type(error).__name__
