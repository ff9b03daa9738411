"""Generated customers whose true probabilities and causes are known."""

import numpy as np
import polars as pl

EFFECTS = {
    "calls": lambda table: 0.9 * (table["calls"].to_numpy() - 1.5),
    "tenure": lambda table: -0.05 * (table["tenure"].to_numpy() - 30),
    "plan": lambda table: 1.5 * ((table["plan"] == "monthly").to_numpy() - 0.25),
}


def true_probabilities(table):
    return 1 / (1 + np.exp(2.8 - sum(effect(table) for effect in EFFECTS.values())))


def customers(rows, seed=0):
    random = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "calls": random.poisson(1.5, rows),
            "tenure": random.integers(1, 60, rows),
            "plan": random.choice(["monthly", "yearly", "two years", "family"], rows),
            "noise": random.normal(size=rows).round(2),
        }
    )
    return table.with_columns(churn=np.where(random.random(rows) < true_probabilities(table), "yes", "no"))
