"""A table with a numeric target, whose truth is known."""

import numpy as np
import polars as pl


def noise_of(frame):
    """The standard deviation of each price: old houses are harder to value."""
    return 2000 + 300 * frame["age"].to_numpy()


def houses(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(
        {
            "area": random.uniform(40, 200, rows).round(1),
            "age": random.integers(0, 100, rows),
            "floor": random.normal(10, 2, rows).round(2),
            "district": random.choice(["north", "south", "centre"], rows),
        }
    )
    price = 100_000 + 1500 * frame["area"] + 40_000 * (frame["district"] == "centre").cast(int)
    return frame.with_columns(price=(price + random.normal(0, noise_of(frame))).round(2))
