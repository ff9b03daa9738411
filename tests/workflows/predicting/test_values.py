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
from tabscout import load_model, predict
from tabscout.core.errors import TabscoutError
from tabscout.workflows.predicting.value_scorer import ValueScorer
from tabscout_tui.commands.main import cli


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
