"""From labelled rows to named rules, in one call that another process can make."""

from collections.abc import Mapping

from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.reading.parsing import Parsing
from tabscout.rules.learner import RuleClassifier
from tabscout.rules.naming import named_rule
from tabscout.rules.recipes import between_intervals
from tabscout.rules.rule_base import Rule
from tabscout.stats.arrays import Floats
from tabscout.tasks.labeled_data import LabeledData
from tabscout.tasks.metrics import METRICS


def metric_weights(data: LabeledData, metric: str) -> Floats:
    """What each of the rows counts under the metric. Their mean is 1."""
    entry = METRICS[metric]
    # Rules rank rows by their decisions alone, and then even classes serve a ranking best.
    weights = data.target.row_weights(data.y, 1.0 if entry.uses == "ranking" else entry.balance)
    return weights / float(weights.mean())


def named_rules(
    model: RuleClassifier,
    data: LabeledData,
    coarse: Floats | None,
    weights: Floats,
    layout: FeatureLayout,
    parsings: Mapping[str, Parsing],
) -> list[Rule]:
    """Fit the model, on the `coarse` cells that a recipe has made of the data, if there are any."""
    rules = model.fit(data.X if coarse is None else coarse, data.y, weights).rules_
    if coarse is not None:
        rules = between_intervals(rules, coarse, data.X)
    classes = tuple(data.classes[code] for code in model.classes_)
    return [named_rule(rule, layout, parsings, classes) for rule in rules]
