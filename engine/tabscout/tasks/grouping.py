"""The groups of rows that columns give."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tabscout.profiling.coded_columns import MISSING, level_codes
from tabscout.reading.batch import unnamed
from tabscout.stats.arrays import Indices


def column_groups(frame: pl.DataFrame, columns: Sequence[str]) -> Indices:
    """Rows that agree in all the columns form a group. A row without any value is a group of its own."""
    groups, is_known = np.zeros(frame.height, np.intp), np.zeros(frame.height, bool)
    for number, name in enumerate(columns):
        codes = level_codes(unnamed(frame, name))
        groups = np.unique(groups * (frame.height + 1) + codes, return_inverse=True)[1] if number else codes
        is_known |= codes != MISSING
    return np.where(is_known, groups, frame.height + 1 + np.arange(frame.height))
