"""Predicting a quantity."""

import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from house_prices import houses
from models.racing import Threads
from tabscout import load_model, predict, train
from tabscout.core.errors import TabscoutError
from tabscout.models.catalogue import CATALOGUE
from tabscout.workflows.predicting.value_scorer import ValueScorer
from tabscout_tui.commands.main import cli
from tabscout_tui.views.prediction import prediction_view
from tabscout_tui.views.terminal import render


@given(st.integers(0, 1000), st.sampled_from([0, 1e9]), st.integers(5, 80))
def test_streamed_scores_equal_scikit_learns_at_any_offset_and_batch_size(seed, offset, batch):
    random, scorer = np.random.default_rng(seed), ValueScorer()
    true = offset + random.normal(size=60)
    given = true + random.normal(0, 0.5, 60)
    true[3], true[4], given[5] = np.nan, np.inf, np.nan
    for start in range(0, 60, batch):
        scorer.add(given[start : start + batch], true[start : start + batch])
    true, given = np.delete(true, [3, 4, 5]) - offset, np.delete(given, [3, 4, 5]) - offset
    rmse, mae = metrics.root_mean_squared_error(true, given), metrics.mean_absolute_error(true, given)
    assert scorer.scores() == pytest.approx({"r2": metrics.r2_score(true, given), "rmse": rmse, "mae": mae})
    assert scorer.errors().baseline_rmse == pytest.approx(true.std())
    assert scorer.errors().baseline_mae == pytest.approx(np.abs(true - true.mean()).mean())


def test_the_command_writes_rounded_numbers_with_the_files_decimal_mark(priced, tmp_path):
    new = houses(300, 1)
    new.write_csv(tmp_path / "new.csv", separator=";", decimal_comma=True)
    command = ["predict", priced.path, str(tmp_path / "new.csv"), "-o", str(tmp_path / "out.csv")]
    result = json.loads(CliRunner().invoke(cli, [*command, "--json"]).stdout)
    written = pl.read_csv(tmp_path / "out.csv", separator=";", decimal_comma=True)["prediction"].to_numpy()
    assert (written == load_model(priced.path).predict(new)).all() and (written % 10 == 0).all()
    assert result["task"] == "regression" and result["drift"] == []
    assert result["score"] == pytest.approx(metrics.r2_score(new["price"], written)) and result["score"] > 0.9
    assert result["distribution"]["median"] == pytest.approx(np.median(written))
    assert result["errors"]["mae"] == pytest.approx(metrics.mean_absolute_error(new["price"], written))
    assert f"RMSE {new['price'].std(ddof=0):,.0f}" in CliRunner().invoke(cli, command).output


@pytest.mark.parametrize("rows", [0, 1])
def test_too_few_rows_for_r2_are_scored_by_their_error(priced, rows):
    result = predict(priced.path, houses(5, 1).head(rows))
    assert result.to_frame()["prediction"].dtype == pl.Float64
    assert "r2" not in result.scores and (result.score is None or result.metric == "mae")


def test_probabilities_are_refused_with_the_cure(priced):
    with pytest.raises(TabscoutError, match=r"price is a quantity.*probabilities=True"):
        predict(priced.path, houses(5), probabilities=True)
    with pytest.raises(TabscoutError, match="task='classification'"):
        priced.fitted_model.predict_proba(houses(5))


def test_another_task_than_that_of_training_is_refused(priced):
    with pytest.raises(TabscoutError, match="The task was regression"):
        predict(priced.path, houses(5), task="classification")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [name for name, model in CATALOGUE.items() if "regression" in model.tasks])
def test_wild_inputs_give_answers_near_the_training_range(model, tmp_path):
    old = houses(150)
    train(old, tmp_path / "a.model", model, folds=2, validation="random", cluster=Threads())
    wild = ["1e30", "-1e30", "1e308", "-1e308", "inf", "-inf", "nan", "", "120000", "1e-320"]
    rows = [f"{a},{b},{a},mars" for a in wild for b in wild]
    (tmp_path / "wild.csv").write_text("\n".join(["area,age,floor,district", *rows]))
    written = predict(tmp_path / "a.model", tmp_path / "wild.csv", intervals=True, force=True).to_frame()
    answers = written.select("prediction", "prediction_low", "prediction_high").to_numpy()
    low, high = old["price"].min(), old["price"].max()
    assert len(answers) == 100 and answers.min() >= 0 and answers.max() < high + (high - low)


def test_a_target_far_from_zero_loses_nothing():
    def meters(rows, seed):
        return houses(rows, seed).with_columns(price=1e9 + pl.col("price") / 1e5)

    new, model = meters(200, 1), train(meters(200, 0), model="linear", cluster=Threads()).fitted_model
    result = predict(model, new, intervals=True)
    assert result.score > 0.9 and result.errors.rmse < 0.25 and 0.7 < result.intervals.coverage < 0.9
    assert result.drift == () and "1,000,000,00" in render(prediction_view(result)).plain


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (pl.col("area") * 10.76, {"area": "error", "prediction": "warning", "price": "warning"}),
        (pl.col("area").replace_strict({}, default=None, return_dtype=float), {"area": "error"}),
        (pl.col("district") + "!", {"district": "error"}),
        (pl.col("floor").replace_strict({}, default=None, return_dtype=float), {"floor": "warning"}),
        (pl.col("price") * 1.3, {"price": "warning"}),
    ],
)
def test_drift_is_as_severe_as_the_models_reliance(priced, change, expected):
    drift = predict(priced.path, houses(400, 1).with_columns(change), force=True).drift
    found = {each.name: each.severity for each in drift}
    assert expected.items() <= found.items() and ("error" in found.values()) == ("error" in expected.values())


def test_a_subset_moves_the_predictions_and_lowers_r2_but_breaks_nothing(priced):
    result = predict(priced.path, houses(2000, 1).filter(pl.col("area") > 180, pl.col("age") < 80))
    assert result.score < 0.7 and {each.name for each in result.drift} >= {"area", "prediction"}
    assert {each.kind for each in result.drift} == {"shift", "predictions"}
    assert not any(predict(priced.path, houses(12, seed)).drift for seed in range(1, 15))


@pytest.mark.parametrize(("floor", "mark"), [("9", ","), ("9.5", ".")])
def test_a_file_without_fractions_gets_the_decimal_mark_of_training(floor, mark, tmp_path):
    houses(60).with_columns(pl.col("price") / 1e5).write_csv(
        tmp_path / "old.csv", separator=";", decimal_comma=True
    )
    model = train(tmp_path / "old.csv", model="linear", cluster=Threads()).fitted_model
    (tmp_path / "new.csv").write_text(f"area;age;floor;district\n100;3;{floor};north\n")
    predict(model, tmp_path / "new.csv", tmp_path / "out.csv")
    assert f";north;2{mark}" in (tmp_path / "out.csv").read_text()


def test_exact_predictions_are_written_exactly():
    table = (
        houses(100)
        .with_columns(area=pl.col("age") > 50)
        .with_columns(price=10.5 * pl.col("area").cast(float))
    )
    model = train(table, model="tree", task="regression", keep=["area"], cluster=Threads()).fitted_model
    result = predict(model, table, intervals=True)
    assert result.to_frame()["prediction"].equals(table["price"]) and result.intervals.coverage == 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_true_values_too_large_to_square_give_no_r2(priced):
    table = houses(12).with_columns(price=pl.Series([1e308, -1e308] * 6))
    assert "r2" not in predict(priced.path, table).scores
