"""Counts how rules fare on labelled rows, a batch at a time, and says what is amiss with them."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from tabscout.core.errors import unknown
from tabscout.core.wording import first_few
from tabscout.reading.batch import unnamed
from tabscout.rules.applying import WordSearch, passing_all, rule_labels
from tabscout.rules.printer import condition_text, rule_text
from tabscout.rules.rule_base import Condition, Rule, RuleBase, placed
from tabscout.rules.typed_conditions import typed_condition
from tabscout.rules.words import plain_words
from tabscout.stats.arrays import Indices
from tabscout.tasks.error_totals import ErrorSizes

REMEMBERED_VALUES = 2000
# A rule has got worse only if chance is this unlikely a cause.
SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class RuleFigures:
    """How one rule fares.

    `covered` rows are those on which the rule fired. `matched` also counts those that earlier rules took.
    A rule gives a class, and has `correct` rows, or it gives a `value`. Then its rows have their `mean`, and
    `spread` is the root mean square of its errors. `interval` holds, with 95% confidence, the share of
    correct rows (Wilson's) or the mean (Student's). `lift` is that share over its class's share of the table.
    """

    number: int
    text: str
    conditions: tuple[str, ...]
    class_: str | None
    pinned: bool
    covered: int
    correct: int | None
    interval: tuple[float, float] | None
    matched: int
    value: float | None = None
    mean: float | None = None
    spread: float | None = None
    lift: float | None = None


@dataclass(frozen=True)
class RuleFinding:
    """Something amiss with a rule. `rule` and `others` are rules' numbers."""

    check: Literal["unknown_value", "never_fires", "shadowed", "worse", "overlap"]
    rule: int
    message: str
    others: tuple[int, ...] = ()


@dataclass(frozen=True)
class RuleBaseFigures:
    """How a rule base fares.

    `confusion` has the true class down and the given one across, both in the order of `classes`. A quantity
    has `errors` instead. `default_rows` are covered by no rule with conditions. Without a default, they get
    no prediction. `word_rows` counts the rows that hold each word of a `CONTAINS`, by column and word.
    """

    rules: tuple[RuleFigures, ...]
    default_rows: int
    classes: tuple[str, ...]
    confusion: list[list[int]]
    errors: ErrorSizes | None
    findings: tuple[RuleFinding, ...]
    word_rows: Mapping[tuple[str, str], int] = field(repr=False)


