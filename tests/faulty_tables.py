"""Tables with known faults, and what profiling finds in them."""

import numpy as np
import polars as pl

from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.exploring.profile import profile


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


def houses(rows=400, **extra):
    """A clean table whose `price` follows `area` and `district`. `extra(price, random)` adds columns."""
    random = np.random.default_rng(0)
    area, district = random.normal(120, 25, rows).round(1), random.integers(0, 3, rows)
    price = (100 + 2 * area + 30 * district + random.normal(0, 50, rows)).round(2)
    columns = {"area": area, "district": np.array(["east", "west", "hill"])[district], "price": price}
    frame = pl.DataFrame(columns | {name: pl.Series(make(price, random)) for name, make in extra.items()})
    return frame.select(pl.exclude("price"), "price")


def is_yes(frame):
    return (frame["default"] == "yes").to_numpy()


def relabelled(frame, random):
    return np.where(is_yes(frame), "closed", "open")


def counter(frame, random):
    return np.arange(len(frame)) + 1


def written(frame, folder, name="loans.csv"):
    frame.write_csv(folder / name)
    return folder / name


def found(source):
    return {finding.check: finding for finding in profile(source).findings}


def used(source):
    dataset = source if isinstance(source, Dataset) else Dataset(source)
    return [column.name for column in dataset.features()]


def with_missing(values, missing):
    return pl.Series(values).scatter(np.flatnonzero(missing), None)


def with_first(values, *first):
    return [*first, *values[len(first) :]]


REMARKABLE = {
    "constant": loans(x=lambda f, r: [1] * len(f)),
    "empty": loans(x=lambda f, r: pl.Series([None] * len(f), dtype=pl.String)),
    "free_text": loans(
        x=lambda f, r: [f"the client called {n} times about a late payment" for n in range(len(f))]
    ),
    "duplicate_column": loans(x=lambda f, r: f["purpose"].str.reverse()),
    "mostly_missing": loans(x=lambda f, r: with_missing(r.random(len(f)), r.random(len(f)) < 0.8)),
    "many_levels": loans(x=lambda f, r: [f"{a}{b}" for a, b in r.choice(list("klmnopqrs"), (len(f), 2))]),
    "outliers": loans(x=lambda f, r: with_first(r.normal(5, 1, len(f)), 5000.0)),
    "drift": loans(x=lambda f, r: np.linspace(0, 5, len(f)) + r.normal(0, 1, len(f))),
    "telling_gaps": loans(
        x=lambda f, r: with_missing(r.random(len(f)), ~is_yes(f) | (r.random(len(f)) < 0.25))
    ),
    "unreadable_cells": Dataset(
        loans(x=lambda f, r: with_first([str(v) for v in r.random(len(f))], "oops")), kinds={"x": "numeric"}
    ),
    "duplicate_rows": pl.concat([loans(), loans().head(30)]),
    "natural_duplicates": loans().drop("income"),
    "conflicting_rows": pl.concat(
        [loans(), loans().filter(default="no").head(3).with_columns(default=pl.lit("yes"))]
    ),
    "sorted_by_class": loans().sort("default"),
    "rare_classes": loans(default=lambda f, r: with_first(f["default"], "maybe")),
    "imbalance": loans(default=lambda f, r: np.where(r.random(len(f)) < 0.05, "yes", "no")),
    "missing_class": loans(default=lambda f, r: with_first(f["default"], None, None)),
    "continuous_class": Dataset(
        loans(default=lambda f, r: r.normal(5, 1, len(f)).round(1)), task="classification"
    ),
    "unusable_class": Dataset(loans(default=lambda f, r: ["no"] * len(f)), target="default"),
    "skewed_target": houses(price=lambda y, r: np.exp(y / 50).round(2)),
    "capped_target": houses(price=lambda y, r: y.clip(max=480)),
    "many_zeros": houses(price=lambda y, r: (y - 360).clip(0)),
    "target_copy": houses(x=lambda y, r: np.log(y)),
    "target_parts": houses(
        x=lambda y, r: y - np.arange(len(y)) % 90 * 3, z=lambda y, r: np.arange(len(y)) % 90 * 3
    ),
    "missing_by_value": houses(x=lambda y, r: with_missing(r.random(len(y)), y > 400)),
}


def uniform_by_class(frame, random):
    """Eight digits, uniform and all different, and lower in one class."""
    ranks = (random.normal(size=len(frame)) - is_yes(frame)).argsort().argsort()
    return np.sort(10**7 + random.choice(9 * 10**7, len(frame), replace=False))[ranks]
