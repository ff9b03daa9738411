"""The bins of a histogram that people read."""

from itertools import pairwise

import numpy as np

from tabscout.profiling.coded_columns import SHAPE_BINS
from tabscout.profiling.column import ColumnProfile
from tabscout.profiling.row_condition import RowCondition
from tabscout.stats.arrays import Floats

MAX_BINS = 18
MINUTE, HOUR, DAY = 60, 3600, 86_400


def histogram_bins(column: ColumnProfile, numbers: Floats, most: int) -> list[RowCondition]:
    """Each of a few distinct values, or else about `most` ranges with round edges."""
    numbers = numbers[np.isfinite(numbers)]
    if len(distinct := np.unique(numbers)) <= SHAPE_BINS:
        return [RowCondition(column.name, (value,)) for value in distinct.tolist()]
    low, high = np.quantile(numbers, [0.01, 0.99])
    low, high = (low, high) if high > low else distinct[[0, -1]]
    bars = min(most, MAX_BINS)
    width = high / bars - low / bars  # Their difference may overflow.
    edges = _round_edges(low, high, bars, width, _edge_unit(column, width))
    return [RowCondition(column.name, low=start, high=end) for start, end in pairwise([None, *edges, None])]


def _edge_unit(column: ColumnProfile, width: float) -> float:
    """What the edges of bars about this wide are counted in: days, hours, minutes, or else ones."""
    if column.kind == "datetime":
        return DAY
    if column.parsing.unit:
        return next((unit for unit in (HOUR, MINUTE) if width > unit / 3), 1)
    return 1


def _round_edges(low: float, high: float, bars: int, width: float, unit: float) -> list[float]:
    """Edges at multiples of 1, 2 or 5 times a power of ten of the unit."""
    least = width / unit
    power = 10 ** np.floor(np.log10(least))
    step = unit * next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    edges = (np.floor(low / step) + np.arange(1, bars + 1)) * step
    return sorted({float(f"{edge:.15g}") for edge in edges if edge <= high}) or [float(high)]
