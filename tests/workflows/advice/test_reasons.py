"""Each reason is given where it is true of a generated table, and withheld where it is not."""

import re

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

import tabscout
from tabscout.core.message import redact
from tabscout.models.catalogue import CATALOGUE

KEPT = {"logistic", "lda", "linear", "kernel_ridge", "lightgbm"}
SIGNALS = {
    "linear": lambda X: X[:, 0] + X[:, 1] - X[:, 2] / 2,
    "curves": lambda X: X[:, 0] ** 2 + np.abs(X[:, 1]),
    "a mild curve": lambda X: X.sum(axis=1) + X[:, 0] ** 2,
    "interaction": lambda X: X[:, 0] + 3 * X[:, 1] * X[:, 2],
}


def table(signal, rows=1200, columns=4, noise=0.3, seed=0, task="regression", rare=0.5):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (rows, columns))
    y = signal(X) / signal(X).std() + noise * random.normal(size=rows)
    if task == "classification":
        y = np.where(y > np.quantile(y, rare), "good", "bad")
    return pl.DataFrame(X, [f"x{at}" for at in range(columns)]).with_columns(y=pl.Series(y))


@pytest.fixture
def advise(runtime):
    tabscout.switch_models(sorted(set(CATALOGUE) - KEPT), on=False)
    return lambda frame, **options: tabscout.recommend(frame, runtime=runtime, validation="random", **options)


@pytest.fixture
def said(advise):
    return lambda frame, **options: " ".join(advise(frame, **options).ranking[0].reasons)


def figure(pattern, text):
    found = re.search(pattern, text)
    assert found, text
    return float(found[1].replace(",", ""))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_lines_curves_and_interactions_are_told_apart(said, task):
    claims = {"linear": "simple one is enough", "curves": "single columns", "interaction": "columns interact"}
    for truth in claims:
        text = said(table(SIGNALS[truth], task=task))
        assert [name for name, claim in claims.items() if claim in text] == [truth], text
    shuffled = table(SIGNALS["linear"], rows=300, task=task).with_columns(pl.col("y").shuffle(0))
    text = said(shuffled)
    assert "No model clearly beats always guessing" in text
    assert not any(claim in text for claim in (*claims.values(), "more rows"))


def test_a_smooth_model_that_beats_the_additive_one_proves_no_interaction(said):
    text = said(table(SIGNALS["a mild curve"], rows=400, noise=0.1))
    assert "kernel_ridge beats a linear model" in text and "interact" not in text


def test_the_additive_models_own_trial_explains_a_curve(said):
    tabscout.switch_models(["additive"], on=True)
    assert "single columns" in said(table(SIGNALS["a mild curve"], rows=400, noise=0.1))
    assert "columns interact" in said(table(SIGNALS["interaction"], rows=400))


def test_the_gain_from_twice_the_rows_is_near_the_true_one_and_a_flat_curve_promises_none(said):
    def total(X):
        return X.sum(axis=1)

    def true_r2(rows):
        fresh = table(total, 5000, 40, noise=1, seed=99).to_numpy()
        samples = (table(total, rows, 40, noise=1, seed=seed).to_numpy() for seed in range(10))
        models = (LinearRegression().fit(sample[:, :-1], sample[:, -1]) for sample in samples)
        return np.mean([model.score(fresh[:, :-1], fresh[:, -1]) for model in models])

    text = said(table(total, 600, 40, noise=1), readable=True)
    promised = figure(r"still rising .* should add about ([\d.]+) in R²", text)
    assert 0.4 < promised / (true_r2(1200) - true_r2(600)) < 2.5
    in_units = said(table(total, 600, 40, noise=1), readable=True, metric="rmse")
    assert figure(r"should save about ([\d.]+) in RMSE", in_units) > 0
    flat = said(table(SIGNALS["linear"], rows=2000))
    assert "levelled off" in flat and "still rising" not in flat


def test_a_rare_class_is_named_as_the_source_of_noise_unless_a_report_withholds_it(advise, said):
    def classes(rows, rare):
        return table(SIGNALS["linear"], rows, noise=0.7, task="classification", rare=rare)

    (reason,) = (r for r in advise(classes(2000, 0.03)).ranking[0].reasons if r.endswith("are noise."))
    wide = figure(r"^Only 60 rows are 'bad', so differences under ([\d.]+) points", reason)
    assert "bad" not in redact(reason, lambda cell: False) and "bad" in redact(reason, lambda cell: True)
    even = said(classes(2000, 0.5))
    assert "'bad'" not in even and wide > 2 * figure(r"With 2,000 rows, differences under ([\d.]+)", even)
    assert "are noise" not in said(classes(40_000, 0.5))


def test_a_gap_is_called_noise_only_while_the_rows_cannot_show_it(advise):
    def of_the_line(rows):
        ranking = advise(table(lambda X: X[:, 0] + 0.4 * X[:, 1] ** 2, rows, noise=0.7)).ranking
        return next(" ".join(ranked.reasons) for ranked in ranking if ranked.model == "linear")

    assert "within the sample's noise" in of_the_line(80)
    assert "more than noise" in of_the_line(4000)


def test_skew_and_chance_correlations_are_quantified_where_they_exist(said):
    plain = table(SIGNALS["linear"], rows=400)
    y = np.sort(np.exp(plain["y"].to_numpy()))
    tail = ((y[-20:] - y.mean()) ** 2).sum() / ((y - y.mean()) ** 2).sum()
    assert f"hold {tail:.0%} of its variance" in said(plain.with_columns(pl.col("y").exp()))
    assert not any(word in said(plain) for word in ("skewed", "chance"))

    draws = np.random.default_rng(0).normal(size=(200, 51, 60))
    largest = np.median([np.abs(np.corrcoef(draw)[0, 1:]).max() for draw in draws])
    text = said(table(SIGNALS["linear"], rows=60, columns=50))
    assert figure(r"correlate about ([\d.]+) with the target", text) == pytest.approx(largest, abs=0.02)
