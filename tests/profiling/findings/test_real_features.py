"""Real features that look like keys."""

import numpy as np
import polars as pl
import pytest

import tabscout
from faulty_tables import found, loans, uniform_by_class, used, written
from tabscout.workflows.data.dataset import Dataset


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("x", uniform_by_class),
        ("x", lambda f, r: r.integers(0, 5_000_000, len(f))),
        ("x", lambda f, r: np.sort(r.integers(10**7, 10**8, len(f)))[f["age"].rank("ordinal") - 1]),
        ("mortgage", lambda f, r: r.integers(100_000, 999_999, len(f))),
        ("year", lambda f, r: 1600 + np.arange(len(f))),
        ("week_no", lambda f, r: 1 + np.arange(len(f))),
        ("store_id", lambda f, r: r.integers(1, 40, len(f))),
        ("SupplierKey", lambda f, r: [f"S{n:03}" for n in r.integers(1, 40, len(f))]),
    ],
)
def test_amounts_times_and_recurring_keys_are_used(name, make):
    dataset = Dataset(loans(**{name: make}))
    assert name in used(dataset)
    assert dataset.group_column() is None


def test_a_key_is_one_whatever_else_its_name_mentions():
    table = loans(
        loan_no=lambda f, r: r.choice(10**5, len(f), replace=False),
        store_customer_id=lambda f, r: r.integers(1, 60, len(f)),
    )
    assert used(table) == ["income", "age", "purpose"]


def test_years_are_known_by_their_values_unless_named_as_a_key():
    table = loans(70, rok=lambda f, r: 1950 + np.arange(70), loan_id=lambda f, r: 1901 + np.arange(70))
    assert used(table) == ["income", "age", "purpose", "rok"]


def test_a_number_that_may_be_key_or_feature_is_reported_on_either_side():
    assert found(loans(x=uniform_by_class))["key_or_feature"].fix.action == "ignore"
    shuffled_counter = loans(x=lambda f, r: uniform_by_class(f, r).argsort().argsort())
    assert {"identifier", "key_or_feature"} <= found(shuffled_counter).keys()
    assert "key_or_feature" not in found(loans(x=lambda f, r: r.permutation(len(f))))


def coded(name, effect, levels=30, rows=1500):
    """A table whose class follows `effect(code, random)`, in logits."""
    random = np.random.default_rng(0)
    code = random.integers(levels, size=rows)
    logit = effect(np.arange(levels), random)[code]
    is_positive = random.random(rows) < 1 / (1 + np.exp(-logit))
    return pl.DataFrame({name: 100 + code, "z": random.normal(size=rows), "class": is_positive})


def unordered(code, random):
    return 2 * random.normal(size=len(code))


def rising(code, random):
    return 6 * code / len(code) - 3


@pytest.mark.parametrize(
    ("name", "effect", "levels", "kind"),
    [
        ("zip", unordered, 150, "categorical"),
        ("city_id", rising, 12, "categorical"),
        ("plz", unordered, 30, "categorical"),
        ("zip", rising, 150, "numeric"),
        ("city_id", lambda code, random: 0 * code, 30, "numeric"),
        ("x", rising, 30, "numeric"),
        ("x", lambda code, random: 2 * np.sin(code / 3), 30, "numeric"),
        ("store_size", unordered, 30, "numeric"),
    ],
)
def test_whole_numbers_are_categories_where_their_order_does_not_predict(name, effect, levels, kind):
    assert Dataset(coded(name, effect, levels)).column(name).kind == kind


def test_codes_are_saved_with_the_profile_and_give_way_to_choices(tmp_path):
    path = written(coded("zip", unordered).with_columns(other=pl.col("z") > 0), tmp_path)
    first, again = [], []
    column = Dataset(path, target="class").column("zip", first.append)
    assert Dataset(path, target="class").column("zip", again.append) == column
    assert {step.activity for step in again} < {step.activity for step in first}  # No pass is made.
    assert Dataset(path, target="class", kinds={"zip": "numeric"}).column("zip").kind == "numeric"
    assert Dataset(path, target="class").column("zip").kind == "categorical"
    assert Dataset(path, target="other").column("zip").kind == "numeric"


def test_a_model_reads_codes_however_a_new_file_spells_them(tmp_path):
    table = coded("zip", unordered)
    tabscout.train(table, tmp_path / "m.model", "logistic", jobs=1)
    floats = written(table.with_columns(pl.col("zip").cast(float)), tmp_path)
    assert tabscout.predict(tmp_path / "m.model", floats, tmp_path / "out.csv", jobs=1).score > 0.72


@pytest.mark.parametrize(
    ("test", "low", "high"), [(">=110", 110, 200), (">110", 111, 200), ("<103", 0, 102), ("<9", 0, 8)]
)
def test_codes_can_still_be_filtered_by_size(test, low, high):
    table = coded("zip", unordered)
    page = tabscout.rows(table, where=[f"zip{test}"], count=len(table))
    assert len(page.numbers) == table["zip"].is_between(low, high).sum()
