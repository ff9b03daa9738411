"""Compares the rows that a model is applied to with the summaries of those that it was trained on."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tabscout.core.message import Message, Public
from tabscout.models.drift.changes import (
    date_changes,
    label_changes,
    level_distance,
    missing_changes,
    number_changes,
)
from tabscout.models.drift.reliance import MAX_ROWS, moved_probability
from tabscout.models.pipeline import ModelPipeline
from tabscout.profiling.findings.finding import SEVERITIES, Severity
from tabscout.reading.binding import MismatchedCells
from tabscout.stats.arrays import Floats, Indices, present
from tabscout.tasks.metrics import METRICS

MIN_ROWS = 10  # Fewer say nothing of a distribution.
SAMPLE_ROWS, SAMPLE_CELLS, MIN_SAMPLE_ROWS = 4000, 400_000, 400
# A main input has this share of the largest importance, or moves this much probability.
MAIN_SHARE, MAIN_PROBABILITY = 0.25, 0.1
MIN_SCORE_GAP = 0.03


@dataclass(frozen=True)
class Drift:
    """A change in an input, in the `prediction` shares, or in the score on the target.

    `distance` is its size, from 0 to 1, and `importance` is the model's reliance on the input.
    """

    name: str
    severity: Severity
    kind: str
    message: str
    distance: float
    importance: float | None = None


class DriftMonitor:
    """Keeps a uniform sample of the rows that stream past, in flat memory."""

    def __init__(self, model: ModelPipeline) -> None:
        width = len(model.layout.features)
        self._model, self._rows = model, 0
        self._size = int(np.clip(SAMPLE_CELLS // width, MIN_SAMPLE_ROWS, SAMPLE_ROWS))
        self._sample, self._keys = np.empty((0, width)), np.empty(0)
        self._random = np.random.default_rng(0)

    @property
    def has_enough_rows(self) -> bool:
        return self._rows >= MIN_ROWS

    def add(self, X: Floats) -> None:
        """The sample is the rows with the lowest random keys."""
        self._rows += len(X)
        keys = self._random.random(len(X))
        entering = np.flatnonzero(keys < 2 * self._size / max(1, self._rows))
        keys = np.r_[self._keys, keys[entering]]
        kept = np.argsort(keys)[: self._size]
        self._sample, self._keys = np.vstack([self._sample, X[entering]])[kept], keys[kept]

    def input_drift(self, names: Mapping[str, str], misfits: Collection[MismatchedCells]) -> list[Drift]:
        """For the inputs in `names`, which gives what the table calls them. The worst comes first."""
        summaries = self._model.schema.summaries
        unseen = {misfit.column: misfit for misfit in misfits if misfit.is_unseen}
        largest = max(summary.importance for summary in summaries.values())
        found, minor = {}, []
        for name in (name for name in self._model.positions if name in names):
            if drift := self._compare(name, names[name], unseen.get(names[name])):
                is_main = summaries[name].importance >= min(MAIN_SHARE * largest, MAIN_PROBABILITY)
                found[name] = drift if is_main else _milder(drift)
                if drift.severity == "error" and not is_main:
                    minor.append(name)
        is_stopped = any(drift.severity == "error" for drift in found.values())
        # A wild value in a minor input can still swamp a linear member.
        if minor and not is_stopped and self._effect(minor) >= MAIN_PROBABILITY:
            found |= {name: replace(found[name], severity="error") for name in minor}
        return sorted(found.values(), key=_severity_order, reverse=True)

    def output_drift(self, predicted: Indices, score: float | None, scored_rows: int) -> Iterator[Drift]:
        """How the predictions and the score have drifted.

        `predicted` counts the rows of each class, and `score` is by the model's own metric.
        """
        model, promise = self._model, self._model.promise
        if promise is None:
            return
        old, new = np.array(promise.shares), predicted / predicted.sum()
        if distance := level_distance(old * promise.rows, predicted):
            code = int((new - old).argmax())
            message = Message(
                "{!r} is predicted for {:.0%} of rows, and was for {:.0%}.",
                model.classes[code],
                new[code],
                old[code],
            )
            yield Drift("prediction", "warning", "predictions", message, distance)
        if score is not None and promise.score is not None and scored_rows >= MIN_ROWS:
            metric = METRICS[model.metric]
            gap = metric.merit(promise.score) - metric.merit(score)
            noise = (promise.standard_error or 0.0) * np.sqrt(1 + promise.rows / scored_rows)
            if gap > max(MIN_SCORE_GAP, 3 * noise, 2 / scored_rows):
                scores = (Public(metric.format(value)) for value in (score, promise.score))
                message = Message("The {} is {}, and {} was promised.", Public(metric.label), *scores)
                yield Drift(model.target, "warning", "score", message, min(1.0, gap))

    def _compare(self, name: str, shown: str, unseen: MismatchedCells | None) -> Drift | None:
        """The column's worst change, with the severity that it has in a main input."""
        summary, first = self._model.schema.summaries[name], self._model.positions[name][0]
        feature, part = self._model.layout.features[first], self._model.layout.sources[first][1]
        values = present(self._sample[:, first])
        unseen_share = unseen.cells / self._rows if unseen else 0.0
        missing = max(0.0, 1 - len(values) / len(self._sample) - unseen_share)
        changes = [*missing_changes(summary, missing, len(self._sample))]
        if feature.kind != "numeric":
            example = unseen.example if unseen else ""
            changes += label_changes(
                summary, values, feature.levels, unseen_share * len(self._sample), example
            )
        elif len(values) and summary.quantiles and part is None:
            changes += number_changes(summary, values)
        elif len(values) and summary.quantiles and part == "days":
            changes += date_changes(summary, values)
        drifts = (
            Drift(shown, severity, kind, Message("{} {}.", Public(shown), text), distance, summary.importance)
            for severity, kind, text, distance in changes
        )
        return max(drifts, key=_severity_order, default=None)

    def _effect(self, names: Collection[str]) -> float:
        """The probability that moves when these inputs get values such as they had in training."""
        model, X = self._model, self._sample[:MAX_ROWS]
        mended = X.copy()
        for name in names:
            summary, positions = model.schema.summaries[name], model.positions[name]
            levels = model.layout.features[positions[0]].levels
            usual = [*map(levels.index, summary.levels), *summary.quantiles]
            shares = np.array(summary.shares[:-1])
            mended[:, positions] = np.nan
            if shares.any():
                mended[:, positions[0]] = self._random.choice(usual, len(X), p=shares / shares.sum())
        return moved_probability(model.decision_outputs(X), model.decision_outputs(mended))


def _milder(drift: Drift) -> Drift:
    return replace(drift, severity=SEVERITIES[SEVERITIES.index(drift.severity) - 1])


def _severity_order(drift: Drift) -> tuple[int, float]:
    return SEVERITIES.index(drift.severity), drift.distance * (1e-6 + (drift.importance or 0))
