"""What the user may ask of a decision rule: the positive class, the costs of mistakes, or a threshold."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tabscout.core.errors import ArgumentError
from tabscout.core.message import Hint, Message, Public
from tabscout.models.decisions.rule import DecisionRule
from tabscout.tasks.positive_class import Label, class_code

MAX_COST = 1e6
# The cost of a missed positive, or of a missed row of each named class, in false alarms.
Cost = float | Mapping[Label, float]


@dataclass(frozen=True)
class DecisionOptions:
    """The options `positive`, `cost` and `threshold`, as they were given."""

    positive: Label | None = None
    cost: Cost | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise ArgumentError(f"threshold is {self.threshold:g}, but must be a probability, such as 0.3.")
        for cost in self.cost.values() if isinstance(self.cost, Mapping) else [self.cost]:
            if cost is not None and not 1 / MAX_COST <= cost <= MAX_COST:
                raise ArgumentError(f"cost is {cost:g}, but must be above 0 and at most {MAX_COST:,.0f}.")

    @property
    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if value is not None]

    @property
    def is_steered(self) -> bool:
        """Whether the labels aim at something other than the metric."""
        return self.cost is not None or self.threshold is not None

    def check(self, target: str, classes: Sequence[str]) -> None:
        """Refuse what cannot take effect for this target."""
        if self.given and not classes:
            raise ArgumentError(
                Message("{} is a quantity, which has no classes. Do without {}.", target, Hint(self.given[0]))
            )
        is_of_one_class = self.threshold is not None or isinstance(self.cost, float | int)
        if is_of_one_class and self.positive is None and len(classes) > 2:
            raise ArgumentError(
                Message(
                    "{} has {:,} classes. Name the one that is looked for with {}, or give a cost for each "
                    "class, as with {}.",
                    Public(target),
                    len(classes),
                    Hint("positive"),
                    Hint("cost", {classes[-1]: 5}),
                )
            )
        self.applied_to(DecisionRule((1.0,) * len(classes), 0), classes)

    def applied_to(self, rule: DecisionRule, classes: Sequence[str]) -> DecisionRule:
        """The rule with these options. Costs give the decisions of least expected cost."""
        if self.positive is not None and (positive := class_code(self.positive, classes)) != rule.positive:
            # Of two classes, the same rows get the same labels as before.
            threshold = rule.threshold if len(classes) == 2 else None
            mirrored = None if threshold is None else round(1 - threshold, 12)
            rule = replace(rule, positive=positive, threshold=mirrored)
        if self.cost is not None:
            costs = self._costs(rule.positive or 0, classes)
            rule = with_weights(replace(rule, costs=costs), costs)
        return rule if self.threshold is None else replace(rule, threshold=self.threshold)

    def _costs(self, positive: int, classes: Sequence[str]) -> tuple[float, ...]:
        if isinstance(self.cost, Mapping):
            by_code = {class_code(label, classes): cost for label, cost in self.cost.items()}
        else:
            by_code = {positive: self.cost or 1}
        return tuple(float(by_code.get(code, 1)) for code in range(len(classes)))


def with_weights(rule: DecisionRule, weights: Sequence[float]) -> DecisionRule:
    """The rule that decides by these weights. For two classes they come down to a threshold."""
    if len(weights) != 2 or rule.positive is None:
        return replace(rule, weights=tuple(weights), threshold=None)
    return replace(rule, weights=(1.0, 1.0), threshold=rounded(weights[1 - rule.positive] / sum(weights)))


def rounded(threshold: float) -> float:
    """To three significant digits of its distance from 0 or 1, so that what is printed is what is used."""
    distance = min(threshold, 1 - threshold)
    return round(threshold, 2 - math.floor(math.log10(distance))) if distance > 0 else threshold
