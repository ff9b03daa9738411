"""Tables whose true rules are known."""

import numpy as np
import polars as pl

WEATHER = """outlook,humidity,windy,play
sunny,85,no,no
sunny,90,yes,no
overcast,86,no,yes
rainy,96,no,yes
rainy,80,no,yes
rainy,70,yes,no
overcast,65,yes,yes
sunny,95,no,no
sunny,70,no,yes
rainy,80,no,yes
sunny,70,yes,yes
overcast,90,yes,yes
overcast,75,no,yes
rainy,91,yes,no
"""


def planted(rows=600, seed=0, noise=0.0):
    """Risk is `bad` for an income under 500 or missing, and for red or teal past the age of 40."""
    random = np.random.default_rng(seed)
    income = np.where(random.random(rows) < 0.1, np.nan, random.uniform(0, 2000, rows).round(2))
    age, colour = random.integers(18, 70, rows), random.choice(["blue", "green", "grey", "red", "teal"], rows)
    bad = ~(income >= 500) | (np.isin(colour, ["red", "teal"]) & (age > 40))
    bad ^= random.random(rows) < noise
    columns = {"income": income, "age": age, "colour": colour, "luck": random.random(rows).round(3)}
    return pl.DataFrame(columns | {"risk": np.where(bad, "bad", "good")}, nan_to_null=True)


def write(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def saved(folder, frame, name="table.csv"):
    frame.write_csv(folder / name)
    return folder / name


def priced(rows=600, seed=0, noise=5.0):
    """The price is 900 for an income under 500 or missing, 400 for red or teal past 40, and else 100."""
    frame = planted(rows, seed).drop("risk")
    is_low = pl.col("income").fill_null(0) < 500
    is_old = pl.col("colour").is_in(["red", "teal"]) & (pl.col("age") > 40)
    errors = np.random.default_rng(seed + 1000).normal(0, noise, rows)
    return frame.with_columns(
        price=(pl.when(is_low).then(900).when(is_old).then(400).otherwise(100) + errors).round(2)
    )
