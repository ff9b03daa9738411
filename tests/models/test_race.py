from dataclasses import replace
from types import SimpleNamespace

import pytest
from sklearn import metrics

from models.racing import QUICK, Threads, add_models, rings
from tabscout.core.errors import Stopped, TabscoutError
from tabscout.core.plain import to_plain
from tabscout.models.curves import Curves
from tabscout.models.measurement import Measurement
from tabscout.workflows.advice.recommend import Ranked
from tabscout.workflows.comparing import run
from tabscout.workflows.comparing.compare import compare


@pytest.fixture(autouse=True)
def without_advice(monkeypatch):
    """The race has to work from an empty base, and training the adviser is slow."""
    monkeypatch.setattr(run, "past_measurements", lambda *_: {})


def by_model(comparison):
    return {result.model: result for result in comparison.results}


def test_the_race_finds_the_winner_with_a_fraction_of_the_fits():
    table = rings(8000)
    raced, measured = (compare(table, every, models=QUICK, cluster=Threads()) for every in (False, True))
    scores = by_model(measured)
    assert scores[raced.best].score >= scores[measured.best].score - 0.005
    assert all(result.complete and result.folds == 5 for result in measured.results)
    linear = by_model(raced)["logistic"]
    assert linear.status == "dropped" and linear.rows <= 2000 and not linear.complete
    assert sum(r.rows * r.folds for r in raced.results) < sum(r.rows * r.folds for r in measured.results) / 3
    assert [m.complete for m in raced.measurements if m.model == "logistic"] == [False]
    assert raced.selected and raced.baseline == 0.5
    assert {"model", "score", "rows", "seconds"} <= to_plain(raced)["results"][0].keys()


def test_the_advised_model_is_tried_at_full_size_and_the_family_stays_out(monkeypatch):
    def recommend(dataset, without_family, **options):
        assert without_family == "rings"
        ranking = [Ranked(name, 0.9, 0.88, 0.92, None, None, ()) for name in QUICK[::-1]]
        return SimpleNamespace(ranking=ranking, similar=(), metric="balanced_accuracy")

    monkeypatch.setattr(run, "past_measurements", lambda *_: {"other": []})
    monkeypatch.setattr(run, "recommend", recommend)
    raced = compare(rings(5000), models=QUICK, cluster=Threads(), without_family="rings")
    assert by_model(raced)["lda"].rows == 4000 and raced.best not in ("lda", "logistic")


def test_the_advice_counts_less_where_a_class_has_few_rows(monkeypatch):
    def recommend(dataset, **options):
        scores = {"knn": 0.95, "tree": 0.91}
        ranking = [Ranked(m, s, s - 0.01, s, None, None, ()) for m, s in scores.items()]
        return SimpleNamespace(ranking=ranking, similar=(), metric="balanced_accuracy")

    monkeypatch.setattr(run, "past_measurements", lambda *_: {"other": []})
    monkeypatch.setattr(run, "recommend", recommend)
    table = rings(5000)
    with_rare = table.with_columns(table["class"].clone().scatter([1, 2, 3], "rare"))
    plain, rare = (compare(t, models=["knn", "tree"], cluster=Threads()) for t in (table, with_rare))
    assert by_model(plain)["tree"].rows == 250 and by_model(rare)["tree"].rows > 3900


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
    comparison = compare(rings(100), models=["greedy", "lda", "hangs", "dies"], jobs=1, timeout=3)
    failures = {result.model: result.failure for result in comparison.results}
    assert failures["greedy"] == "out of memory"
    assert "no answer" in failures["hangs"] and "died" in failures["dies"]
    assert comparison.best == "lda" and {m.model for m in comparison.measurements} == {"lda"}


def test_details_agree_with_scikit_learn_and_find_the_columns_that_matter():
    comparison = compare(rings(500), models=["tree"], details="best", cluster=Threads())
    outcome, details = comparison.bench.standing("tree").outcome, comparison.details
    true, decided = outcome.y, outcome.beliefs.decide("balanced_accuracy")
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
    known = Curves(dict.fromkeys(map(str, range(50)), past), "accuracy")
    assert known.gain("flat", 0.8, 250, 4000).mean == pytest.approx(0, abs=0.002)
    assert known.gain("rising", 0.8, 250, 4000).mean == pytest.approx(0.15, abs=0.002)
    assert known.gain("unknown", 0.8, 250, 4000).spread > 3 * known.gain("flat", 0.8, 250, 4000).spread
    assert known.usual_winner(["flat", "rising", "unknown"], 4000) == "rising"
    assert known.cost_ratio("flat", 500, 4000) == pytest.approx(8, rel=0.05)
