"""From labelled rows to named rules, in one call that another process can make."""

from collections.abc import Mapping

import numpy as np

from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.reading.numbers import number_text
from tabscout.reading.parsing import Parsing
from tabscout.rules.learner import RuleClassifier, RuleRegressor
from tabscout.rules.matrix import first_match, without_idle
from tabscout.rules.naming import named_conditions
from tabscout.rules.recipes import between_intervals
from tabscout.rules.rule_base import Rule
from tabscout.stats.arrays import Floats
from tabscout.stats.rounding import round_to_error
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.metrics import METRICS

VALUE_DIGITS = 3


def metric_weights(data: LabeledData, metric: str) -> Floats:
    """What each of the rows counts under the metric. Their mean is 1."""
    entry = METRICS[metric]
    # Rules rank rows by their decisions alone, and then even classes serve a ranking best.
    weights = data.target.row_weights(data.y, 1.0 if entry.uses == "ranking" else entry.balance)
    return weights / float(weights.mean())


def typical_value(y: Floats, metric: str) -> str:
    """The mean or the median, whichever serves the metric, with no more digits than the spread warrants."""
    centre = np.median(y) if METRICS[metric].error_power == 1 else y.mean()
    rounded = round_to_error(np.array(centre), float(y.std()), VALUE_DIGITS)
    return number_text(float(y[0] if (y == y[0]).all() else rounded))


def named_rules(
    model: RuleClassifier | RuleRegressor,
    data: LabeledData,
    coarse: Floats | None,
    metric: str,
    layout: FeatureLayout,
    parsings: Mapping[str, Parsing],
) -> list[Rule]:
    """Fit the model, on the `coarse` cells that a recipe has made of the data, if there are any."""
    X = data.X
    weights = [metric_weights(data, metric)] if data.classes else []
    rules = model.fit(X if coarse is None else coarse, data.y, *weights).rules_
    if coarse is not None:
        rules = between_intervals(rules, coarse, X)
    # A small table's made-up rows can earn a rule that no real row bears out.
    rules = without_idle(rules, X)
    if data.classes:
        labels = [data.classes[model.classes_[rule.label]] for rule in rules]
    else:
        fired = first_match(rules, X)
        labels = [typical_value(data.y[fired == position], metric) for position in range(len(rules))]
    pairs = zip(rules, labels, strict=True)
    return [Rule(named_conditions(rule, layout, parsings), label) for rule, label in pairs]
