from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import tabscout
from models.racing import QUICK, Threads, add_models, fit_cache, only, rings
from tabscout.core.errors import Stopped, TabscoutError
from tabscout.core.plain_data import to_plain
from tabscout.core.progress import silent
from tabscout.models.catalogue import CATALOGUE
from tabscout.models.curves import LearningCurves, ScoreEstimate
from tabscout.models.measurement import Measurement
from tabscout.models.race import Race, expected_gain
from tabscout.store.knowledge import KnowledgeBase
from tabscout.tasks.scoring import Scoring
from tabscout.workflows.advice.recommend import recommend
from tabscout.workflows.comparing.compare import compare
from tabscout.workflows.comparing.run import CompareRun
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.runtime import Runtime
from tabscout_tui.views.comparison import leaderboard


def by_model(comparison):
    return {result.model: result for result in comparison.results}


def test_the_race_comes_close_to_the_best_with_a_fraction_of_the_fits():
    table = rings(8000)
    raced, measured = (compare(table, every, models=QUICK, cluster=Threads()) for every in (False, True))
    scores = by_model(measured)
    # It gives up on gains of under a point, and here it sees one fold.
    assert scores[raced.best].score >= scores[measured.best].score - 0.015
    assert all(result.complete and result.folds == 5 for result in measured.results)
    linear = by_model(raced)["lda"]
    assert linear.status == "dropped" and linear.rows <= 2000 and not linear.complete
    assert sum(r.rows * r.folds for r in raced.results) < sum(r.rows * r.folds for r in measured.results) / 3
    assert [m.complete for m in raced.measurements if m.model == "lda"] == [False]
    gaps = {row[0]: row[3].text for row in leaderboard(raced).rows}
    assert linear.on_sample and gaps["lda"] == f"({100 * linear.gap:.1f})"
    assert not any(result.on_sample for result in measured.results)
    assert raced.selected and raced.baseline == 0.5
    assert {"model", "score", "rows", "seconds"} <= to_plain(raced)["results"][0].keys()


def race_on(table, names, expected=None):
    """Run a race to its end with no stored curves, as `compare` does."""
    cache = fit_cache(table)
    race = Race(cache, [CATALOGUE[name] for name in names], LearningCurves({}, cache.metric))
    if expected:
        race.advise(list(expected), {name: ScoreEstimate(score, 0.004) for name, score in expected.items()})
    cache.run([*race.favourite_fits(), *race.small_fits()])
    while fits := race.next_round():
        cache.run(fits)
    return race


def test_a_race_starts_small_and_gives_all_rows_to_the_winner_alone():
    race = race_on(rings(8000), ["logistic", "knn", "lda"])
    assert race.leader().name == "knn" and not race.challengers(race.leader())
    assert race.cache.sizes("knn")[0] == 250 and race.cache.sizes("knn")[-1] == 6400
    assert race.cache.sizes("logistic") == race.cache.sizes("lda") == [250]


def test_wrong_advice_gets_its_model_all_rows_but_not_the_win():
    race = race_on(rings(5000), ["knn", "lda"], {"lda": 0.9, "knn": 0.89})
    assert race.cache.sizes("lda")[-1] > 3900 and race.leader().name == "knn"


def test_the_advice_counts_less_where_a_class_has_few_rows():
    table = rings(5000)
    with_rare = table.with_columns(table["class"].clone().scatter([1, 2, 3], "rare"))
    plain, rare = (race_on(t, ["knn", "tree"], {"knn": 0.95, "tree": 0.91}) for t in (table, with_rare))
    assert plain.cache.sizes("tree") == [250] and rare.cache.sizes("tree")[-1] > 3900


