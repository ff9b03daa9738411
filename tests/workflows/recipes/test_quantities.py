"""Recipes for a numeric target, and for columns of times."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import pearsonr
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import tabscout
from tabscout import Dataset, Recipe, RecipeTransformer, TabscoutError, prepare
from tabscout.models.catalogue import CATALOGUE
from tabscout.tasks.cross_validation import cross_validate
from tabscout.tasks.folds import stratified_splits
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.data.task_builder import make_task
from tabscout.workflows.recipes.detail import step_detail
from tabscout.workflows.recipes.prepare import preview_recipe
from tabscout_tui.views.preparation import changes_grid
from tabscout_tui.views.prepare_detail import step_detail_view


def houses(rows=300):
    random = np.random.default_rng(0)
    area, noise = random.normal(100, 20, (2, rows)).round(1)
    town = random.integers(0, 3, rows)
    return pl.DataFrame(
        {
            "area": np.where(random.random(rows) < 0.3, np.nan, area),
            "noise": np.where(random.random(rows) < 0.3, np.nan, noise),
            "town": np.array(["Brno", "Oslo", "Rome"])[town],
            "price": (3 * area + 60 * town + random.normal(0, 30, rows)).round(2),
        }
    ).fill_nan(None)


def learned(result, key):
    return {change.name: change.learned[key] for change in result.steps[0].columns}


def test_a_row_is_filled_from_its_range_and_its_target_is_written_as_it_is(tmp_path):
    table = houses()
    cells = [*(f"{price:.3f}" for price in table["price"][:-1]), "sold"]
    table.with_columns(price=pl.Series(cells)).write_csv(source := tmp_path / "houses.csv")
    result = prepare(source, tmp_path / "out.csv", ["impute class_mean"])
    written = pl.read_csv(tmp_path / "out.csv", schema_overrides={"price": pl.String})
    assert written["price"].to_list() == result.to_frame()["price"].to_list() == cells

    fifth = (pl.col("price").rank() * 5 / len(table)).ceil()
    expected = table[:-1].select(pl.col("area").fill_null(pl.col("area").mean().over(fifth)))["area"]
    assert written["area"][:-1].to_list() == pytest.approx(expected.to_list(), abs=1)
    assert len(result.steps[0].ranges) == 5 and any("Ranges of the target" in note for note in result.notes)
    with pytest.raises(TabscoutError, match="saw the target"):
        tabscout.compare(tmp_path / "out.csv", models=["linear"])


def test_ranges_are_cut_on_a_folds_own_rows():
    task = make_task(Dataset(houses()), Scoring(recipe=Recipe("impute class_mean")))
    cheap = task.data.take(np.argsort(task.data.y)[:100])
    fitted, _ = task.fitter(lambda step: None).fit(cheap, np.arange(100))
    assert fitted.learned[0]["area"]["edges"] == cheap.y[[19, 39, 59, 79]].tolist()


def test_a_shuffled_target_scores_nothing_unless_the_steps_see_all_rows():
    table = houses().with_columns(pl.col("price").shuffle(0))
    task = make_task(Dataset(table), Scoring(recipe=Recipe("impute class_mean")))
    honest = cross_validate(CATALOGUE["lightgbm"].fit, task.splits).score("r2")
    leaky = cross_validate(CATALOGUE["lightgbm"].fit, stratified_splits(task.prepared()[1], 5, 0)).score("r2")
    assert honest < 0.03 and leaky > 0.15


def test_correlation_is_pearsons_and_the_correlation_ratio():
    table = houses()
    scores = learned(prepare(table, steps=["select correlation"]), "score")
    known = table.drop_nulls("area")
    assert scores["area"] == pytest.approx(pearsonr(known["area"], known["price"]).statistic)
    means = table.select(pl.col("price").mean().over("town"))["price"]
    assert scores["town"] == pytest.approx(means.std() / table["price"].std())


@pytest.mark.parametrize("method", ["correlation", "info_gain", "cfs", "forward=linear"])
def test_selections_find_the_columns_that_matter(method):
    result = prepare(houses(), steps=[f"select {method}"], metric="rmse", jobs=1)
    assert learned(result, "kept") == {"area": True, "noise": False, "town": True}


def test_suggestions_do_not_depend_on_the_targets_unit():
    x = np.random.default_rng(0).uniform(-1, 1, 300)
    table = pl.DataFrame({"x": x, "noise": x[::-1], "price": 1e-4 * (abs(x) + x[::-1] ** 2)})
    suggestion = tabscout.suggest_recipe(table, "linear", metric="mae", jobs=1)
    assert suggestion.steps[0].startswith("discretize") and suggestion.effect.difference > 0
    with pytest.raises(TabscoutError, match="no model for regression"):
        tabscout.suggest_recipe(table, "logistic")


def test_a_transformer_takes_a_quantity_also_in_whole_numbers():
    X, y = houses().drop("price"), houses()["price"].to_numpy().astype(int)
    pipeline = make_pipeline(Recipe("impute class_mean", "select info_gain"), Ridge())
    assert cross_val_score(pipeline, X, y, cv=2, error_score="raise").mean() > 0.5
    assert not pipeline.fit(X, y)[0].transformer.fitted_.classes
    assert RecipeTransformer(["select cfs"], "classification").fit(X, y).fitted_.classes


def test_a_released_recipe_keeps_its_numbers_for_classes(fixtures, tmp_path):
    stored = fixtures / "stored" / "0.1.0"
    source, recipe = stored / "scores.csv", stored / "scores.recipe"
    assert Dataset(source).about().task == "regression"
    refitted = prepare(source, tmp_path / "out.csv", recipe=recipe, refit=True)
    assert learned(refitted, "by_class") == {
        name: pytest.approx(own["by_class"])
        for name, own in json.loads(recipe.read_text())["steps"][0]["learned"].items()
    }
    prepare(source, tmp_path / "applied.csv", recipe=recipe)
    assert (tmp_path / "applied.csv").read_text() == (stored / "scores-applied.csv").read_text()
    assert prepare(source, recipe=recipe, refit=True, task="regression").steps[0].ranges


def test_times_are_shown_as_clock_text():
    starts = [None if n == 6 else f"{6 + n % 13:02}:00" for n in range(52)]
    table = Dataset(pl.DataFrame({"start": starts, "late": ["yes", "no"] * 26}), keep="start")
    steps = ["impute median", "discretize width=2"]
    assert set(prepare(table, steps=steps).to_frame()["start"]) == {"(-inf, 12:00:00]", "(12:00:00, inf)"}
    result = preview_recipe(table, recipe=Recipe("impute median", "scale minmax", "scale zscore"))
    rows = [changes_grid(report, list(report.columns)).rows[0][1:] for report in result.steps]
    assert rows[0][2] == "filled with 12:00:00"
    assert rows[1] == ("6:00:00 to 18:00:00", "0 to 1", "(x - 6:00:00) / 12:00:00")
    assert rows[2][0] == "0 to 1"
    header = step_detail_view(step_detail(result.stages[1], "start"), "")[1].header
    assert header[1].endswith("18:00:00") and header[2].endswith("1")
