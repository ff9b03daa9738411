"""An expert's rules over meta-features, which prefer or exclude models (thesis 3.3.1).

    IF n_rows < 200 AND n_numeric > 50 THEN exclude neural_net, boosting

They are written in the rules language, but every one that holds takes effect.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabscout.core.errors import unknown
from tabscout.reading.parsing import Parsing
from tabscout.rules.base import RulesError, placed
from tabscout.rules.meaning import Check, meaning
from tabscout.rules.parser import read_conditions, read_version, read_words
from tabscout.rules.printer import condition_text
from tabscout.rules.words import Words


@dataclass(frozen=True)
class Directive:
    """`action` is "prefer" or "exclude"."""

    rule: str
    action: str
    models: tuple[str, ...]


@dataclass(frozen=True)
class Steered:
    """`undecided` are the rules that would have fired but for a meta-feature without a value."""

    ranking: tuple[str, ...]
    fired: tuple[Directive, ...]
    undecided: tuple[str, ...]


@dataclass(frozen=True)
class Steering:
    rules: tuple[tuple[tuple[Check, ...], Directive], ...]

    @property
    def meta_features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(check.column for checks, _ in self.rules for check in checks))

    def apply(self, values: Mapping[str, float | str | None], ranking: Sequence[str]) -> Steered:
        """Preferred models go first, in the order of the rules. Excluding wins over preferring."""
        known = {name: value for name, value in values.items() if isinstance(value, int | float)}
        fired, undecided = [], []
        for checks, directive in self.rules:
            if all(check.passes(known[check.column]) for check in checks if check.column in known):
                if all(check.or_missing for check in checks if check.column not in known):
                    fired.append(directive)
                else:
                    undecided.append(directive.rule)
        named = {
            action: [model for directive in fired if directive.action == action for model in directive.models]
            for action in ("prefer", "exclude")
        }
        order = dict.fromkeys([*named["prefer"], *ranking])
        kept = tuple(model for model in order if model in ranking and model not in named["exclude"])
        if ranking and not kept:
            raise RulesError("The steering rules exclude every model for this table. Loosen one of them.")
        return Steered(kept, tuple(fired), tuple(undecided))


def read_steering(path: str | Path, meta_features: Collection[str], models: Collection[str]) -> Steering:
    words = read_words(path)
    rules: list[tuple[tuple[Check, ...], Directive]] = []
    while not rules or not words.ended:
        if words.expect("IF", "FORMAT") == "FORMAT":
            read_version(words)
        else:
            rules.append(_rule(words, meta_features, models))
    return Steering(tuple(rules))


def _rule(
    words: Words, meta_features: Collection[str], models: Collection[str]
) -> tuple[tuple[Check, ...], Directive]:
    conditions = read_conditions(words)
    for condition in conditions:
        _known("meta-feature", condition.column, meta_features)
    action = words.expect("PREFER", "EXCLUDE").lower()
    named = [_known("model", words.word("a model"), models)]
    while words.accept(","):
        named.append(_known("model", words.word("a model"), models))
    text = f"IF {' AND '.join(map(condition_text, conditions))} THEN {action} {', '.join(named)}"
    checks = tuple(meaning(condition, Parsing("numeric")) for condition in conditions)
    return checks, Directive(text, action, tuple(named))


def _known(what: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise RulesError(placed(name, str(unknown(what, name, known))))
    return str(name)
