import io
import re
import runpy
import sys

import numpy as np
import polars as pl
import pytest

from models.racing import QUICK, Threads, add_models, only, rings
from tabscout import export_base, learn, remove_entries
from tabscout.core.errors import ReadError, TabscoutError
from tabscout.models.catalogue import CATALOGUE
from tabscout.models.combining import best_combination
from tabscout.models.variants import VARIANTS
from tabscout.preparing.recipe import Recipe, RecipeStep
from tabscout.store.exchange import read_entries
from tabscout.tasks.metrics import METRICS, metrics_of
from tabscout.tasks.outputs import ClassProbabilities
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.scoring import Scoring
from tabscout.tasks.target import ClassTarget
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.data.task_builder import make_task
from tabscout.workflows.predicting.predict import predict
from tabscout.workflows.training.guidance import Guidance
from tabscout.workflows.training.script import export_script
from tabscout.workflows.training.train import train


@pytest.fixture
def fit(tmp_path):
    return lambda source, *args, **options: train(
        source, tmp_path / "a.model", *args, cluster=Threads(), **options
    )


@pytest.mark.parametrize("model", [None, "voting", "stacking", "bagging", "adaboost"])
def test_the_reported_score_holds_on_fresh_rows_and_in_the_script(fit, model, tmp_path, monkeypatch, capsys):
    only(*QUICK, "svm")
    rings(400).write_csv(table := tmp_path / "rings.csv")
    fresh = rings(1000, seed=1)
    fresh.write_csv(tmp_path / "fresh.csv")
    training = fit(table, model, script=tmp_path / "a.py")
    score = predict(training.path, fresh, output := io.BytesIO()).score
    assert score > 0.85 and abs(training.score - score) < 0.09
    assert training.scored_rows == 80 and {member.rows for member in training.members} == {400}
    monkeypatch.setattr(sys, "argv", ["a.py", str(table), str(tmp_path / "fresh.csv")])
    runpy.run_path(training.script, run_name="__main__")
    assert capsys.readouterr().out.split() == pl.read_csv(output.getvalue())["prediction"].to_list()
    assert not re.search("(import|from) tabscout", (tmp_path / "a.py").read_text())


def test_with_shuffled_labels_the_score_is_at_chance(fit):
    only(*QUICK)
    tables = [rings(150, seed).with_columns(pl.col("class").shuffle(seed)) for seed in range(6)]
    assert np.mean([fit(table, folds=2).score for table in tables]) == pytest.approx(0.5, abs=0.08)


