"""Measure models on shared splits, on any executor."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial

from tabscout.core.executors import PRELOAD as PRELOAD
from tabscout.core.executors import ClusterError
from tabscout.core.jobs import Result, run_calls
from tabscout.evaluation.folds import Split
from tabscout.evaluation.predictions import FoldPredictions
from tabscout.evaluation.validation import failure_reason, try_split
from tabscout.models.measurement import Measurement
from tabscout.models.model import Model

SMALLEST_CURVE_ROWS = 250


@dataclass(frozen=True, eq=False)
class Trial:
    """One model on some splits. It is `complete` if those are all the folds, with all their rows."""

    model: Model
    splits: Sequence[Split]
    seed: int = 0
    complete: bool = True
    repeat: int = 0
    metric: str | None = None  # If only one is wanted, some models are spared a second fit.

    def call(self, split: Split) -> Callable[[], FoldPredictions]:
        return partial(try_split, partial(self.model.fit, seed=self.seed, metric=self.metric), split)

    def measurement(self, outcome: FoldPredictions) -> Measurement:
        return Measurement(
            self.model.name,
            self.model.version,
            outcome.train_rows,
            {metric: round(score, 5) for metric, score in outcome.scores().items()},
            round(outcome.fit_seconds, 4),
            round(outcome.predict_seconds, 4),
            self.complete,
            self.repeat,
        )


def curve_trials(model: Model, splits: Sequence[Split], seed: int) -> list[Trial]:
    """The points of a learning curve below the complete trial: the first split, at doubling sizes."""
    trials, rows = [], SMALLEST_CURVE_ROWS
    split = max(splits, key=lambda split: len(split.train) // rows)
    while rows <= 0.6 * len(split.train) and rows <= (model.most_rows or rows):
        trials.append(Trial(model, [split.head(rows)], seed, complete=False))
        rows *= 2
    return trials


def answer_of(future: Future[Result]) -> Result | str:
    """A finished fit's result, or the reason why it failed."""
    error = future.exception()
    if isinstance(error, ClusterError):
        raise error
    return failure_reason(error) if error else future.result()


def run_trials(
    trials: Sequence[Trial], executor: Executor, tick: Callable[[int, int], None]
) -> Iterator[tuple[Trial, FoldPredictions | str]]:
    """Yield each trial as it ends, with its pooled outcome or the reason why it failed.

    `tick` is told how many fits are done, and of how many. It may raise `Stopped`.
    """
    finished: Mapping[Trial, dict[int, FoldPredictions]] = defaultdict(dict)
    failed: set[Trial] = set()
    done, total = 0, sum(len(trial.splits) for trial in trials)
    calls = (
        ((trial, fold), trial.call(split))
        for trial in trials
        for fold, split in enumerate(trial.splits)
        if trial not in failed
    )

    def report() -> None:
        tick(done, total)

    for (trial, fold), future in run_calls(executor, calls, report):
        done += 1
        if trial in failed:
            continue
        if isinstance(outcome := answer_of(future), str):
            failed.add(trial)
            yield trial, outcome
            continue
        outcomes = finished[trial]
        outcomes[fold] = outcome
        if len(outcomes) == len(trial.splits):
            yield trial, FoldPredictions.pooled([outcomes.pop(fold) for fold in sorted(outcomes)])
