import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from house_prices import houses, noise_of
from models.racing import Threads, rings
from tabscout import load_model, predict, train
from tabscout.core.errors import TabscoutError
from tabscout_tui.commands.main import cli


def coverage(bounds, true):
    return np.mean((bounds[:, 0] <= true.to_numpy()) & (true.to_numpy() <= bounds[:, 1]))


@pytest.mark.parametrize("level", [0.5, 0.8, 0.95])
def test_widths_follow_the_true_noise_and_hold_their_level_at_both_ends_of_it(priced, level):
    new = houses(4000, 1)
    bounds, noise = load_model(priced.path).predict_interval(new, level), noise_of(new)
    assert np.corrcoef(np.diff(bounds)[:, 0], noise)[0, 1] > 0.85
    assert coverage(bounds, new["price"]) == pytest.approx(level, abs=0.04)
    for part in noise < 12_000, noise > 22_000:
        assert coverage(bounds[part], new["price"].filter(part)) == pytest.approx(level, abs=0.1)


def test_the_command_adds_the_bounds_and_reports_their_coverage(priced, tmp_path):
    houses(300, 2).write_csv(tmp_path / "new.csv")
    command = ["predict", priced.path, str(tmp_path / "new.csv"), "-o", str(tmp_path / "out.csv")]
    found = json.loads(CliRunner().invoke(cli, [*command, "--intervals", "--json"]).stdout)["intervals"]
    out = pl.read_csv(tmp_path / "out.csv")
    bounds = out.select("prediction_low", "prediction_high").to_numpy()
    assert coverage(bounds, out["prediction"]) == 1
    expected = {
        "level": 0.8,
        "coverage": coverage(bounds, out["price"]),
        "mean_width": np.diff(bounds).mean(),
    }
    assert found == pytest.approx(expected)
    assert "The 97.5% intervals are" in CliRunner().invoke(cli, [*command, "--level", "0.975"]).output
    assert predict(priced.path, houses(5).clear(), intervals=True).to_frame().width == out.width


def test_a_small_table_is_calibrated_on_its_folds_too_and_says_what_it_cannot_back(tmp_path):
    train(houses(60), tmp_path / "a.model", "linear", cluster=Threads())
    model = train(houses(60, 1), like=tmp_path / "a.model", cluster=Threads()).fitted_model
    assert model.intervals.rows == 60 and model.predict_interval(houses(3), 0.967).shape == (3, 2)
    with pytest.raises(TabscoutError, match=r"60 calibration rows.*level=0\.967 or less"):
        model.predict_interval(houses(3), 0.99)
    with pytest.raises(TabscoutError, match="between 0 and 1"):
        predict(model, houses(3), level=80)


def test_bounds_are_uneven_for_skewed_noise_and_never_negative_if_the_target_is_not():
    def delays(rows, seed):
        random = np.random.default_rng(seed)
        load = random.uniform(0, 1, rows)
        return pl.DataFrame({"load": load, "delay": random.exponential(30 * load**3)})

    model, new = train(delays(800, 0), model="linear", cluster=Threads()).fitted_model, delays(500, 1)
    bounds, predicted = model.predict_interval(new, 0.95), model.predict(new)
    assert bounds.min() == 0 and coverage(bounds, new["delay"]) > 0.92
    assert np.mean(bounds[:, 1] - predicted) > 1.5 * np.mean(predicted - bounds[:, 0])


def test_classes_have_no_intervals():
    model = train(rings(60), model="tree", cluster=Threads()).fitted_model
    with pytest.raises(TabscoutError, match=r"holds classes.*intervals=True.*probabilities=True"):
        predict(model, rings(5), intervals=True)
