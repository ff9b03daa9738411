"""The guesses at the target and at its task."""

import numpy as np
import polars as pl
import pytest

import tabscout
from faulty_tables import houses, loans, written
from tabscout.core.errors import TabscoutError
from tabscout.profiling import profile as profiling
from tabscout.workflows.data.dataset import Dataset

ROWS = 600


def about(name, values, **options):
    return Dataset(pl.DataFrame({"x": np.arange(ROWS) % 7, name: values}), **options).about()


@pytest.mark.parametrize(
    ("name", "make", "task", "is_sure"),
    [
        ("v", lambda r: r.normal(size=ROWS), "regression", True),
        ("class", lambda r: r.normal(5, 1, ROWS).round(1), "regression", True),
        ("v", lambda r: [f"${n}" for n in r.integers(10, 25, ROWS)], "regression", True),
        ("v", lambda r: [f"0:{n}:00" for n in r.integers(10, 25, ROWS)], "regression", True),
        ("v", lambda r: r.integers(1990, 2020, ROWS), "regression", True),
        ("age", lambda r: r.integers(1, 60, ROWS), "regression", True),
        ("v", lambda r: r.geometric(0.1, ROWS) * (r.random(ROWS) < 0.4), "regression", True),
        ("v", lambda r: r.poisson(6, ROWS), "regression", False),
        ("v", lambda r: r.integers(0, 15, ROWS) * 500, "regression", False),
        ("rating", lambda r: r.integers(1, 6, ROWS), "classification", False),
        ("v", lambda r: r.integers(1, 31, ROWS), "classification", False),
        ("cover_type", lambda r: r.integers(1, 31, ROWS), "classification", True),
        ("v", lambda r: r.integers(0, 10, ROWS), "classification", True),
        ("price", lambda r: r.integers(0, 2, ROWS), "classification", True),
    ],
)
def test_the_task_follows_the_target_and_an_unsure_guess_says_how_to_change_it(name, make, task, is_sure):
    found = about(name, make(np.random.default_rng(0)))
    assert (found.task, found.task_is_sure) == (task, is_sure)
    assert any("task=" in note for note in found.notes) != is_sure


@pytest.mark.parametrize("values", [2, 5])
def test_a_few_numbers_are_a_quantity_when_asked(values, tmp_path):
    table = pl.DataFrame({"x": np.arange(ROWS) % 7, "y": np.arange(ROWS) % values})
    target = Dataset(written(table, tmp_path), task="regression").target()
    assert target.values.mean() == (values - 1) / 2


def test_amounts_in_one_unit_are_a_quantity_also_in_a_new_file(tmp_path):
    plain = houses()
    path = written(plain.with_columns(pl.format("{} kg", "price").alias("price"), note=pl.lit("x")), tmp_path)
    assert Dataset(path).target().values == pytest.approx(plain["price"].to_numpy())
    tabscout.train(path, tmp_path / "m.model", "tree")
    assert tabscout.predict(tmp_path / "m.model", path).scored_rows == 400
    assert about("term", [f"{12 * (n % 4 + 1)} months" for n in range(ROWS)]).classes == 4


def test_labels_are_no_quantity():
    dataset = Dataset(loans(), task="regression")
    assert "does not hold numbers" in dataset.about().notes[0]
    with pytest.raises(TabscoutError, match="does not hold numbers"):
        dataset.target()


@pytest.fixture
def passes(monkeypatch):
    made, original = [], profiling.ProfilePass
    monkeypatch.setattr(profiling, "ProfilePass", lambda *given: made.append(1) or original(*given))
    return made


def test_a_usable_last_column_takes_one_pass_even_if_sorted_and_all_different(passes):
    table = houses(price=lambda y, r: np.sort(y * 1000).round())
    assert (Dataset(table).about().target, len(passes)) == ("price", 1)


@pytest.mark.parametrize(
    ("values", "fault"),
    [
        (np.arange(400) + 1, "an identifier"),
        ([f"A-{n}" for n in range(400)], "an identifier"),
        ([f"the agent called {n} times about the roof" for n in range(400)], "text"),
        (["EUR"] * 400, "constant"),
        ([None] * 400, "empty"),
    ],
)
def test_the_default_target_skips_what_nobody_predicts(values, fault, tmp_path, passes):
    path = written(houses().with_columns(last=pl.Series(values).cast(pl.String)), tmp_path)
    found = tabscout.profile(path).about
    assert (found.target, found.task) == ("price", "regression")
    assert found.target_reason.endswith(f"last is {fault}")
    passes.clear()
    assert Dataset(path).about() == found and not passes


def test_a_saved_task_holds_for_its_target_while_the_values_allow_it(tmp_path):
    path = written(houses(price=lambda y, r: (y / 10).round()), tmp_path)
    Dataset(path).choose(target="price", task="classification")
    assert Dataset(path).about().task == "classification"
    assert Dataset(path, target="area").about().task == "regression"
    assert Dataset(written(houses(), tmp_path)).about().task == "regression"
