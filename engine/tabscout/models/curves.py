"""What the learning curves of earlier datasets say of a model's next sizes (after Leite and Brazdil)."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tabscout.models.measurement import Measurement
from tabscout.stats.arrays import Floats
from tabscout.tasks.metrics import METRICS

SIMILAR_WEIGHT = 3.0
# Keeps ratios of errors finite where a score is perfect.
ERROR_FLOOR = 0.02
# R² has no lower bound, and one wild score must not outweigh all other datasets.
MAX_ERROR = 1.5
# Without stored curves, each doubling of the rows removes this share of the errors, give or take as much.
USUAL_GAIN = 0.07
# How many stored curves that rule of thumb is worth.
USUAL_WEIGHT = 0.5
USUAL_COST, USUAL_COST_POWER = 2e-4, 0.8


class ScoreEstimate(NamedTuple):
    """An estimated score, or difference of scores, with its standard error."""

    mean: float
    spread: float


class _PastCurve(NamedTuple):
    sizes: Floats  # log2 of the rows
    errors: Floats
    costs: Floats  # log2 of the seconds
    dataset: str


class LearningCurves:
    """Predicts gains and costs from `past`, which holds each dataset's measurements.

    Scores are merits (see `Metric.merit`). Gains are shares of the error, so any metric's curves serve.
    """

    def __init__(self, past: Mapping[str, Sequence[Measurement]], metric: str) -> None:
        self._similar: Collection[str] = ()
        self._past: dict[str, list[_PastCurve]] = defaultdict(list)
        self._costs: dict[tuple[str, int], float] = {}
        self._windows: dict[tuple[str, int, int], Floats] = {}
        stored = METRICS[METRICS[metric].stored]
        power = 0.5 if METRICS[metric].in_units else 1  # R² is stored, whose errors are squared.
        for dataset, measurements in past.items():
            points: dict[str, dict[int, tuple[float, float]]] = defaultdict(dict)
            for m in measurements:
                if not m.repeat:
                    error = min(MAX_ERROR, 1 - stored.merit(m.scores[stored.name])) ** power
                    points[m.model][m.rows] = error, m.fit_seconds + m.predict_seconds + 1e-3
            for model, by_rows in points.items():
                if len(by_rows) > 2:
                    rows, errors, seconds = np.array([(n, *by_rows[n]) for n in sorted(by_rows)]).T
                    self._past[model].append(_PastCurve(np.log2(rows), errors, np.log2(seconds), dataset))

    def favour(self, similar: Collection[str]) -> None:
        """Let the curves of these datasets count more."""
        self._similar, self._windows = similar, {}

    def gain(self, model: str, score: float, rows: int, target: int) -> ScoreEstimate:
        """How far a `score` reached with `rows` rows will rise with `target` rows.

        Curves that passed through a like score count most, and their gains are scaled to its error.
        """
        if rows >= target:
            return ScoreEstimate(0.0, 0.0)
        start, end, _, _, weights = self._window(model, rows, target)
        error = 1 - score + ERROR_FLOOR
        likeness = np.exp(-(np.log((start + ERROR_FLOOR) / error) ** 2))
        usual = 1 - (1 - USUAL_GAIN) ** np.log2(target / rows)
        shares = np.r_[((start - end) / (start + ERROR_FLOOR)).clip(-0.5), 0, 2 * usual]
        weights = np.r_[weights * likeness, USUAL_WEIGHT / 2, USUAL_WEIGHT / 2]
        mean = np.average(shares, weights=weights)
        spread = np.sqrt(np.average((shares - mean) ** 2, weights=weights))
        return ScoreEstimate(min(1 - score, float(mean * error)), float(spread * error))

    def usual_winner(self, models: Sequence[str], rows: int) -> str | None:
        """The model whose curves end lowest, on the datasets that are not much smaller.

        Those that have most of the curves are compared, on the datasets that they all have.
        """
        least = np.log2(rows) - 2
        ends = {
            model: {past.dataset: past.errors[-1] for past in self._past[model] if past.sizes[-1] >= least}
            for model in models
        }
        most = max(map(len, ends.values()))
        known = {model: errors for model, errors in ends.items() if 2 * len(errors) > most}
        shared = sorted(set.intersection(*map(set, known.values()))) if known else []
        means = {
            model: np.mean([errors[name] for name in shared]) for model, errors in known.items() if shared
        }
        return min(means, key=means.__getitem__, default=None)

    def cost_ratio(self, model: str, rows: int, target: int) -> float:
        """How many times longer a fit takes on `target` rows than on `rows`."""
        if target < rows:
            return 1 / self.cost_ratio(model, target, rows)
        _, _, before, after, weights = self._window(model, rows, target)
        growth = (after - before).clip(0)
        usual = USUAL_COST_POWER * np.log2(target / rows)
        return float(2 ** np.average(np.r_[growth, usual], weights=np.r_[weights, USUAL_WEIGHT]))

    def cost(self, model: str, rows: int) -> float:
        """The usual seconds of a fit, to weigh models against each other without looking at a clock."""
        if (key := (model, rows)) not in self._costs:
            costs = [
                np.interp(np.log2(rows), past.sizes, past.costs)
                for past in self._curves(model)
                if past.sizes[-1] > np.log2(rows) - 0.5
            ]
            self._costs[key] = float(2 ** np.median(costs)) if costs else USUAL_COST * rows**USUAL_COST_POWER
        return self._costs[key]

    def _curves(self, model: str) -> list[_PastCurve]:
        """A variant without curves of its own learns, and costs, as its model does."""
        return self._past[model] or self._past[model.partition("/")[0]]

    def _window(self, model: str, rows: int, target: int) -> Floats:
        """For each curve its errors at both sizes, its costs at both, and its weight.

        A curve that ends too early lends its last doublings instead, and counts less.
        """
        if (key := (model, rows, target)) not in self._windows:
            lines = []
            for past in self._curves(model):
                short = max(0.0, np.log2(target) - past.sizes[-1])
                window = np.log2([rows, target]) - short
                if window[0] >= past.sizes[0] - 0.1:
                    errors, costs = (np.interp(window, past.sizes, of) for of in (past.errors, past.costs))
                    weight = SIMILAR_WEIGHT if past.dataset in self._similar else 1.0
                    lines.append((*errors, *costs, weight / 4**short))
            self._windows[key] = np.array(lines).reshape(-1, 5).T
        return self._windows[key]
