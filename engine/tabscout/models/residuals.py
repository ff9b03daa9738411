"""A model's actual values and residuals by range of its predictions, which shows no single row."""

from dataclasses import dataclass

import numpy as np

from tabscout.stats.arrays import Floats
from tabscout.stats.ranks import range_edges
from tabscout.stats.rounding import round_to_error

MAX_BINS, MIN_BIN_ROWS = 10, 10


@dataclass(frozen=True)
class BinnedValues:
    """The mean of some rows' values, and their first and last decile."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class PredictionBin:
    """Rows with like predictions, whose mean is `predicted`. A `residual` is the actual value less that."""

    rows: int
    predicted: float
    actual: BinnedValues
    residual: BinnedValues


def prediction_bins(y: Floats, predicted: Floats) -> tuple[PredictionBin, ...]:
    """In ascending order. Too few rows give none. The figures are rounded, so that none is a row's value."""
    if len(y) < MIN_BIN_ROWS:
        return ()
    residuals, places = y - predicted, np.searchsorted(_edges(predicted), predicted)
    error = float(np.abs(residuals).mean())

    def binned(values: Floats) -> BinnedValues:
        figures = np.r_[values.mean(), np.quantile(values, [0.1, 0.9])]
        return BinnedValues(*round_to_error(figures, error, digits=3).tolist())

    return tuple(
        PredictionBin(int(rows.sum()), binned(predicted[rows]).mean, binned(y[rows]), binned(residuals[rows]))
        for rows in places == np.unique(places)[:, None]
    )


def _edges(predicted: Floats) -> list[float]:
    """The ends of ranges of like size. Where ties would leave one with too few rows, it joins the next."""
    edges, taken = [], 0
    for edge in range_edges(predicted, int(np.clip(len(predicted) // (2 * MIN_BIN_ROWS), 2, MAX_BINS))):
        below = int(np.count_nonzero(predicted <= edge))
        if min(below - taken, len(predicted) - below) >= MIN_BIN_ROWS:
            edges.append(float(edge))
            taken = below
    return edges
