"""Linear relations that hold in nearly all rows, to within rounding."""

import numpy as np

from tabscout.stats.arrays import Floats

TRIMMED, REFITS = 0.05, 3
MAX_TERMS = 30


def rounding_step(values: Floats) -> float:
    """The largest of 1, 2.5 or 5 times a power of ten that all values are multiples of, or else 0."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return 0.0
    power = 10 ** np.ceil(np.log10(np.diff(distinct).min()))
    for step in np.outer(power / 10.0 ** np.arange(10), [1, 0.5, 0.25]).ravel():
        if np.abs(distinct / step - np.round(distinct / step)).max() < 1e-4:
            return float(step)
    return 0.0


def trimmed_fit(X: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Least squares with an intercept, less the rows that fit worst: the weights, and all rows' residuals."""
    size = np.abs(X - X.mean(axis=0)).max(axis=0).clip(1e-300)
    design = np.c_[(X - X.mean(axis=0)) / size, np.ones(len(y))]
    # A wild row draws the line to itself, so the first fit is without the farthest.
    distance = np.maximum(
        np.abs(design[:, :-1]).max(axis=1), np.abs(y - y.mean()) / np.abs(y - y.mean()).max()
    )
    kept = _least(distance) if np.ptp(y[_least(distance)]) else np.arange(len(y))
    for _ in range(REFITS):
        weights = np.linalg.lstsq(design[kept].T @ design[kept], design[kept].T @ y[kept], rcond=1e-13)[0]
        residuals = y - design @ weights
        kept = _least(np.abs(residuals), keep_up_to=10 * np.median(np.abs(residuals)) + 1e-9 * y.std())
    return weights[:-1] / size, residuals


def sparse_weights(X: Floats, y: Floats, tolerance: float) -> Floats | None:
    """The weights of few columns that give `y` as well as all do, by forward selection.

    It is None unless all columns give it to within so many of its standard deviations.
    """
    errors = np.abs(trimmed_fit(X, y)[1])
    kept = _least(errors, keep_up_to=1e-6 * y.std())
    X, y, error = X[kept], y[kept], np.linalg.norm(errors[kept])
    left, unused = y - y.mean(), X - X.mean(axis=0)
    if error >= tolerance * np.linalg.norm(left):
        return None
    enough, lengths = 1.5 * error + 1e-7 * np.linalg.norm(left), np.linalg.norm(unused, axis=0)
    chosen: list[int] = []
    while np.linalg.norm(left) > enough and len(chosen) < min(MAX_TERMS, X.shape[1]):
        remaining = np.linalg.norm(unused, axis=0)
        directions = unused / np.where(remaining > 1e-7 * lengths, remaining, np.inf)
        chosen.append(int(np.abs(left @ directions).argmax()))
        direction = directions[:, chosen[-1]]
        left = left - direction * (direction @ left)
        unused = unused - np.outer(direction, direction @ unused)
    weights = np.zeros(X.shape[1])
    weights[chosen] = np.linalg.lstsq(X[:, chosen] - X[:, chosen].mean(axis=0), y - y.mean())[0]
    return weights if weights.any() else None


def _least(errors: Floats, keep_up_to: float = 0.0) -> np.ndarray:
    """The rows but those with the largest errors."""
    return np.flatnonzero(errors <= max(np.quantile(errors, 1 - TRIMMED), keep_up_to))
