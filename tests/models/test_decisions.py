import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics

from tabscout.models.combining import best_combination
from tabscout.models.decisions.fitting import fit_decision_rule
from tabscout.models.decisions.options import DecisionOptions
from tabscout.models.decisions.performance import HeldOutProbabilities, OperatingPoint
from tabscout.models.decisions.rule import DecisionRule
from tabscout.tasks.outputs import ClassProbabilities, normalized
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.target import ClassTarget


def predictions_of(y, scores, target=None):
    target = target or ClassTarget.of_codes(y)
    natural = np.c_[1 - scores, scores]
    return FoldPredictions(y, ClassProbabilities(natural, normalized(natural / target.priors)), target)


def truth(rows=20_000, seed=0):
    random = np.random.default_rng(seed)
    true = expit(random.normal(-2.5, 1.5, rows))
    return true, (random.random(rows) < true).astype(np.intp)


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1_macro"])
@pytest.mark.parametrize("slope", [0.5, 2.5])
def test_calibration_recovers_the_true_probabilities(metric, slope):
    true, y = truth()
    unseen = predictions_of(y, expit(slope * logit(true) + 0.5))
    rule = fit_decision_rule(unseen, unseen.target, metric, DecisionOptions())
    assert np.abs(rule.outputs(unseen.outputs).matrix[:, 1] - true).mean() < 0.01


def test_extra_rows_of_the_rare_class_do_not_raise_its_probabilities():
    true, y = truth(60_000)
    kept = (y == 1) | (np.arange(len(y)) % 6 == 0)
    unseen = predictions_of(y[kept], true[kept], ClassTarget.of_codes(y))
    rule = fit_decision_rule(unseen, unseen.target, "accuracy", DecisionOptions())
    assert np.abs(rule.outputs(unseen.outputs).matrix[:, 1] - true[kept]).mean() < 0.01


def test_each_metric_and_cost_gets_its_threshold():
    true, y = truth()
    unseen = predictions_of(y, true)

    def threshold(metric, **options):
        return fit_decision_rule(unseen, unseen.target, metric, DecisionOptions(**options)).threshold

    assert threshold("accuracy") == 0.5 and threshold("accuracy", cost=9) == 0.1
    assert threshold("balanced_accuracy") == threshold("roc_auc") == pytest.approx(y.mean(), abs=0.001)
    assert threshold("roc_auc", cost=9, threshold=0.123) == 0.123
    assert threshold("accuracy", positive="0", cost=3) == 0.25
    best = max(metrics.f1_score(y, true >= t, average="macro") for t in np.arange(0.2, 0.5, 0.03))
    assert metrics.f1_score(y, true >= threshold("log_loss"), average="macro") > best - 0.004


def test_a_clearly_cheaper_threshold_replaces_the_theoretical_one():
    """No slope can turn these three levels into their true rates."""
    random = np.random.default_rng(0)
    level = random.integers(3, size=6000)
    y = (random.random(6000) < np.array([0.01, 0.02, 0.7])[level]).astype(np.intp)
    unseen = predictions_of(y, np.array([0.01, 0.55, 0.6])[level])
    rule = fit_decision_rule(unseen, unseen.target, "accuracy", DecisionOptions(cost=4))
    assert np.array_equal(rule.outputs(unseen.outputs).decisions, level == 2)


def test_a_blend_may_beat_the_best_model_that_cannot_join_it():
    true, y = truth(5000)
    noise = np.random.default_rng(1).normal(size=(3, 5000)) * [[0.8], [1], [1]]
    noise[2] = -noise[1]
    tried = {
        name: predictions_of(y, expit(logit(true) + own))
        for name, own in zip(("rules", "a", "b"), noise, strict=True)
    }
    assert best_combination(tried, "accuracy", lambda names: "rules" not in names).weights.keys() == {
        "a",
        "b",
    }


@given(st.integers(0, 10**6), st.integers(2, 200), st.floats(0, 1))
def test_counts_and_curves_are_scikit_learns(seed, rows, threshold):
    random = np.random.default_rng(seed)
    y, scores = np.r_[0, 1, random.integers(2, size=rows)], random.integers(21, size=rows + 2) / 20
    held = HeldOutProbabilities.of(predictions_of(y, scores))
    rule = DecisionRule((1, 1), 1, threshold, (1, 5))
    point = OperatingPoint.of(held.confusion(rule), rule, 1, "yes")
    counts = metrics.confusion_matrix(y, scores >= threshold).ravel().tolist()
    assert [
        point.true_negatives,
        point.false_positives,
        point.false_negatives,
        point.true_positives,
    ] == counts
    assert point.cost == counts[1] + 5 * counts[2]
    precision, recall, thresholds = metrics.precision_recall_curve(y, scores)
    for each in held.curve(1):
        at = np.abs(thresholds - each.threshold).argmin()
        assert (each.precision, each.recall) == pytest.approx((precision[at], recall[at]), abs=1e-6)
    bins = held.calibration(1)
    assert sum(each.rows * each.observed for each in bins) == pytest.approx(y.sum(), abs=0.01)
