"""From the landmarkers' scores to the models' own, by ridge regression.

Models that are alike err alike, so the other landmarkers steady a noisy one and correct a crude one.
"""

import numpy as np

from tabscout.advising.meta_table import MetaTable, filled, row_max
from tabscout.stats.arrays import Floats

PENALTY = 0.02
# Differences past these are tamed, so that one hopeless model does not set the weights.
SCORE_RANGE, STEADY_RANGE = 0.1, 0.05
# Each model has a weight for each of the first landmarkers, whose number this bounds.
MAX_WITNESSES = 12


def fit_projection(table: MetaTable) -> Floats:
    known = np.isfinite(table.steady_scores + table.measured_regrets).ravel()
    X, y = _inputs(table)[known], _relative(table.steady_scores, SCORE_RANGE).ravel()[known]
    return np.asarray(np.linalg.solve(X.T @ X + PENALTY * np.eye(X.shape[1]), X.T @ y))


def project(weights: Floats, table: MetaTable) -> Floats:
    """Each model's score on the whole table, relative to the middle model's."""
    # Rounding keeps the last bits, which depend on the number of threads, out of the forest.
    return np.asarray((_inputs(table) @ weights).reshape(len(table), -1).round(6))


def _relative(values: Floats, scale: float) -> Floats:
    unknown = np.isnan(values).all(axis=1, keepdims=True)
    middle = np.nanmedian(np.where(unknown, 0, values), axis=1, keepdims=True)
    return filled(np.tanh((values - middle) / scale) * scale, 0)


def _inputs(table: MetaTable) -> Floats:
    """A row for each pair. The factors say how far each kind of weight is trusted against the penalty."""
    count, landmarks = len(table.models), table.landmark_scores
    score, steady = _relative(landmarks, SCORE_RANGE), _relative(table.landmark_merits, STEADY_RANGE)
    rows, trained, classes = filled(table.columns(["n_rows", "landmark_rows", "n_classes"]), np.inf).T[
        :, :, None
    ]
    noise = 1 / np.sqrt(rows.clip(1, 2000))
    unseen = np.log((0.8 * rows.clip(1, 50_000) / trained.clip(1)).clip(1))
    room = filled(1 - row_max(landmarks), 0)
    own = np.stack([3 * score, 3 * steady, 30 * score * noise, 30 * steady * noise, score * unseen], axis=2)
    sizes = [np.full(rows.shape, 0.05), 0.5 * noise, 0.02 * unseen, 0.05 * unseen * room]
    sizes.append(0.01 * unseen * np.log(classes.clip(1, 100)))
    setting = np.hstack([0.5 * score[:, :MAX_WITNESSES], 0.5 * steady[:, :MAX_WITNESSES], *sizes])
    by_model = np.einsum("mk,ds->dmks", np.eye(count), setting).reshape(len(table), count, -1)
    return np.concatenate([own, by_model], axis=2).reshape(len(table) * count, -1)
