"""Fits on shared splits. Each is made once, and a model's standing follows from those it has had."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from copy import copy
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from tabscout.core.jobs import HANG_SECONDS, Limited, run_calls, width
from tabscout.evaluation.examples import LabeledData
from tabscout.evaluation.folds import Split
from tabscout.evaluation.measured import MeasuredScore, sampling_noise
from tabscout.evaluation.predictions import FoldPredictions
from tabscout.models.measurement import Measurement
from tabscout.models.measuring import SMALLEST_CURVE_ROWS, Trial, answer_of
from tabscout.models.model import Model

LEAST_PATIENCE = 30.0
PATIENCE_PER_CELL = 5e-4  # Seconds: about fifty times what the slowest built-in model needs.


class OutOfTime(Exception):
    """Raised by a `tick` when the budget is spent."""


class Fit(NamedTuple):
    model: Model
    rows: int
    fold: int = 0


def fit_patience(train: LabeledData) -> float:
    """The seconds after which a fit counts as hung."""
    work = len(train) * len(train.features) * max(1, len(train.classes) / 10)
    return min(HANG_SECONDS, LEAST_PATIENCE + PATIENCE_PER_CELL * work)


class FitCache:
    """`rows` and `folds` are what a complete measurement takes. `tick` is called often, and may raise."""

    def __init__(
        self,
        splits: Sequence[Split],
        metric: str,
        seed: int,
        executor: Executor,
        tick: Callable[[], None],
        timeout: float | None = None,
        every_metric: bool = True,
    ) -> None:
        # Curves are drawn on the first split, which is the one that `curve_trials` takes.
        self.splits = sorted(splits, key=lambda split: -(len(split.train) // SMALLEST_CURVE_ROWS))
        self.metric, self.seed, self.executor, self.tick, self.timeout = metric, seed, executor, tick, timeout
        self.rows, self.folds = max(len(split.train) for split in splits), len(splits)
        self._only = None if every_metric else metric
        self._waited = 0.0
        self._class_rows = np.bincount(np.r_[splits[0].train.y, splits[0].test.y])
        self.models: dict[str, Model] = {}
        self.outcomes: dict[tuple[str, int, int], FoldPredictions] = {}
        self.failures: dict[str, str] = {}
        self._standings: dict[tuple[str, int, int], MeasuredScore] = {}

    @property
    def sampling_noise(self) -> float:
        return sampling_noise(self._class_rows, self.metric)

    def top(self, model: Model) -> int:
        """The most rows that the model is trained on."""
        return min(self.rows, model.most_rows or self.rows)

    def completing(self, model: Model) -> list[Fit]:
        return [Fit(model, self.top(model), fold) for fold in range(self.folds)]

    def run(
        self,
        fits: Iterable[Fit],
        timeout: float | None = None,
        tick: Callable[[], None] | None = None,
        ahead: int | None = None,
    ) -> None:
        """A model that fails once is not tried again. `fits` is read as workers come free, or `ahead`."""

        def calls() -> Iterator[tuple[tuple[str, int, int], Limited[tuple[FoldPredictions, float]]]]:
            asked = set(self.outcomes)
            for fit in fits:
                if (key := (fit.model.name, fit.rows, fit.fold)) not in asked and key[0] not in self.failures:
                    asked.add(key)
                    yield key, self._call(fit, timeout)

        ahead = ahead or width(self.executor) + 1
        for key, future in run_calls(self.executor, calls(), tick or self.tick, ahead):
            if isinstance(answer := answer_of(future), str):
                self.failures.setdefault(key[0], answer)
            else:
                self.outcomes[key], seconds = answer
                self._waited += seconds

    @property
    def slowness(self) -> float:
        """The seconds on the clock that a second of CPU time has taken: more than one on a busy machine."""
        return max(1.0, self._waited / max(0.1, sum(map(self.seconds, self.models))))

    def snapshot(self) -> Self:
        """The fits so far, for another thread to read."""
        still = copy(self)
        still.outcomes, still.failures = dict(self.outcomes), dict(self.failures)
        return still

    def standing(self, name: str) -> MeasuredScore | None:
        """At the largest size that it has reached, on the folds that it has had there."""
        if not (sizes := self.sizes(name)):
            return None
        folds = 1
        while folds < self.folds and (name, sizes[-1], folds) in self.outcomes:
            folds += 1
        return self._standing(name, sizes[-1], folds)

    def sizes(self, name: str) -> list[int]:
        return sorted(rows for model, rows, fold in self.outcomes if model == name and not fold)

    def is_complete(self, name: str) -> bool:
        fits = self.completing(self.models[name]) if name in self.models else []
        return bool(fits) and all((name, fit.rows, fit.fold) in self.outcomes for fit in fits)

    def paired(self, first: str, second: str) -> tuple[MeasuredScore, MeasuredScore]:
        """Two measured models on the folds that both have had."""
        ours, theirs = self.standing(first), self.standing(second)
        assert ours and theirs
        folds = min(ours.folds, theirs.folds)
        return self._standing(first, ours.rows, folds), self._standing(second, theirs.rows, folds)

    def curve(self, name: str) -> list[tuple[int, float]]:
        """Its score on the first fold at each size."""
        return [(rows, self._standing(name, rows, 1).score) for rows in self.sizes(name)]

    def seconds(self, name: str) -> float:
        """The CPU time of all its fits."""
        own = [outcome for key, outcome in self.outcomes.items() if key[0] == name]
        return sum(outcome.fit_seconds + outcome.predict_seconds for outcome in own)

    def measurements(self, name: str) -> list[Measurement]:
        """The points of its curve, which are partial, and its complete score if it has had every fold."""
        points = [(self.outcomes[name, rows, 0], False) for rows in self.sizes(name)]
        if self.is_complete(name) and (standing := self.standing(name)):
            points[-1] = standing.outcome, True
        return [
            Trial(self.models[name], (), complete=whole).measurement(outcome) for outcome, whole in points
        ]

    def _standing(self, name: str, rows: int, folds: int) -> MeasuredScore:
        if (key := (name, rows, folds)) not in self._standings:
            outcome = FoldPredictions.pooled([self.outcomes[name, rows, fold] for fold in range(folds)])
            self._standings[key] = MeasuredScore(
                outcome, self.metric, rows, folds, int(np.sum(self._class_rows < 2))
            )
        return self._standings[key]

    def _call(self, fit: Fit, timeout: float | None) -> Limited[tuple[FoldPredictions, float]]:
        self.models[fit.model.name], split = fit.model, self.splits[fit.fold]
        # A model with a cap of its own applies it itself, as it does when the base is taught.
        split = split.head(self.rows if fit.rows == self.top(fit.model) else fit.rows)
        seconds = min(self.timeout or fit_patience(split.train), timeout or HANG_SECONDS)
        return Limited(
            partial(_timed, Trial(fit.model, (), self.seed, metric=self._only).call(split)), seconds
        )


def _timed(call: Callable[[], FoldPredictions]) -> tuple[FoldPredictions, float]:
    began = time.monotonic()
    return call(), time.monotonic() - began
