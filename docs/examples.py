"""Write the bundled examples: `python docs/examples.py`. All but the loans come with scikit-learn."""

import gzip
from datetime import date, timedelta

import numpy as np
import polars as pl
from sklearn import datasets

from tabscout_tui.examples.catalogue import EXAMPLES

LOANS = 2400


def loans() -> pl.DataFrame:
    """Defaults follow debt, late payments and a few conjunctions. `collections` is only known afterwards."""
    random = np.random.default_rng(7)

    def pick(values: list, shares: list[float]) -> np.ndarray:
        return random.choice(values, LOANS, p=shares)

    def with_missing(values: np.ndarray, share: float) -> pl.Series:
        return pl.Series(values).scatter(np.flatnonzero(random.random(LOANS) < share), None)

    age = (19 + random.gamma(4, 5.5, LOANS)).clip(max=78).astype(int)
    income = (random.lognormal(10.3, 0.45, LOANS) * (0.6 + age / 90)).round(-2).astype(int)
    amount = (random.lognormal(9.1, 0.6, LOANS)).round(-2).astype(int)
    months = pick([12, 24, 36, 60], [0.15, 0.25, 0.4, 0.2])
    purpose = pick(
        ["car", "house", "debts", "business", "study", "travel"], [0.34, 0.24, 0.19, 0.11, 0.08, 0.04]
    )
    housing = pick(["rents", "mortgage", "owns"], [0.45, 0.38, 0.17])
    late = random.poisson(0.7, LOANS)
    risk = (
        -4.6
        + 4.4 * ((amount / income > 0.36) & (housing == "rents"))
        + 3.9 * (late >= 3)
        + 3.6 * ((purpose == "business") & (months >= 36))
        + 1.6 * (age < 27)
        + 0.45 * late
    )
    default = random.random(LOANS) < 1 / (1 + np.exp(-risk))
    return pl.DataFrame(
        {
            "loan_id": 100_001 + np.arange(LOANS),
            "issued": [date(2021, 1, 1) + timedelta(int(days)) for days in random.integers(0, 1095, LOANS)],
            "age": age,
            "income": with_missing(income, 0.06),
            "amount": amount,
            "months": months,
            "purpose": purpose,
            "housing": with_missing(housing, 0.02),
            "late_payments": late,
            "collections": np.where(default, "opened", "not needed"),
            "default": np.where(default, "yes", "no"),
        }
    )


def from_scikit_learn(name: str) -> pl.DataFrame:
    data = getattr(datasets, f"load_{name.replace('-', '_')}")()
    frame = pl.DataFrame(data.data, schema=[str(column) for column in data.feature_names])
    whole = [column.name for column in frame if (column == column.round()).all()]
    labels = pl.Series("class", np.asarray(data.target_names)[data.target])
    return frame.cast(dict.fromkeys(whole, pl.Int64)).with_columns(labels)


if __name__ == "__main__":
    for example in EXAMPLES:
        name = example.name.partition(".")[0]
        content = (loans() if name == "loans" else from_scikit_learn(name)).write_csv().encode()
        example.path.write_bytes(gzip.compress(content, mtime=0) if example.name.endswith(".gz") else content)
