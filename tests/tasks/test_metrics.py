import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from tabscout.tasks.class_totals import ScoredRows
from tabscout.tasks.measured_score import MeasuredScore
from tabscout.tasks.metrics import METRICS, metrics_of
from tabscout.tasks.outputs import ClassProbabilities, PredictedValues
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.target import ClassTarget, QuantityTarget
from tasks.reference import by_scikit_learn, drawn

seeds = st.integers(0, 10_000)

CLASS_METRICS = [metric.name for metric in metrics_of("classification")]


def predictions_of(y, p, target=None):
    return FoldPredictions(y, ClassProbabilities(p, p), target or ClassTarget.of_codes(y))


@given(seeds, st.integers(2, 5))
def test_cross_validated_scores_equal_scikit_learns_under_sampling_weights(seed, classes):
    y, p, random = drawn(seed, classes)
    per_class = random.uniform(1, 9, classes)
    target = ClassTarget.of(dict(zip("abcde", np.bincount(y) * per_class, strict=False)))
    predictions, w = predictions_of(y, p, target), per_class[y]
    assert predictions.scores() == pytest.approx(by_scikit_learn(y, p, w))
    assert predictions.squared_error() == pytest.approx(
        metrics.brier_score_loss(y, p, sample_weight=w, scale_by_half=True)
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("metric", CLASS_METRICS)
def test_the_influence_is_the_derivative_of_the_formula(metric, classes):
    y, p, random = drawn(1, classes)
    weights, entry = random.uniform(1, 3, len(y)), METRICS[metric]

    def rows(w):
        return ScoredRows(y, p.argmax(axis=1), w, classes, probabilities=p)

    steps = 1e-6 * np.eye(len(y))
    slopes = np.array([entry.formula(rows(weights + s)) - entry.formula(rows(weights)) for s in steps]) / 1e-6
    apart = slopes - entry.influence(rows(weights))
    # What is the same for all rows of a class does not count, since folds are stratified.
    assert max(np.ptp(apart[y == c]) for c in range(classes)) < 1e-5 * np.abs(slopes).max() + 1e-8


@pytest.mark.parametrize("metric", CLASS_METRICS)
def test_the_standard_error_is_the_spread_of_scores_over_fresh_samples(metric):
    random, y = np.random.default_rng(0), np.repeat([0, 1, 2], [200, 70, 30])

    def draw():
        p = np.exp(random.normal(size=(len(y), 3)) + 1.2 * np.eye(3)[y])
        return predictions_of(y, p / p.sum(axis=1, keepdims=True))

    spread = np.std([draw().score(metric) for _ in range(200)])
    errors = [np.linalg.norm(draw().influence(metric)) for _ in range(10)]
    assert np.mean(errors) == pytest.approx(spread, rel=0.15)


@pytest.mark.parametrize("sizes", [[70, 20, 10], [10, 90]])
def test_the_baseline_is_what_a_constant_answer_scores(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    p = DummyClassifier().fit(y[:, None], y).predict_proba(y[:, None])
    baselines = {metric: ClassTarget.of_codes(y).baseline(metric) for metric in CLASS_METRICS}
    assert baselines == pytest.approx(by_scikit_learn(y, p, np.ones(len(y))))


@pytest.mark.parametrize("metric", CLASS_METRICS)
def test_a_better_model_leads_whichever_way_the_metric_points(metric):
    random, y = np.random.default_rng(0), np.arange(600) % 2

    def measured(skill):
        p = 1 / (1 + np.exp(-skill * (2 * y - 1) - random.normal(size=len(y))))
        return MeasuredScore(predictions_of(y, np.c_[1 - p, p]), metric)

    good, blind, baseline = measured(1.5), measured(0), ClassTarget.of_codes(y).baseline(metric)
    lead, error = good.lead_over(blind)
    assert lead > 2 * error and good.merit > blind.merit
    assert METRICS[metric].beats_baseline(good.score, baseline, good.standard_error)
    wrong = measured(-1.5)
    assert not METRICS[metric].beats_baseline(wrong.score, baseline, wrong.standard_error)


def test_a_perfect_score_on_three_rows_of_a_class_is_not_called_certain():
    y = np.repeat([0, 1], [300, 3])
    assert MeasuredScore(predictions_of(y, np.eye(2)[y]), "balanced_accuracy").standard_error > 0.1


def test_listing_the_metrics_imports_no_numpy():
    code = "import sys, tabscout.tasks.scoring; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def predicted_values(rows=300, seed=0):
    random = np.random.default_rng(seed)
    y = random.lognormal(3, 0.3, rows)
    return FoldPredictions(y, PredictedValues(y + random.normal(0, 6, rows)), QuantityTarget.of(y))


def test_regression_scores_and_baselines_equal_scikit_learns():
    predictions = predicted_values()
    y, values = predictions.y, predictions.outputs.values
    references = {"r2": r2_score, "rmse": root_mean_squared_error, "mae": mean_absolute_error}
    assert predictions.scores() == pytest.approx({name: of(y, values) for name, of in references.items()})
    for name, of in references.items():
        assert predictions.target.baseline(name) == pytest.approx(of(y, np.full(len(y), y.mean())))


@pytest.mark.parametrize("metric", ["r2", "rmse", "mae"])
def test_a_regression_standard_error_is_the_spread_over_new_samples(metric):
    samples = [MeasuredScore(predicted_values(seed=seed), metric) for seed in range(200)]
    spread = np.std([sample.score for sample in samples])
    assert np.mean([sample.standard_error for sample in samples]) == pytest.approx(spread, rel=0.15)
