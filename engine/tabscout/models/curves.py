"""What the learning curves of earlier datasets say of a model's next sizes (after Leite and Brazdil)."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tabscout.evaluation.examples import Floats
from tabscout.models.measurement import Measurement

SIMILAR_WEIGHT = 3.0
# Keeps ratios of errors finite where a score is perfect.
ERROR_FLOOR = 0.02
# Without stored curves, each doubling of the rows removes this share of the errors, give or take as much.
USUAL_GAIN = 0.07
# How many stored curves that rule of thumb is worth.
USUAL_WEIGHT = 0.5
USUAL_COST_POWER = 0.8


class Estimate(NamedTuple):
    mean: float
    spread: float


class _Past(NamedTuple):
    sizes: Floats  # log2 of the rows
    errors: Floats
    costs: Floats  # log2 of the seconds
    weight: float


class Curves:
    """`past` holds each dataset's measurements. The curves of the `similar` ones count more."""

    def __init__(
        self,
        past: Mapping[str, Sequence[Measurement]] = {},
        metric: str = "balanced_accuracy",
        similar: Collection[str] = (),
    ) -> None:
        self._past: dict[str, list[_Past]] = defaultdict(list)
        self._windows: dict[tuple[str, int, int], Floats] = {}
        for dataset, measurements in past.items():
            points: dict[str, dict[int, tuple[float, float]]] = defaultdict(dict)
            for m in measurements:
                if not m.repeat:
                    points[m.model][m.rows] = 1 - m.scores[metric], m.fit_seconds + 1e-3
            for model, by_rows in points.items():
                if len(by_rows) > 2:
                    rows, errors, seconds = np.array([(n, *by_rows[n]) for n in sorted(by_rows)]).T
                    weight = SIMILAR_WEIGHT if dataset in similar else 1.0
                    self._past[model].append(_Past(np.log2(rows), errors, np.log2(seconds), weight))

    def gain(self, model: str, score: float, rows: int, target: int) -> Estimate:
        """How far a `score` reached with `rows` rows will rise with `target` rows.

        Curves that passed through a like score count most, and their gains are scaled to its error.
        """
        if rows >= target:
            return Estimate(0.0, 0.0)
        start, end, _, weights = self._window(model, rows, target)
        error = 1 - score + ERROR_FLOOR
        likeness = np.exp(-(np.log((start + ERROR_FLOOR) / error) ** 2))
        usual = 1 - (1 - USUAL_GAIN) ** np.log2(target / rows)
        shares = np.r_[((start - end) / (start + ERROR_FLOOR)).clip(-0.5), 0, 2 * usual]
        weights = np.r_[weights * likeness, USUAL_WEIGHT / 2, USUAL_WEIGHT / 2]
        mean = np.average(shares, weights=weights)
        spread = np.sqrt(np.average((shares - mean) ** 2, weights=weights))
        return Estimate(min(1 - score, float(mean * error)), float(spread * error))

    def cost_ratio(self, model: str, rows: int, target: int) -> float:
        """How many times longer a fit takes on `target` rows than on `rows`."""
        if target < rows:
            return 1 / self.cost_ratio(model, target, rows)
        _, _, growth, weights = self._window(model, rows, target)
        usual = USUAL_COST_POWER * np.log2(target / rows)
        return float(2 ** np.average(np.r_[growth, usual], weights=np.r_[weights, USUAL_WEIGHT]))

    def _window(self, model: str, rows: int, target: int) -> Floats:
        """For each curve its errors at both sizes, the growth of its cost, and its weight.

        A curve that ends too early lends its last doublings instead, and counts less.
        """
        if (key := (model, rows, target)) not in self._windows:
            lines = []
            for past in self._past[model]:
                short = max(0.0, np.log2(target) - past.sizes[-1])
                window = np.log2([rows, target]) - short
                if window[0] >= past.sizes[0] - 0.1:
                    growth = np.ptp(np.interp(window, past.sizes, past.costs))
                    lines.append(
                        (*np.interp(window, past.sizes, past.errors), growth, past.weight / 4**short)
                    )
            self._windows[key] = np.array(lines).reshape(-1, 4).T
        return self._windows[key]
