"""Learns a classifier's calibration and threshold from its out-of-fold predictions."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from tabscout.models.decisions.calibration import MIN_SMOOTHING, Calibration
from tabscout.models.decisions.options import DecisionOptions, rounded, with_weights
from tabscout.models.decisions.rule import DecisionRule
from tabscout.stats.arrays import Floats, Mask
from tabscout.tasks.metrics import METRICS
from tabscout.tasks.predictions import FoldPredictions
from tabscout.tasks.target import ClassTarget

# Priors on the calibration, as standard deviations: few rows should leave the probabilities nearly alone.
LOG_SLOPE_SPREAD, INTERCEPT_SPREAD, LOG_SMOOTHING_SPREAD = 0.25, 0.3, 2.0
USUAL_SMOOTHING, SLOPES = 1e-3, (0.05, 10.0)
# The threshold that did best on the folds replaces the theoretical one if it wins by so many standard errors.
THRESHOLD_ERRORS = 3.0
CANDIDATES = 200


def default_rule(target: ClassTarget, metric: str) -> DecisionRule:
    """The rule that is best for the metric if the model's probabilities are right as they are."""
    return fit_decision_rule(None, target, metric, DecisionOptions())


def fit_decision_rule(
    unseen: FoldPredictions | None, target: ClassTarget, metric: str, options: DecisionOptions
) -> DecisionRule:
    """Without `unseen` rows, the model's probabilities are taken as they are."""
    calibration, deciding = Calibration.neutral(metric, target.priors), METRICS[metric].deciding
    if unseen is not None:
        calibration = fit_calibration(calibration, unseen)
    weights = calibration.weights_for(deciding.balance)
    rule = with_weights(DecisionRule((), target.positive, calibration=calibration), weights)
    rule = options.applied_to(rule, target.labels)
    is_open = rule.threshold is not None and options.threshold is None
    if unseen is None or rule.positive is None or not is_open or not (rule.costs or deciding.balance):
        return rule
    scores = calibration(unseen.outputs)[:, rule.positive]
    row_weights = unseen.target.row_weights(unseen.y)
    if rule.costs is None and deciding.balance < 1:
        return replace(rule, threshold=_best_for_f1(scores, row_weights))
    costs = row_weights * np.array(rule.costs or weights)[unseen.y]
    return replace(rule, threshold=_cheapest(scores, unseen.y == rule.positive, costs, rule.threshold or 0))


def fit_calibration(neutral: Calibration, unseen: FoldPredictions) -> Calibration:
    """The most probable calibration. Extra rows of a rare class count in full, behind an offset."""
    ratios, y, target = neutral.likelihood_ratios(unseen.outputs), unseen.y, unseen.target.as_classes()
    at_hand = np.where(target.count(y) > 0, target.count(y), 1) / target.counts.clip(MIN_SMOOTHING)
    at_hand[target.counts == 0] = at_hand.min()
    offsets = np.log(np.clip(neutral.priors, MIN_SMOOTHING, 1) * at_hand)
    expected, classes = target.as_outputs(y), len(offsets)
    usual = np.r_[0, np.log(USUAL_SMOOTHING), np.zeros(classes)]
    spreads = np.r_[LOG_SLOPE_SPREAD, LOG_SMOOTHING_SPREAD, np.full(classes, INTERCEPT_SPREAD)]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        (slope, smoothing), intercepts = np.exp(parameters[:2]), parameters[2:]
        evidence = np.log(ratios + smoothing)
        logs = log_softmax(slope * evidence + intercepts + offsets, axis=1)
        errors, apart = np.exp(logs) - expected, (parameters - usual) / spreads
        by_logs = slope * np.sum(errors * evidence), slope * smoothing * np.sum(errors / (ratios + smoothing))
        total = apart @ apart / 2 - logs[np.arange(len(y)), y].sum()
        return total / len(y), (np.r_[by_logs, errors.sum(axis=0)] + apart / spreads) / len(y)

    bounds = [np.log(SLOPES), (np.log(MIN_SMOOTHING), 0), *[(None, None)] * classes]
    best = minimize(loss, usual, jac=True, bounds=bounds, options={"maxiter": 40, "gtol": 1e-4}).x
    slope, smoothing = (float(f"{value:.4g}") for value in np.exp(best[:2]))
    return replace(neutral, slope=slope, smoothing=smoothing, intercepts=tuple(best[2:].round(4).tolist()))


def _candidates(scores: Floats) -> Floats:
    """Thresholds over the range of the scores, and more of them among the highest."""
    shares = 1 - np.linspace(0, 1, CANDIDATES) ** 2
    return np.unique([rounded(score) for score in np.quantile(scores, shares).tolist()])


def _best_for_f1(scores: Floats, weights: Floats) -> float:
    """By the expected counts under the calibrated probabilities, which are steadier than the true ones."""
    thresholds = _candidates(scores)
    is_flagged = scores >= thresholds[:, None]
    found, alarms = is_flagged @ (weights * scores), is_flagged @ (weights * (1 - scores))
    missed, passed = weights @ scores - found, weights @ (1 - scores) - alarms
    f1 = sum(2 * right / (2 * right + missed + alarms).clip(1e-12) for right in (found, passed))
    return float(thresholds[np.argmax(f1)])


def _cheapest(scores: Floats, is_positive: Mask, costs: Floats, theoretical: float) -> float:
    """The theoretical threshold, unless another is clearly cheaper. `costs` are each row's, if wrong."""
    thresholds = _candidates(scores)
    changes = (scores >= thresholds[:, None]).astype(np.int8) - (scores >= theoretical)
    saved = changes @ np.where(is_positive, costs, -costs)
    # The dearest mistake is added to the noise, since rows without one show no spread.
    noise = np.sqrt(np.abs(changes) @ costs**2 + costs.max() ** 2)
    is_clear = saved > THRESHOLD_ERRORS * noise
    return float(thresholds[np.argmax(saved * is_clear)]) if is_clear.any() else theoretical
