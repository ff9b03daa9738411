"""The exported script gives the model's own predictions, for every kind of member."""

import re
import runpy
import sys
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from house_prices import houses
from models.racing import Threads, only, rings
from tabscout import train
from tabscout.models.catalogue import CATALOGUE

MEMBERS = [name for name, model in CATALOGUE.items() if "regression" in model.tasks and name != "rules"]


def printed(training, monkeypatch, capsys, *files):
    monkeypatch.setattr(sys, "argv", ["a.py", *map(str, files)])
    runpy.run_path(training.script, run_name="__main__")
    return capsys.readouterr().out.split()


def trained(table, new, folder, model, **options):
    table.write_csv(folder / "old.csv")
    new.write_csv(folder / "new.csv")
    return train(folder / "old.csv", model=model, script=folder / "a.py", cluster=Threads(), **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [*MEMBERS, "stacking"])
def test_the_script_predicts_a_quantity_as_the_model_does(model, tmp_path, monkeypatch, capsys):
    only("linear", "tree")
    table = houses(150).with_columns(pl.col("floor").clip(8).replace(8, None), pl.col("price") ** 4 / 1e18)
    training = trained(table, houses(20, 1), tmp_path, model, folds=2, validation="random")
    found = printed(training, monkeypatch, capsys, tmp_path / "old.csv", tmp_path / "new.csv")
    expected = training.fitted_model.predict(houses(20, 1).drop("price"), force=True)
    assert np.array(found, dtype=float) == pytest.approx(expected, rel=2e-3)
    assert not re.search("(import|from) tabscout", (tmp_path / "a.py").read_text())


@pytest.mark.parametrize("model", ["lightgbm", "gradient_boosting"])
def test_the_script_gives_boosting_its_categories(model, tmp_path, monkeypatch, capsys):
    training = trained(rings(200), rings(50, 1), tmp_path, model)
    found = printed(training, monkeypatch, capsys, tmp_path / "old.csv", tmp_path / "new.csv")
    assert found == training.fitted_model.predict(rings(50, 1)).tolist()


def test_the_script_scores_a_quantity_and_takes_the_models_parts_of_a_date(tmp_path, monkeypatch, capsys):
    days = pl.Series("sold", [date(2024, 1, 1) + timedelta(day) for day in range(400)])
    table = houses(400).insert_column(0, days)
    training = trained(table, table, tmp_path, "linear", metric="rmse", time="sold")
    metric, score = printed(training, monkeypatch, capsys)
    assert metric == "rmse" and float(score) == pytest.approx(19_000, rel=0.15)  # The noise that was added.
    found = printed(training, monkeypatch, capsys, tmp_path / "old.csv", tmp_path / "new.csv")
    assert np.array(found, dtype=float) == pytest.approx(training.fitted_model.predict(table), rel=1e-4)


def test_the_script_fits_a_member_on_a_log_scale(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(CATALOGUE, "linear", replace(CATALOGUE["linear"], log=True))
    table = houses(200).with_columns(price=(pl.col("area") / 20).exp())
    training = trained(table, table, tmp_path, "linear", keep=["area"])
    found = printed(training, monkeypatch, capsys, tmp_path / "old.csv", tmp_path / "new.csv")
    assert np.array(found, dtype=float) == pytest.approx(table["price"].to_numpy(), rel=0.01)
