"""Meta-features, advice and the base for a numeric target."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn.linear_model import LinearRegression

import tabscout
from tabscout import TabscoutError
from tabscout.core.progress import silent
from tabscout.metafeatures import model_landmarkers
from tabscout.models.catalogue import CATALOGUE
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.advice.knowledge import AdviserSource
from tabscout.workflows.base.registry import Registry
from tabscout.workflows.comparing.run import CompareRun
from tabscout_tui.commands.main import cli
from tui.helpers import running

QUICK = ["linear", "lda", "tree", "knn"]


@pytest.fixture
def prices(tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 3))
    price = (1000 * np.exp(X[:, 0] / 2 + X[:, 1] / 4 + random.normal(0, 0.2, 200)) - 500).clip(0)
    pl.DataFrame(X, list("abc")).with_columns(price=pl.Series(price)).write_csv(tmp_path / "prices.csv")
    return tmp_path / "prices.csv"


@pytest.fixture(autouse=True)
def few_models():
    tabscout.switch_models(sorted(set(CATALOGUE) - set(QUICK)), on=False)


def names(listing):
    return {known.name for known in listing.datasets}


def test_a_quantity_has_measures_of_its_own_and_a_reason_for_those_that_need_classes(prices, fixtures):
    result, cells = tabscout.characterize(prices), pl.read_csv(prices).to_numpy()
    X, y = cells[:, :-1], cells[:, -1]
    expected = {
        "target_skewness": stats.skew(y),
        "target_kurtosis": stats.kurtosis(y),
        "target_zero_ratio": np.mean(y == 0),
        "target_cor_max": stats.pearsonr(X[:, 0], y).statistic,
        "target_rank_cor_max": stats.spearmanr(X[:, 0], y).statistic,
        "adjusted_r2": 1 - (1 - LinearRegression().fit(X, y).score(X, y)) * 199 / 196,
    }
    assert {name: result.meta_features[name] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert result.meta_features["best_node"] > 0.3 > result.meta_features["worst_node"]
    assert result.meta_features["mut_inf_max"] > 0.5 and "lda_slope" not in result.meta_features
    assert {"no classes" in result.reasons[name] for name in ("n_classes", "class_entropy", "c2")} == {True}
    of_classes = tabscout.characterize(fixtures / "iris.csv", ["target_skewness"])
    assert of_classes.reasons == {"target_skewness": "it does not apply to classification"}


def test_advice_in_rmse_is_that_in_r2_converted_and_mae_says_what_it_goes_by(prices, runtime):
    r2, rmse, mae = (tabscout.recommend(prices, metric=m, runtime=runtime) for m in ("r2", "rmse", "mae"))
    deviation = pl.read_csv(prices)["price"].std(ddof=0)
    assert {ranked.model for ranked in r2.ranking} == {"linear", "tree", "knn"}
    assert (rmse.metric, rmse.baseline) == ("rmse", pytest.approx(deviation))
    assert [ranked.expected_score for ranked in rmse.ranking] == pytest.approx(
        [deviation * (1 - ranked.expected_score) ** 0.5 for ranked in r2.ranking]
    )
    assert mae.metric == "r2" and "goes by R²" in mae.warnings[0]
    assert {similar.dataset for similar in r2.similar} <= names(tabscout.list_base(metric="r2"))


def test_both_tasks_share_the_base_and_neither_is_stale_for_the_other(prices, fixtures, runtime, tmp_path):
    tabscout.learn(prices, fixtures / "iris.csv", runtime=runtime)
    tabscout.teach(pl.read_csv(prices).drop("c"), best="tree", runtime=runtime)
    assert tabscout.learn(refresh=True, runtime=runtime).lessons == ()
    with pytest.raises(TabscoutError, match="lda is no model for regression"):
        tabscout.teach(prices, best="lda", runtime=runtime)

    tabscout.export_base(tmp_path / "mine.jsonl", origin="user")
    tabscout.remove_entries(origin="user")
    tabscout.import_base(tmp_path / "mine.jsonl")
    assert len(tabscout.list_base(origin="user").datasets) == 3
    assert names(tabscout.list_base(origin="user", metric="accuracy")) == {"iris"}
    assert len(tabscout.list_base(origin="user", metric="r2").datasets) == 2
    assert "do not apply" in tabscout.meta_tree(metric="r2", origin="user").note
    assert "lda" not in {model.name for model in tabscout.list_models(metric="r2").models}

    scores = {m.model: m.scores["r2"] for m in tabscout.show_entry("prices").measurements}
    taught = tabscout.recommend(prices, runtime=runtime).ranking
    assert {ranked.model: ranked.expected_score for ranked in taught} == pytest.approx(scores)
    rows = tabscout.characterize(prices, ["n_rows"], runtime=runtime).details["n_rows"].standing
    assert rows.datasets == len(tabscout.list_base(metric="r2").datasets)


def test_a_changed_model_alone_is_tried_again_and_its_old_scores_are_shown_as_stale(prices, monkeypatch):
    tabscout.learn(prices)
    monkeypatch.setitem(CATALOGUE, "knn", replace(CATALOGUE["knn"], version="next"))
    shown = CliRunner().invoke(cli, ["base", "show", "prices"]).stdout
    assert "knn (stale)" in shown and "knn_r2 (stale)" in shown

    tried, run = set(), model_landmarkers.run_cross_validations

    def watched(validations, *others):
        tried.update(validation.model.name for validation in validations)
        return run(validations, *others)

    monkeypatch.setattr(model_landmarkers, "run_cross_validations", watched)
    assert tabscout.learn(prices).lessons[0].measured == ("knn",) and tried == {"knn"}


def test_a_choice_by_hand_says_nothing_of_a_model_that_came_later(prices):
    tabscout.switch_models(["knn"], on=False)
    tabscout.teach(prices, best="tree")
    tabscout.switch_models(["knn"], on=True)
    table = AdviserSource.load(Registry.load(), "average", "r2", lambda entry: entry.origin == "user").table
    regrets = dict(zip(table.models, table.regrets[0], strict=True))
    assert regrets["tree"] == 0 < regrets["linear"] and np.isnan(regrets["knn"])


async def test_the_screen_the_command_and_python_give_the_same_dozen(prices):
    dozen = [one.text for one in tabscout.characterize(prices).highlights]
    assert len(set(dozen)) == 12 and dozen[:2] == ["200 rows", "3 columns to predict from"]
    assert dozen[2].startswith("The target has a long upper tail")
    printed = json.loads(CliRunner().invoke(cli, ["characterize", str(prices), "--json"]).stdout)
    assert [one["text"] for one in printed["highlights"]] == dozen
    async with running(prices) as user:
        await user.press("3")
        assert all(text in user.text for text in dozen)
        await user.press("j", "j", "a")
        assert user.line(">  target_skewness") and dozen[-1] not in user.text
        await user.press("8")
        assert "Best: R², or" in user.text


def test_a_race_by_rmse_takes_the_advice_without_its_unit(prices, runtime):
    advice = tabscout.recommend(prices, metric="rmse", runtime=runtime)
    top = replace(advice.ranking[0], expected_score=0.4 * advice.baseline, low=0, high=advice.baseline)
    dataset, models = tabscout.Dataset(prices), runtime.registry().pick_models(task="regression")
    run = CompareRun(runtime, dataset, Scoring(metric="rmse"), models, silent)
    run.race(replace(advice, ranking=(top,)))
    assert run.plan.advice[top.model] == pytest.approx((0.6, 1 / 2.56))
