"""What a score says of the columns that it rests on."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_wine

import tabscout
from tabscout.core.display import rendered
from tabscout.core.progress import silent
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.caveats import caveats
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task

ROWS = 1200


def table(leak=None, signal=0.5, noise_columns=0):
    """Three honest features, and the columns that `leak(y, random)` adds."""
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, 3 + noise_columns))
    y = signal * X[:, :3].sum(axis=1) + random.logistic(size=ROWS) > 0
    added = {
        name: pl.Series(values, nan_to_null=True)
        for name, values in (leak(y, random) if leak else {}).items()
    }
    return pl.DataFrame(X).with_columns(**added, label=np.where(y, "yes", "no"))


def late(y, random, right=0.93):
    return {"letter": np.where(y ^ (random.random(ROWS) > right), "Y", "N")}


def twins(y, random):
    return {"letter": late(y, random)["letter"], "call": late(y, random)["letter"]}


def paid(y, random):
    billed = random.lognormal(6, 1, ROWS).round(2)
    return {"billed": billed, "paid": np.where(y, billed * random.uniform(0.95, 0.99, ROWS), billed)}


def overdue(y, random):
    due = np.datetime64("2021-01-01") + random.integers(0, 900, ROWS)
    return {"due": due, "closed": due + np.where(y, 1, -1) * random.integers(1, 20, ROWS)}


def changed_plan(y, random):
    before = random.integers(3, size=ROWS)
    return {"before": np.array(list("abc"))[before], "after": np.array(list("abc"))[(before + y) % 3]}


def delay(y, random):
    return {"dep_delay": np.where(y, random.exponential(40, ROWS), 0) + random.normal(0, 5, ROWS)}


def refund(y, random, otherwise=np.nan):
    return {"refund": np.where(y & (random.random(ROWS) < 0.55), random.uniform(5, 90, ROWS), otherwise)}


def serial(y, random):
    return {"n": 5000 + (y + random.normal(size=ROWS)).argsort().argsort()}


def checked(frame, metric="balanced_accuracy", **choices):
    dataset = Dataset(frame, **choices)
    return caveats(make_task(dataset, Scoring(metric=metric)), dataset.roles(), silent)


@pytest.mark.parametrize(
    ("leak", "columns", "possible"),
    [
        (late, {"letter"}, 0.93),
        (lambda y, r: late(y, r, 0.9), {"letter"}, 0.9),
        (twins, {"letter", "call"}, 0.95),
        (paid, {"billed", "paid"}, 1),
        (overdue, {"due", "closed"}, 1),
        (changed_plan, {"before", "after"}, 1),
        (delay, {"dep_delay"}, 0.89),
        (refund, {"refund"}, 0.77),
        (lambda y, r: refund(y, r, 0), {"refund"}, 0.77),
    ],
)
def test_the_score_is_given_without_the_columns_that_carry_it(leak, columns, possible):
    (suspect,), warnings = checked(table(leak))
    assert set(suspect.columns) == columns and not suspect.confirmed and not warnings
    assert suspect.score_with == pytest.approx(possible, abs=0.04)
    assert suspect.score_without == pytest.approx(0.62, abs=0.05)  # The best rule on the rest gives 0.66.


@pytest.mark.parametrize(("signal", "noise_columns"), [(1.5, 0), (0.5, 300)])
def test_a_late_column_is_found_beside_good_features_and_in_a_wide_table(signal, noise_columns):
    assert checked(table(late, signal, noise_columns))[0][0].columns == ("letter",)


@pytest.mark.parametrize("signal", [0, 0.5, 3])
def test_a_score_that_many_columns_share_raises_no_question(signal):
    assert checked(table(signal=signal)) == ((), ())


def test_an_easy_problem_raises_no_question():
    wine = load_wine()
    assert checked(pl.DataFrame(wine.data).with_columns(label=wine.target)) == ((), ())


def test_keep_and_ignore_answer_the_question():
    assert checked(table(late), keep=["letter"])[0][0].confirmed
    assert checked(table(late), ignore=["letter"]) == ((), ())
    assert checked(table(paid), ignore=["paid"]) == ((), ())


def test_both_scores_are_in_the_chosen_metric():
    (suspect,), _ = checked(table(late), "log_loss")
    assert suspect.score_with < 0.5 < suspect.score_without


def test_a_key_that_predicts_the_class_is_scored_with_and_without():
    frame = table(serial)
    for keep in ([], ["n"]):
        (suspect,), _ = checked(frame, keep=keep)
        assert (suspect.columns, suspect.reason, suspect.in_use) == (("n",), "key", bool(keep))
        assert suspect.score_with > suspect.score_without + 0.04


def with_tiny_class(frame):
    return frame.with_columns(label=frame["label"].scatter([0, 1, 2], "maybe"))


def test_a_tiny_class_does_not_hide_a_leak():
    (suspect,), (warning,) = checked(with_tiny_class(table(late)))
    assert suspect.score_with == pytest.approx(0.93, abs=0.04) and "maybe (3)" in warning


def test_a_kept_leak_is_warned_of_beside_the_score_and_only_there():
    frame = table(lambda y, r: {"copy": np.where(y, "a", "b")})
    result = tabscout.compare(frame, models=["tree"], keep=["copy"], jobs=1)
    before, after = rendered(result, "markdown").split("Best: tree")
    assert "so scores may be too high" in after and "so scores may be too high" not in before


def test_a_report_names_no_rare_class_beside_its_score():
    frame = with_tiny_class(table().head(100))
    report = tabscout.report(frame, comparison=tabscout.compare(frame, models=["tree"], jobs=1), jobs=1)
    assert report.comparison.warnings and "maybe" not in rendered(report, "markdown")


def test_train_compare_and_the_report_ask(tmp_path):
    frame = table(late).head(300)
    trained = tabscout.train(frame, tmp_path / "m.model", "logistic", jobs=1)
    compared = tabscout.compare(frame, models=["logistic"], jobs=1)
    assert trained.suspects == compared.suspects
    report = tabscout.report(frame, comparison=compared, jobs=1)
    for result in (trained, compared, report):
        assert "Is it known at prediction time?" in " ".join(rendered(result, "markdown").split())
    assert "No check gave" not in rendered(report, "markdown")