def rare_corners(rows=6000):
    """One row in twenty is positive: most in two opposite corners, and some along a slope."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 12)).round(3)
    risk = 0.01 + 0.16 * (X[:, 0] * X[:, 1] > 0.7) + 0.06 * (X[:, 2] > 0.7)
    return pl.DataFrame(X).with_columns(label=np.where(random.random(rows) < risk, "bad", "good"))


def test_a_model_that_needs_rare_rows_is_not_judged_without_them():
    race = race_on(rare_corners(), ["lda", "rules"], {"lda": 0.58, "rules": 0.56})
    first = race.cache.splits[0].head(race.cache.sizes("rules")[0]).train
    assert np.bincount(first.y).min() >= 30 and race.leader().name == "rules"
    plain = fit_cache(rare_corners(), metric="accuracy")
    assert Race(plain, [CATALOGUE["lda"]], LearningCurves({}, "accuracy")).small_fits()[0].rows == 250


@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_a_race_on_errors_does_not_depend_on_the_targets_unit(metric):
    def raced(unit):
        table = rings(4000).drop("class").with_columns(y=unit * (pl.col("x") ** 2 + pl.col("z")))
        results = compare(table, models=["linear", "tree"], metric=metric, cluster=Threads()).results
        return [(r.model, r.status, r.rows, r.folds) for r in results]

    small = raced(1e-6)
    assert small == raced(1e6) and small[0][0] == "tree" and small[1][1] == "dropped"


def test_a_skewed_target_is_also_tried_on_a_log_scale():
    table = rings(400).drop("class").with_columns(y=(pl.col("x") + pl.col("z") / 2).exp())
    only("linear", "tree")
    comparison = compare(table, details="linear/log", cluster=Threads())
    assert by_model(comparison).keys() == {"linear", "tree", "linear/log"}
    assert (
        comparison.best == comparison.details.model == "linear/log"
        and by_model(comparison)["linear"].gap < -0.1
    )
    taught = tabscout.teach(table, comparison, jobs=1)
    assert "linear" in taught.measured and not tabscout.show_entry(taught.name).stale
    [entry] = [entry for entry in KnowledgeBase().entries() if entry.origin == "user"]
    assert "linear/log" in entry.trials

    even = table.with_columns(pl.col("y").log())
    assert by_model(compare(even, cluster=Threads())).keys() == {"linear", "tree"}
    with pytest.raises(TabscoutError, match="skewed quantity"):
        compare(even, models=["linear/log"])


def test_the_expected_gain_is_the_mean_of_the_positive_part():
    leads = np.random.default_rng(0).normal(-0.01, 0.02, 400_000)
    assert expected_gain(ScoreEstimate(-0.01, 0.02)) == pytest.approx(leads.clip(0).mean(), rel=0.02)


def test_the_race_follows_what_recommend_says(runtime):
    dataset = Dataset(rings(5000))
    advice = recommend(dataset, runtime=runtime)
    advised = [ranked for ranked in advice.ranking if ranked.model in QUICK]
    run = CompareRun(runtime, dataset, Scoring(), [CATALOGUE[name] for name in QUICK], silent)
    results = by_model(run.race())
    assert [model.name for model in run.plan.models] == [ranked.model for ranked in advised]
    assert all(run.plan.advice[r.model].mean == r.expected_score for r in advised)
    assert results[advised[0].model].rows == 4000


def test_a_hidden_family_gives_neither_advice_nor_curves(runtime):
    table = rings(100)
    nearest = recommend(table, runtime=runtime).similar[0].dataset
    family = next(entry.family for entry in runtime.registry().entries((), None) if entry.name == nearest)
    with Runtime(2, without_family=family) as blind:
        assert nearest not in [similar.dataset for similar in recommend(table, runtime=blind).similar]
        assert nearest in runtime.registry().past_measurements().keys() - blind.registry().past_measurements()


def test_an_added_model_that_was_not_asked_for_is_never_fitted(tmp_path, monkeypatch):
    monkeypatch.setenv("FITTED_NOTE", str(note := tmp_path / "fitted"))
    add_models(hangs="models.racing.Hangs")
    steps = []
    comparison = compare(rings(100), models=["lda", "tree"], progress=steps.append)
    assert comparison.best == "tree" and any("on a sample" in step.activity for step in steps)
    assert recommend(rings(100), exclude=["hangs"]).best and not note.exists()


def test_an_added_model_that_ends_its_process_is_advised_against():
    add_models(dies="models.racing.Dies")
    last = recommend(rings(100)).ranking[-1]
    assert last.model == "dies" and "its process died" in last.reasons[0]


def test_any_number_of_workers_gives_the_same_race():
    one, many = (compare(rings(600), models=QUICK, cluster=Threads(width)) for width in (1, 4))
    timeless = [[(r.model, r.status, r.score, r.rows, r.folds) for r in c.results] for c in (one, many)]
    assert timeless[0] == timeless[1] and one.results[0].complete


def test_stopping_or_a_budget_leaves_the_best_so_far():
    def stop_after_two(step):
        if step.unit == "fits" and step.done >= 2:
            raise Stopped

    stopped = compare(rings(600), True, models=QUICK, cluster=Threads(), progress=stop_after_two)
    assert stopped.state == "stopped" and stopped.best
    assert not any(measurement.complete for measurement in stopped.measurements)
    hurried = compare(rings(600), budget=1e-6, models=QUICK, cluster=Threads())
    assert hurried.state == "out of time" and hurried.best
    with pytest.raises(TabscoutError, match="above 0"):
        compare(rings(50), budget=0)


def test_models_that_hang_die_or_run_out_of_memory_are_dropped_with_the_reason():
    add_models(hangs="models.racing.Hangs", greedy="models.racing.Greedy", dies="models.racing.Dies")
    comparison = compare(rings(100), models=["greedy", "lda", "hangs", "dies"], jobs=2, timeout=2)
    failures = {result.model: result.failure for result in comparison.results}
    assert failures["greedy"] == "out of memory"
    assert "no answer" in failures["hangs"] and "died" in failures["dies"]
    assert comparison.best == "lda" and {m.model for m in comparison.measurements} == {"lda"}


def test_details_agree_with_scikit_learn_and_find_the_columns_that_matter():
    comparison = compare(rings(500), models=["tree"], details="best", cluster=Threads())
    predictions, details = comparison.cache.measured("tree").predictions, comparison.details
    true, decided = predictions.y, predictions.outputs.decide("balanced_accuracy")
    assert [list(c.confusion) for c in details.classes] == metrics.confusion_matrix(true, decided).tolist()
    precision, recall, *_ = metrics.precision_recall_fscore_support(true, decided)
    assert [c.precision for c in details.classes] == pytest.approx(precision)
    assert [c.recall for c in details.classes] == pytest.approx(recall)
    losses = {entry.column: entry.loss for entry in details.importance}
    assert min(losses["x"], losses["z"]) > 0.1 > 0.02 > abs(losses["colour"])


def test_stored_curves_tell_a_flat_model_from_a_rising_one():
    point = Measurement("", "1", 0, {}, 0.0, 0.0, complete=False)
    curves = {"flat": [0.8] * 5, "rising": [0.8, 0.85, 0.9, 0.93, 0.95]}
    past = [
        replace(point, model=model, rows=250 * 2**i, scores={"accuracy": score}, fit_seconds=2.0**i)
        for model, scores in curves.items()
        for i, score in enumerate(scores)
    ]
    known = LearningCurves(dict.fromkeys(map(str, range(50)), past), "accuracy")
    assert known.gain("flat", 0.8, 250, 4000).mean == pytest.approx(0, abs=0.002)
    assert known.gain("rising", 0.8, 250, 4000).mean == pytest.approx(0.15, abs=0.002)
    assert known.gain("unknown", 0.8, 250, 4000).spread > 3 * known.gain("flat", 0.8, 250, 4000).spread
    assert known.usual_winner(["flat", "rising", "unknown"], 4000) == "rising"
    assert known.cost_ratio("flat", 500, 4000) == pytest.approx(8, rel=0.05)
