"""The budget's forecasts, and what the search makes of them."""

import time
from dataclasses import replace

import pytest

from models.racing import fit_cache, rings
from tabscout.core.errors import TabscoutError
from tabscout.models.budget import Budget
from tabscout.models.catalogue import CATALOGUE
from tabscout.models.curves import LearningCurves
from tabscout.models.final_fits import finish
from tabscout.models.fit_cache import FitRequest
from tabscout.models.portfolio import Portfolio
from tabscout.models.search import ModelSearch
from tabscout.models.user_models import added_model
from tabscout.models.variants import VARIANTS

LDA, KNN, LOGISTIC = (CATALOGUE[name] for name in ("lda", "knn", "logistic"))


def budget_of(cache, seconds, spent=0.0):
    return Budget(cache, LearningCurves({}, cache.metric), seconds, time.monotonic() - spent)


def timed(cache, model, rows, seconds):
    """Make a real fit, and put on record that it took so long."""
    cache.run([FitRequest(model, rows)])
    key = model.name, rows, 0
    cache.by_fit[key] = replace(cache.by_fit[key], fit_seconds=seconds, predict_seconds=0.0)
    cache._wall_seconds = 0.0


def explored(cache, models, seconds=None):
    search = ModelSearch(cache, budget_of(cache, seconds), models, [cache.rows])
    search.explore(Portfolio([], list(search.models), cache.rows))
    return search


def test_a_budget_counts_down_and_shares_fits_among_the_workers():
    cache = fit_cache(rings(100), width=2)
    budget = budget_of(cache, 100, spent=30)
    assert budget.left() == pytest.approx(70, abs=2) and budget.left(0.25) < 0
    assert budget.duration([3, 3, 2, 2, 4]) == 8  # 4 + 2 + 2 beside 3 + 3.
    assert budget_of(cache, None, spent=1e6).left() == float("inf")


def test_costs_are_scaled_from_the_fits_so_far():
    cache = fit_cache(rings(5000))
    budget = budget_of(cache, 100)
    assert budget.cost(KNN, 4000) == 0
    timed(cache, KNN, 250, seconds=20)
    assert budget.cost(KNN, 4000) == pytest.approx(20 * 16**0.8)
    assert budget.cost(VARIANTS["knn/manhattan"], 250) == pytest.approx(40)
    most = 250 * (100 / 20) ** (1 / 0.8)
    assert 0.85 * most < budget.affordable_rows(KNN, 4000, 1.0) <= most
    assert budget.affordable_rows(KNN, 4000, 0.01) == 250


def test_without_a_budget_the_configurations_get_the_same_folds():
    models = [LDA, KNN, LOGISTIC, VARIANTS["lda/quadratic"]]
    search = explored(fit_cache(rings(600), width=2), models)
    fold_predictions = search.fold_predictions()
    assert fold_predictions.keys() == {model.name for model in models}
    assert {len(predictions.y) for predictions in fold_predictions.values()} == {600}
    assert search.combine(fold_predictions).weights.keys() <= {"knn", "lda/quadratic"}


def test_a_short_budget_gives_up_folds_and_then_rows():
    def sizes(seconds):
        cache = fit_cache(rings(5000))
        timed(cache, LDA, 500, seconds=100)
        explored(cache, [LDA], seconds)
        return cache.folds, cache.rows

    # One fit on all 4,000 rows is forecast at 528 s, and the opening may have 30% of the budget.
    assert sizes(None) == (4, 4000) and sizes(3600) == (2, 4000)
    folds, rows = sizes(1000)
    assert folds == 1 and rows > 500 and 100 * (rows / 500) ** 0.8 <= 300


def test_a_model_that_hangs_is_given_up_within_the_budget():
    cache = fit_cache(rings(200), width=2)
    cache.run([FitRequest(LDA, cache.rows)])  # The workers have started.
    search = explored(cache, [added_model("hangs", "models.racing.Hangs", {}), LDA], seconds=2)
    assert list(search.fold_predictions()) == ["lda"] and search.budget.left() > -10


def test_a_search_in_which_every_model_fails_names_the_cause():
    search = explored(fit_cache(rings(100)), [added_model("dies", "models.racing.Dies", {})])
    with pytest.raises(TabscoutError, match="dies: its process died"):
        search.fold_predictions()


def test_a_last_fit_that_overruns_gives_way_to_its_spare():
    cache, model = fit_cache(rings(2500), width=2), added_model("slow", "models.racing.HangsOnManyRows", {})
    timed(cache, model, 100, seconds=0.1)
    split = cache.splits[0]
    scored, _ = finish({"slow": model}, split, None, budget_of(cache, 2), all_needed=True)
    assert scored["slow"].rows == len(split.train) // 4 and scored["slow"].predictions.score("accuracy") > 0.8
