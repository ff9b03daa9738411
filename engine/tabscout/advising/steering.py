"""An expert's rules over meta-features, which prefer or exclude models (thesis 3.3.1).

    IF n_rows < 200 AND n_numeric > 50 THEN exclude neural_net, boosting

They are written in the rules language, but every one that holds takes effect.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabscout.core.errors import unknown
from tabscout.reading.parsing import Parsing
from tabscout.rules.parser import read_conditions, read_version, read_words
from tabscout.rules.printer import condition_text
from tabscout.rules.rule_base import RulesError, placed
from tabscout.rules.tokens import TokenCursor
from tabscout.rules.typed_conditions import TypedCondition, typed_condition


@dataclass(frozen=True)
class SteeringRule:
    """One rule's text and what it does to its models: `action` is "prefer" or "exclude"."""

    rule: str
    action: str
    models: tuple[str, ...]


@dataclass(frozen=True)
class SteeringResult:
    """The steered ranking. `undecided` rules would have fired but for a meta-feature without a value."""

    ranking: tuple[str, ...]
    fired: tuple[SteeringRule, ...]
    undecided: tuple[str, ...]


@dataclass(frozen=True)
class SteeringRules:
    """A parsed file of an expert's rules."""

    rules: tuple[tuple[tuple[TypedCondition, ...], SteeringRule], ...]

    @property
    def meta_features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(check.column for checks, _ in self.rules for check in checks))

    def apply(self, values: Mapping[str, float | str | None], ranking: Sequence[str]) -> SteeringResult:
        """Preferred models go first, in the order of the rules. Excluding wins over preferring."""
        known = {name: value for name, value in values.items() if isinstance(value, int | float)}
        fired, undecided = [], []
        for checks, steering_rule in self.rules:
            if all(check.passes(known[check.column]) for check in checks if check.column in known):
                if all(check.or_missing for check in checks if check.column not in known):
                    fired.append(steering_rule)
                else:
                    undecided.append(steering_rule.rule)
        named = {
            action: [
                model
                for steering_rule in fired
                if steering_rule.action == action
                for model in steering_rule.models
            ]
            for action in ("prefer", "exclude")
        }
        order = dict.fromkeys([*named["prefer"], *ranking])
        kept = tuple(model for model in order if model in ranking and model not in named["exclude"])
        if ranking and not kept:
            raise RulesError("The steering rules exclude every model for this table. Loosen one of them.")
        return SteeringResult(kept, tuple(fired), tuple(undecided))


def read_steering(path: str | Path, meta_features: Collection[str], models: Collection[str]) -> SteeringRules:
    words = read_words(path)
    rules: list[tuple[tuple[TypedCondition, ...], SteeringRule]] = []
    while not rules or not words.ended:
        if words.expect("IF", "FORMAT") == "FORMAT":
            read_version(words)
        else:
            rules.append(_rule(words, meta_features, models))
    return SteeringRules(tuple(rules))


def _rule(
    words: TokenCursor, meta_features: Collection[str], models: Collection[str]
) -> tuple[tuple[TypedCondition, ...], SteeringRule]:
    conditions = read_conditions(words)
    for condition in conditions:
        _known("meta-feature", condition.column, meta_features)
    action = words.expect("PREFER", "EXCLUDE").lower()
    named = [_known("model", words.word("a model"), models)]
    while words.accept(","):
        named.append(_known("model", words.word("a model"), models))
    text = f"IF {' AND '.join(map(condition_text, conditions))} THEN {action} {', '.join(named)}"
    checks = tuple(typed_condition(condition, Parsing("numeric")) for condition in conditions)
    return checks, SteeringRule(text, action, tuple(named))


def _known(what: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise RulesError(placed(name, str(unknown(what, name, known))))
    return str(name)
