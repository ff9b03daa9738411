"""Tables with known faults."""

import numpy as np
import polars as pl


def loans(rows=400, seed=0, **extra):
    """A clean table whose class, `default`, follows `income` loosely. `extra(frame, random)` adds columns."""
    random = np.random.default_rng(seed)
    income = random.normal(50, 12, rows).round(2)
    frame = pl.DataFrame(
        {
            "income": income,
            "age": random.integers(20, 70, rows),
            "purpose": random.choice(["car", "house", "study"], rows, p=[0.5, 0.3, 0.2]),
            "default": np.where(income + random.normal(0, 12, rows) < 45, "yes", "no"),
        }
    )
    added = {name: pl.Series(make(frame, random)) for name, make in extra.items()}
    return frame.with_columns(**added).select(pl.exclude("default"), "default")


def is_yes(frame):
    return (frame["default"] == "yes").to_numpy()


def relabelled(frame, random):
    return np.where(is_yes(frame), "closed", "open")


def counter(frame, random):
    return np.arange(len(frame)) + 1


def written(frame, folder, name="loans.csv"):
    frame.write_csv(folder / name)
    return folder / name