def test_rows_set_aside_are_the_latest_or_whole_groups():
    table = rings(200).with_columns(day=pl.int_range(200) // 4)
    inner, held = make_task(Dataset(table), Scoring(time="day")).set_aside()
    assert (inner.times.max(), len(held)) == (39, 40)
    inner, held = make_task(Dataset(table), Scoring(group="day")).set_aside()
    assert len(held) == 40 and not set(held.groups) & set(inner.data.groups)


def test_the_rows_that_score_have_no_say_in_the_choice(fit, tmp_path):
    only(*QUICK)
    chosen = []
    for test in (rings(200, 1), rings(200, 2).with_columns(pl.col("class").shuffle(0))):
        test.write_csv(tmp_path / "test.csv")
        chosen.append(fit(rings(300), test=tmp_path / "test.csv"))
    assert chosen[0].members == chosen[1].members and chosen[0].score > 0.8 > 0.65 > chosen[1].score


def test_models_are_blended_only_where_that_is_better():
    random, y = np.random.default_rng(0), np.arange(1000) % 2

    def noisy(skill):
        chance = 1 / (1 + np.exp(-skill * (2 * y - 1) - random.normal(size=len(y))))
        return FoldPredictions(
            y, ClassProbabilities(*[np.c_[1 - chance, chance]] * 2), ClassTarget.of_codes(y)
        )

    def members(**fold_predictions):
        return set(best_combination(fold_predictions, "accuracy", lambda names: True).weights)

    assert members(a=noisy(1), b=noisy(1), c=noisy(-1)) == {"a", "b"}
    assert members(a=noisy(3), b=noisy(0)) == {"a"}


def test_teaching_stores_trials_that_decide_what_is_tried_first(tmp_path):
    only(*QUICK)
    remove_entries(origin="bundled")
    learn(rings(300), cluster=Threads())
    export_base(tmp_path / "base.jsonl")
    (entry,) = read_entries(tmp_path / "base.jsonl")
    assert entry.trials["lda/quadratic"].squared_error < entry.trials["lda"].squared_error / 2
    models = [CATALOGUE["lda"], VARIANTS["logistic/shrunk"], VARIANTS["lda/quadratic"]]
    portfolio = Guidance(Registry.load(), "accuracy").portfolio(models, 300)
    assert portfolio.order({}, [], [model.name for model in models], by_cost=False)[0] == "lda/quadratic"


def test_a_model_that_was_chosen_by_hand_is_trained_unless_it_is_clearly_worse(fit):
    only(*QUICK)
    noise = rings(200).with_columns(pl.col("class").shuffle(0))
    for table in (noise, rings(200)):
        learn(table, best="lda", cluster=Threads())
    assert fit(noise).model == "lda" and fit(rings(200)).model != "lda"


def test_like_trains_a_model_again_with_its_columns_and_options(fit, tmp_path):
    table = tmp_path / "t.csv"
    rings(200).rename({"class": "ring"}).select("ring", "x", "z", "colour").write_csv(table)
    first = fit(
        Dataset(table, target="ring", ignore=["colour"], rename={"x": "east"}), "knn", metric="accuracy"
    )
    old = (tmp_path / "a.model").rename(tmp_path / "old.model")
    assert predict(old, table, before := io.BytesIO(), probabilities=True).rows == 200
    again = fit(table, like=old)
    predict(again.path, table, after := io.BytesIO(), probabilities=True)
    assert again.score == first.score and before.getvalue() == after.getvalue()


def test_an_added_estimator_is_stored_only_if_it_can_be_loaded_safely(fit):
    add_models(own="models.racing.Own", hoards="models.racing.Hoards")
    path = fit(rings(100), "own").path
    assert predict(path, rings(5), io.BytesIO()).rows == 5
    with pytest.raises(TabscoutError, match="cannot safely hold"):
        fit(rings(100), "hoards")
    add_models()
    with pytest.raises(ReadError, match=r"models.racing.Own"):
        predict(path, rings(5), io.BytesIO())


def test_a_recipe_travels_with_the_model(fit, tmp_path):
    path = fit(rings(300), "logistic", recipe=Recipe(RecipeStep.parse("discretize mdl"))).path
    assert predict(path, rings(500, 1), io.BytesIO()).score > 0.75  # A straight line alone scores about 0.5.
    with pytest.raises(TabscoutError, match="recipe"):
        export_script(path, tmp_path / "a.py")


def test_the_script_reads_the_table_as_tabscout_did_and_keeps_its_text_as_text(
    fit, tmp_path, monkeypatch, capsys
):
    name = '"""; raise SystemExit(\'$x\') #'
    table = (
        rings(200).rename({"x": name}).with_columns(day=pl.format("{}.03.2024", pl.int_range(200) % 15 + 13))
    )
    table.write_csv(tmp_path / "t.csv", separator=";", decimal_comma=True)
    script = export_script(fit(tmp_path / "t.csv", "tree").path, tmp_path / "a.py")
    monkeypatch.setattr(sys, "argv", ["a.py"])
    runpy.run_path(script, run_name="__main__")
    assert float(capsys.readouterr().out.split()[1]) > 0.8


def test_outputs_never_replace_an_input(tmp_path):
    rings(50).write_csv(table := tmp_path / "t.csv")
    with pytest.raises(TabscoutError, match="is an input"):
        train(table, table)


@pytest.mark.parametrize("metric", [metric.name for metric in metrics_of("classification")])
def test_the_script_allows_for_extra_rows_of_a_rare_class(fit, metric, tmp_path, monkeypatch, capsys):
    random = np.random.default_rng(0)
    rare = random.random(60_000) < 0.01
    table = pl.DataFrame({"x": (random.normal(size=len(rare)) + 2 * rare).round(3), "class": rare})
    table.write_csv(tmp_path / "rare.csv")
    training = fit(tmp_path / "rare.csv", "lda", metric=metric, sample=5000, script=tmp_path / "a.py")
    monkeypatch.setattr(sys, "argv", ["a.py"])
    runpy.run_path(training.script, run_name="__main__")
    # What the ideal thresholds score, for two unit normals that are 2 apart.
    best = {"accuracy": 0.9905, "balanced_accuracy": 0.841, "f1_macro": 0.641, "roc_auc": 0.921}
    best |= {"average_precision": 0.273, "log_loss": 0.0375}
    error = 1 - METRICS[metric].merit(best[metric])
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(best[metric], abs=error / 5)


def shops(rows, seed, noise=0.1):
    """Each of 300 shops has a class of its own, but for the `noise`."""
    random = np.random.default_rng(seed)
    shop = random.integers(300, size=rows)
    good = np.random.default_rng(9).random(300)[shop] < 0.5
    x = random.normal(size=rows).round(3)
    return pl.DataFrame(
        {"shop": [f"s{n}" for n in shop], "x": x, "class": good ^ (random.random(rows) < noise)}
    )


@pytest.mark.parametrize(("model", "noise"), [("logistic", 0.1), ("tree", 0.1), ("tree", 0.5)])
def test_a_category_of_many_levels_is_learned_and_gives_nothing_away(fit, model, noise):
    training = fit(shops(4000, 0, noise), model)
    fresh = predict(training.path, shops(3000, 1, noise), io.BytesIO()).score
    assert (training.score, fresh) == pytest.approx((1 - noise, 1 - noise), abs=0.045)


def test_a_few_gaps_that_tell_of_the_class_get_a_flag(fit):
    random = np.random.default_rng(0)
    rare, lab = random.random(6000) < 0.015, random.normal(size=6000).round(3)
    gaps = random.random(6000) < np.where(rare, 0.7, 0.003)
    table = pl.DataFrame({"lab": pl.Series(lab).scatter(np.flatnonzero(gaps), None), "class": rare})
    assert fit(table, "logistic").score > 0.75


def test_a_rare_class_of_a_long_table_keeps_enough_rows_to_be_scored():
    table = pl.DataFrame({"x": np.arange(40_000) * 37 % 39_989 / 7, "class": np.arange(40_000) % 400 == 0})
    inner, held = make_task(Dataset(table, keep=["x"]), Scoring()).set_aside()
    assert np.bincount(held.y)[1] >= 18 and len(held) < 2600
    assert (inner.data.target.counts + held.target.counts).tolist() == pytest.approx([39_900, 100])