class RuleCounter(ABC):
    """Counts the rows that each rule covers. It holds sums only, so a file may have any size."""

    def __init__(self, base: RuleBase) -> None:
        self.base = base
        self.labels = rule_labels(base)
        size = len(base.rules)
        # By the rule that fired (last: none).
        self.covered = np.zeros(size + 1, dtype=np.intp)
        # By a rule that matched, and by the rule that fired.
        self.taken = np.zeros((size, size), dtype=np.intp)
        self.seen: dict[str, set[str]] = {
            condition.column: set()
            for condition in base.conditions
            if base.parsings[condition.column].holds_labels and not condition.contains
        }
        self.word_rows = Counter[tuple[str, str]]()

    def add(self, frame: pl.DataFrame, search: WordSearch | None = None) -> Self:
        """Count the typed rows that have a target. A `search` of this frame saves repeating it."""
        target, search = unnamed(frame, str(self.base.target)), search or WordSearch(frame)
        has_target = target.is_finite() if self.base.is_quantity else target.is_not_null()
        rows, size = has_target.arg_true().to_numpy(), len(self.base.rules)
        fired = np.full(len(rows), size)
        for position, rule in enumerate(self.base.rules):
            matched = passing_all(rule.conditions, self.base, frame, search)[rows]
            np.putmask(fired, matched & (fired == size), position)
            self.taken[position] += np.bincount(fired[matched], minlength=size)
        self.covered += np.bincount(fired, minlength=size + 1)
        self._add_targets(fired, target.gather(rows))
        for name, seen in self.seen.items():
            if len(seen) <= REMEMBERED_VALUES:
                seen.update(unnamed(frame, name).drop_nulls().unique().head(REMEMBERED_VALUES + 1))
        for name, words in self.base.searched_words.items():
            for word in set(words):
                self.word_rows[name, word] += int(search.holding(name, plain_words(word)).sum())
        return self

    @abstractmethod
    def _add_targets(self, fired: Indices, target: pl.Series) -> None:
        """Count each row's target towards the rule that fired."""

    @abstractmethod
    def baseline(self, metric: str) -> float:
        """The score of always guessing, on the counted rows."""

    @abstractmethod
    def _recorded(self, position: int, rule: Rule) -> Rule:
        """The rule with its counts as its record."""

    @abstractmethod
    def _worse(self, rule: RuleFigures) -> Iterator[RuleFinding]:
        """A finding if the rule does clearly worse than its record."""

    def figures(self) -> RuleBaseFigures:
        rules = tuple(self._rule_figures(position, rule) for position, rule in enumerate(self.base.rules))
        checks = self._unknown_values, self._idle, self._worse, self._overlaps
        return RuleBaseFigures(
            rules,
            default_rows=int(self.covered[sum(bool(rule.conditions) for rule in rules) :].sum()),
            classes=(),
            confusion=[],
            errors=None,
            findings=tuple(finding for check in checks for rule in rules for finding in check(rule)),
            word_rows=dict(self.word_rows),
        )

    def recorded(self) -> RuleBase:
        """The base with these counts as its records, which a later check compares with."""
        rules = (self._recorded(position, rule) for position, rule in enumerate(self.base.rules))
        return replace(self.base, rules=tuple(rules))

    def _rule_figures(self, position: int, rule: Rule) -> RuleFigures:
        return RuleFigures(
            number=position + 1,
            text=rule_text(rule),
            conditions=tuple(map(condition_text, rule.conditions)),
            class_=None,
            pinned=rule.pinned,
            covered=int(self.covered[position]),
            correct=None,
            interval=None,
            matched=int(self.taken[position].sum()),
        )

    def _unknown_values(self, figures: RuleFigures) -> Iterator[RuleFinding]:
        """They are no error, since a new file need not hold every value, but most are typing mistakes."""
        for condition in self.base.rules[figures.number - 1].conditions:
            check = self._absent_words if condition.contains else self._absent_labels
            yield from check(figures.number, condition)

    def _absent_words(self, number: int, condition: Condition) -> Iterator[RuleFinding]:
        for word in condition.values:
            if not self.word_rows[condition.column, word]:
                message = placed(word, f"No cell of {condition.column} holds {word!r} as a whole word.")
                yield RuleFinding("unknown_value", number, f"Rule {number}: {message}")

    def _absent_labels(self, number: int, condition: Condition) -> Iterator[RuleFinding]:
        seen = self.seen.get(condition.column)
        if seen is not None and len(seen) <= REMEMBERED_VALUES:
            meant = typed_condition(condition, self.base.parsings[condition.column]).values
            for word, value in zip(condition.values, meant, strict=False):
                if value not in seen:
                    yield unknown_value(number, f"value of {condition.column}", word, sorted(seen))

    def _idle(self, rule: RuleFigures) -> Iterator[RuleFinding]:
        if rule.covered or not rule.conditions:
            return
        if not rule.matched:
            yield RuleFinding(
                "never_fires", rule.number, f"Rule {rule.number} never fires: no row meets its conditions."
            )
            return
        others = tuple((np.flatnonzero(self.taken[rule.number - 1]) + 1).tolist())
        takers = _numbered(others)
        message = f"Rule {rule.number} is shadowed by {takers}: none of its {rule.matched:,} rows reaches it."
        yield RuleFinding("shadowed", rule.number, message, others)

    def _overlaps(self, rule: RuleFigures) -> Iterator[RuleFinding]:
        lost = self.taken[rule.number - 1] * [label != self.labels[rule.number - 1] for label in self.labels]
        if rule.conditions and lost.any():
            others = tuple((np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)] + 1).tolist())
            takers = f"{_numbered(others)} of another {'value' if self.base.is_quantity else 'class'}"
            message = f"Rule {rule.number} overlaps {takers}, on {lost.sum():,} of its rows."
            yield RuleFinding("overlap", rule.number, message, others)


def _numbered(rules: Sequence[int]) -> str:
    noun = "rules" if len(rules) > 1 else "rule"
    return f"{noun} {first_few([str(rule) for rule in rules])}"


def unknown_value(number: int, what: str, word: str, known: Sequence[str]) -> RuleFinding:
    message = placed(word, str(unknown(what, word, known)))
    return RuleFinding("unknown_value", number, f"Rule {number}: {message}")
