"""How long each model takes to train on a whole table, on this machine."""

from collections.abc import Sequence

import numpy as np

from tabscout.advising.meta_table import MetaTable, filled
from tabscout.stats.arrays import Floats

MIN_TIMINGS = 10
QUICKEST = 1e-4


def training_seconds(table: MetaTable, asked: MetaTable, rows: Floats, caps: Sequence[int | None]) -> Floats:
    """The CPU seconds of one fit on `rows` rows, for each asked dataset and model; NaN without a landmarker.

    The landmarker's time carries this machine's speed and the table's width. The base supplies how many times
    longer the model takes, as a power of the sizes. Past the largest size measured, time grows with the rows.
    """
    seconds = np.empty((len(asked), len(table.models)))
    known, here = (t.landmarks("seconds").clip(QUICKEST) for t in (table, asked))
    for model, cap in enumerate(caps):
        wanted, measured = np.minimum(rows, cap or np.inf), np.minimum(table.rows[:, model], cap or np.inf)
        sizes, ratio = (
            _sizes(table, measured),
            np.log(table.seconds[:, model].clip(QUICKEST) / known[:, model]),
        )
        timed = np.isfinite(ratio + measured)
        if timed.sum() < MIN_TIMINGS:
            seconds[:, model] = here[:, model] * wanted / asked.columns(["landmark_rows"])[:, 0]
            continue
        powers = np.linalg.lstsq(sizes[timed], ratio[timed])[0]
        within = wanted.clip(max=measured[timed].max())
        seconds[:, model] = here[:, model] * np.exp(_sizes(asked, within) @ powers) * wanted / within
    return seconds


def _sizes(table: MetaTable, rows: Floats) -> Floats:
    sample, classes, width = table.columns(["landmark_rows", "n_classes", "n_attributes"]).T
    sizes = [rows / sample, sample, classes.clip(max=100), width.clip(1, 120), width.clip(120, 500)]
    return np.column_stack([np.ones(len(table)), filled(np.log(np.column_stack(sizes).clip(1)), 0)])
