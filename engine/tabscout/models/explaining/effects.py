"""Partial dependence: the mean prediction when one column is set to each of some values."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tabscout.models.explaining.features import feature_name, round_quantiles, value_text
from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.stats.arrays import Floats, present
from tabscout.stats.sampling import uniform_sample

MAX_EFFECTS, MAX_LEVELS, AVERAGED_ROWS = 8, 8, 100
SHARES = np.array([0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98])


@dataclass(frozen=True)
class EffectPoint:
    """The mean `prediction` at one value. A category has only its `label`."""

    label: str
    value: float | None
    prediction: float


@dataclass(frozen=True)
class Effect:
    """A column's partial dependence. `feature` is its name with the unit or part that was varied."""

    column: str
    feature: str
    is_ordered: bool
    points: tuple[EffectPoint, ...]


def effects(
    predict: Callable[[Floats], Floats], layout: FeatureLayout, X: Floats, columns: Iterable[str]
) -> tuple[Effect, ...]:
    """For the first of the columns that are one number, date or category. Text and lists are not."""
    found: list[Effect] = []
    rows = X[uniform_sample(AVERAGED_ROWS, len(X), 0)]
    for column, at in _single_features(layout, columns):
        if len(found) == MAX_EFFECTS:
            break
        kind = layout.features[at].kind
        if len(grid := _grid(present(X[:, at]), kind)) < 2:
            continue
        varied = np.tile(rows, (len(grid), 1))
        varied[:, at] = grid.repeat(len(rows))
        means = predict(varied).reshape(len(grid), -1).mean(axis=1)
        points = [
            EffectPoint(
                value_text(layout, at, value), value if kind == "numeric" else None, float(f"{mean:.6g}")
            )
            for value, mean in zip(grid.tolist(), means, strict=True)
        ]
        if kind == "categorical":
            points.sort(key=lambda point: point.prediction)
        found.append(Effect(column, feature_name(layout, at), kind != "categorical", tuple(points)))
    return tuple(found)


def _single_features(layout: FeatureLayout, columns: Iterable[str]) -> Iterator[tuple[str, int]]:
    positions = layout.positions
    for column in columns:
        if own := [at for at in positions.get(column, ()) if layout.sources[at][0] == column]:
            part = layout.sources[own[0]][1]
            if part in (None, "days") or str(part).startswith("amount:"):
                yield column, own[0]


def _grid(values: Floats, kind: str) -> Floats:
    if kind == "numeric":
        return round_quantiles(values, SHARES) if len(values) else values
    codes, counts = np.unique(values, return_counts=True)
    return np.sort(codes[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])
