"""A meta-learner, with the errors that it makes on families it has not seen.

Replaying those errors on a new forecast gives its intervals, and how likely a model is to be near the best.
"""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np

from tabscout.advising.meta_learner import Arrays, MeritForecast, MetaLearner
from tabscout.advising.meta_table import MetaTable, filled, known_where, row_max
from tabscout.core.progress import Progress, ProgressStep, silent
from tabscout.stats.arrays import Floats, Indices
from tabscout.tasks.metrics import METRICS

# Raise it whenever a meta-learner changes, so that stored ones are trained again.
VERSION = 3
CALIBRATION_FOLDS = 3
MIN_ERRORS = 10
INTERVAL = 0.8
NEAR_BEST = 0.01
# With this power, the classes' evenness comes near 4p(1 - p) for two of them.
EVENNESS_POWER = 1.25
# The lowest forecast, on the bounded scale. That for regression is an R² of -9.
LOWEST = {"classification": 0.0, "regression": -0.9}


@dataclass(frozen=True)
class ScoreForecast:
    """Each model's expected score on each dataset, its interval, and its probability to be near the best.

    `order` lists the models from the best, and `score` agrees with it. Scores are on the bounded scale.
    """

    order: Indices
    score: Floats
    low: Floats
    high: Floats
    near_best: Floats


@dataclass(frozen=True)
class Adviser:
    """A trained meta-learner. `errors` has a row for each known dataset and a column for each rank."""

    learner: MetaLearner
    learned: Arrays
    errors: Floats

    @classmethod
    def train(cls, learner: MetaLearner, table: MetaTable, progress: Progress = silent) -> Self:
        errors, rough = [], learner.rough()
        folds = table.folds(CALIBRATION_FOLDS)
        for done, held in enumerate(folds if len(folds) > 1 else []):
            progress(ProgressStep("Training the adviser", done, len(folds) + 1))
            asked = table.take(held)
            order, score = ranked(rough.forecast(rough.train(table.take(~held)), asked), table.task)
            scaled = np.take_along_axis((asked.scores - score) / _noise(score, asked), order, axis=1)
            # A partly measured dataset lends its last error to the places that it lacks.
            known = [row[np.isfinite(row)] for row in scaled]
            errors += [np.pad(row, (0, len(table.models) - len(row)), "edge") for row in known if len(row)]
        return cls(learner, learner.train(table), np.reshape(errors, (-1, len(table.models))))

    def forecast(self, asked: MetaTable) -> ScoreForecast:
        order, score = ranked(self.learner.forecast(self.learned, asked), asked.task)
        if len(self.errors) < MIN_ERRORS:
            unknown = np.full(score.shape, np.nan)
            return ScoreForecast(order, score, unknown, unknown, unknown)
        errors = self.errors[:, np.argsort(order, axis=1)] * _noise(score, asked)
        replayed = (score + errors).clip(LOWEST[asked.task], 1)
        low, high = np.quantile(replayed, [(1 - INTERVAL) / 2, (1 + INTERVAL) / 2], axis=0)
        near = replayed >= np.fmax.reduce(replayed, axis=2, keepdims=True) - NEAR_BEST
        probability = known_where(near.mean(axis=0), score)
        return ScoreForecast(order, score, np.fmin(low, score), np.fmax(high, score), probability)

    def dump(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, errors=self.errors, allow_pickle=False, **self.learned)
        return file.getvalue()

    @classmethod
    def load(cls, learner: MetaLearner, dumped: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(dumped), allow_pickle=False))
        errors = arrays.pop("errors")
        return cls(learner, arrays, errors)


def ranked(forecast: MeritForecast, task: str) -> tuple[Indices, Floats]:
    """The models in order of merit, and the expected scores dealt out again so that they fall along it."""
    order = np.argsort(-filled(forecast.merit, -np.inf), axis=1, kind="stable")
    score = np.empty(forecast.score.shape)
    np.put_along_axis(score, order, -np.sort(-forecast.score, axis=1), axis=1)
    return order, score.clip(LOWEST[task], 1)


def _noise(score: Floats, asked: MetaTable) -> Floats:
    """Errors are smaller near a perfect score, and on more rows, up to what the landmarkers are scored on."""
    rows = filled(asked.columns(["n_rows"]), 1000).clip(1, 1000)
    if METRICS[asked.metric].by_class:  # The score rests on the rare classes' rows.
        entropy, classes = asked.columns(["class_entropy", "n_classes"]).T[:, :, None]
        rows = (rows * filled(entropy / np.log2(classes.clip(2)), 1).clip(0, 1) ** EVENNESS_POWER).clip(
            min=np.minimum(rows, 10)
        )
    spread = row_max(score) - score
    # A share varies as a binomial does, and a squared error in proportion to its size.
    variance = (1 - score) ** 2 + 0.001 if asked.task == "regression" else score * (1 - score) + 0.01
    return np.asarray(np.sqrt(variance / rows) + 0.05 * spread)
