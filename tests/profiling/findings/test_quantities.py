"""Findings and figures for a numeric target."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import f_oneway

import tabscout
from faulty_tables import found, houses, used, with_first, with_missing
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.caveats import caveats
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task

LAND = np.random.default_rng(1).uniform(20, 150, 400).round(2)


def tells(table):
    return {column.name: column.tells for column in tabscout.profile(table).columns}


def test_a_clean_table_has_no_findings():
    assert found(houses()) == {}


@pytest.mark.parametrize(
    ("check", "make"),
    [
        ("target_copy", lambda y, r: (y * 0.87 + 5).round(2)),
        ("target_copy", lambda y, r: np.log10(y).round(4)),
        ("target_copy", lambda y, r: np.exp(y / 100)),
        ("target_copy", lambda y, r: y.round(-1)),
        ("target_copy", lambda y, r: with_first(y, 1e9, 0.0, -5.0)),
        ("target_copy", lambda y, r: with_missing(-y, r.random(len(y)) < 0.3)),
        ("target_copy", lambda y, r: np.array(["low", "middle", "high"])[np.searchsorted([330, 420], y)]),
        ("missing_by_value", lambda y, r: with_missing(r.random(len(y)), y < 333)),
        ("identifier", lambda y, r: r.permutation(len(y))),
    ],
)
def test_leaks_are_left_out_unless_kept(check, make):
    table = houses(extra=make)
    assert found(table)[check].columns == ("extra",)
    assert used(table) == ["area", "district"]
    assert "extra" in used(Dataset(table, keep=["extra"]))


def test_parts_are_left_out_but_of_a_difference_only_the_whole():
    parts = houses(land=lambda y, r: LAND, building=lambda y, r: (y - LAND).round(2))
    assert used(parts) == ["area", "district"]
    assert "price is building + land in 100.0%" in found(parts)["target_parts"].message
    assert used(houses(fee=lambda y, r: LAND, total=lambda y, r: y + LAND)) == ["area", "district", "fee"]


@pytest.mark.parametrize(
    "make",
    [
        lambda y, r: y * r.normal(0.97, 0.005, len(y)),
        lambda y, r: (y / 50 + r.normal(0, 0.3, len(y))).round(),
        lambda y, r: with_missing(r.random(len(y)), y + r.normal(0, 40, len(y)) > 400),
    ],
)
def test_close_predictors_stay(make):
    assert "extra" in used(houses(extra=make))


def test_groups_far_apart_and_last_years_value_of_a_growing_series_stay():
    random = np.random.default_rng(0)
    species, level = random.integers(0, 3, 300), 1000 + random.uniform(20, 60, 61).cumsum().round()
    assert used(pl.DataFrame({"species": species, "weight": 10 * species + random.normal(size=300)}))
    assert used(pl.DataFrame({"previous_value": level[:-1], "value": level[1:]}))


def test_a_column_filled_in_only_for_some_values_is_kept_with_a_warning():
    table = houses(x=lambda y, r: with_missing(r.random(len(y)), (y < 380) | (r.random(len(y)) < 0.5)))
    assert "x is filled in mostly where price is over 3" in found(table)["telling_gaps"].message
    assert "x" in used(table)


def test_checks_of_rows_and_keys_work_for_a_quantity():
    assert "sorted_by_class" in found(houses().sort("price"))
    assert "conflicting_rows" in found(
        pl.concat([houses(z=lambda y, r: LAND)] * 2).with_columns(pl.col("price") + pl.int_range(800) // 400)
    )
    owner = np.random.default_rng(2).integers(0, 80, 400)
    assert Dataset(houses(k=lambda y, r: owner, price=lambda y, r: y[owner])).group_column() == "k"


def test_the_explained_share_is_epsilon_squared_and_withstands_wild_values():
    table = houses(3000, noise=lambda y, r: r.integers(0, 40, len(y)).astype(str))
    statistic = f_oneway(*(part["price"] for part in table.partition_by("district"))).statistic
    told = tells(table)
    assert told["district"] == pytest.approx(2 * (statistic - 1) / (2 * statistic + 2997), abs=0.003)
    assert told["area"] == pytest.approx(2500 / (2500 + 600 + 2500), abs=0.03)
    assert told["noise"] < 0.01
    table[[3, 4], "price"] = 1e9
    assert tells(table)["area"] == pytest.approx(told["area"], abs=0.02)


def test_the_detail_gives_the_mean_by_level():
    table = houses(price=lambda y, r: with_missing(y, r.random(len(y)) < 0.1))
    means = {bar.rows.values[0]: bar.mean for bar in tabscout.column_detail(table, "district").bars}
    assert means == pytest.approx(dict(table.group_by("district").agg(pl.col("price").mean()).iter_rows()))


def test_codes_that_predict_a_quantity_are_read_as_categories():
    random = np.random.default_rng(0)
    code = random.integers(0, 30, 400)
    dataset = Dataset(
        houses(zip=lambda y, r: 10_000 + code, price=lambda y, r: y + 80 * r.normal(size=30)[code])
    )
    assert (dataset.column("zip").kind, dataset.column("area").kind) == ("categorical", "numeric")


@pytest.mark.parametrize(
    ("extra", "suspects"),
    [
        ({}, []),
        ({"offer": lambda y, r: y + r.normal(0, 8, len(y))}, [{"offer"}]),
        ({"plot": lambda y, r: LAND, "rate": lambda y, r: y / LAND}, [{"plot", "rate"}]),
    ],
)
def test_columns_that_carry_the_score_are_asked_about(extra, suspects):
    dataset = Dataset(houses(**extra))
    task = make_task(dataset, Scoring(metric="mae"))
    asked, _ = caveats(task, dataset.roles(), lambda step: None)
    assert [set(suspect.columns) for suspect in asked] == suspects
    assert all(suspect.score_with < 20 < 35 < suspect.score_without for suspect in asked)
