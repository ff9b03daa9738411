"""Counts how rules fare on labelled rows, a batch at a time, and says what is amiss with them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import polars as pl
from scipy.stats import fisher_exact

from tabscout.core.errors import TabscoutError, unknown
from tabscout.core.message import Hint, Message
from tabscout.core.wording import first_few
from tabscout.preparing.feature_layout import codes
from tabscout.reading.batch import unnamed
from tabscout.rules.applying import passing_all, rule_labels
from tabscout.rules.printer import condition_text, rule_text
from tabscout.rules.rule_base import Rule, RuleBase, placed
from tabscout.rules.typed_conditions import typed_condition
from tabscout.stats.arrays import Indices
from tabscout.stats.contingency import contingency

MAX_CLASSES = 2000
REMEMBERED_VALUES = 2000
Z_95 = 1.959964
# A rule has got worse if its share of correct rows fell by this much, and chance is this unlikely a cause.
NOTABLE_FALL = 0.05
SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class RuleFigures:
    """How one rule fares.

    `covered` rows are those on which the rule fired. `matched` also counts those that earlier rules took.
    `interval` holds, with 95% confidence, the share of correct rows (Wilson's).
    """

    number: int
    text: str
    conditions: tuple[str, ...]
    class_: str
    pinned: bool
    covered: int
    correct: int
    interval: tuple[float, float] | None
    matched: int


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

    `confusion` has the true class down and the given one across, both in the order of `classes`.
    `default_rows` are covered by no rule with conditions. Without a default, they are given no class.
    """

    rules: tuple[RuleFigures, ...]
    default_rows: int
    classes: tuple[str, ...]
    confusion: list[list[int]]
    findings: tuple[RuleFinding, ...]


class RuleCounter:
    """Counts the rows that each rule covers. It holds counts only, so a file may have any size."""

    def __init__(self, base: RuleBase, classes: Sequence[str] = ()) -> None:
        self.base = base
        self.labels = rule_labels(base)
        self.classes = tuple(dict.fromkeys([*classes, *self.labels]))
        size = len(base.rules)
        # By the rule that fired (last: none), and by the true class.
        self.counts = np.zeros((size + 1, len(self.classes)), dtype=np.intp)
        # By a rule that matched, and by the rule that fired.
        self.taken = np.zeros((size, size), dtype=np.intp)
        self.seen: dict[str, set[str]] = {
            name: set() for name in base.columns if base.parsings[name].holds_labels
        }

    def add(self, frame: pl.DataFrame) -> Self:
        """Count typed rows, all of which have a class."""
        actual = self._class_codes(unnamed(frame, str(self.base.target)))
        size = len(self.base.rules)
        fired = np.full(frame.height, size)
        for position, rule in enumerate(self.base.rules):
            matched = passing_all(rule.conditions, self.base, frame)
            np.putmask(fired, matched & (fired == size), position)
            self.taken[position] += np.bincount(fired[matched], minlength=size)
        self.counts += contingency(fired, actual, (size + 1, len(self.classes)))
        for name, seen in self.seen.items():
            if len(seen) <= REMEMBERED_VALUES:
                seen.update(unnamed(frame, name).drop_nulls().unique().head(REMEMBERED_VALUES + 1))
        return self

    def _class_codes(self, labels: pl.Series) -> Indices:
        self.classes = tuple(dict.fromkeys([*self.classes, *labels.unique().sort().head(MAX_CLASSES + 1)]))
        if len(self.classes) > MAX_CLASSES:
            raise TabscoutError(
                Message(
                    "{} has over {:,} classes. Choose another with {}.",
                    self.base.target,
                    MAX_CLASSES,
                    Hint("target"),
                )
            )
        self.counts = np.pad(self.counts, [(0, 0), (0, len(self.classes) - self.counts.shape[1])])
        return codes(labels, self.classes).to_numpy().astype(np.intp)

    @property
    def decisions(self) -> Indices:
        """The class that each rule gives. After the last comes a number that stands for none."""
        return np.array([*map(self.classes.index, self.labels), len(self.classes)])

    @property
    def confusion(self) -> Indices:
        """Rows by true class (down) and by the class given (across). A last column has those given none."""
        table = np.zeros((len(self.classes) + 1, len(self.classes)), dtype=np.intp)
        np.add.at(table, self.decisions, self.counts)
        return table.T

    def figures(self) -> RuleBaseFigures:
        rules, checks = self._by_rule(), (self._unknown_values, self._idle, self._worse, self._overlaps)
        order = sorted(range(len(self.classes)), key=self.classes.__getitem__)
        return RuleBaseFigures(
            rules,
            int(self.counts[sum(bool(rule.conditions) for rule in rules) :].sum()),
            tuple(sorted(self.classes)),
            self.confusion[np.ix_(order, order)].tolist(),
            tuple(finding for check in checks for rule in rules for finding in check(rule)),
        )

    def recorded(self) -> RuleBase:
        """The base with these counts as its records, which a later check compares with."""
        pairs = zip(self.base.rules, self._by_rule(), strict=True)
        return replace(
            self.base, rules=tuple(replace(rule, record=(it.correct, it.covered)) for rule, it in pairs)
        )

    def _by_rule(self) -> tuple[RuleFigures, ...]:
        return tuple(self._rule_figures(position, rule) for position, rule in enumerate(self.base.rules))

    def _rule_figures(self, position: int, rule: Rule) -> RuleFigures:
        covered = int(self.counts[position].sum())
        correct = int(self.counts[position, self.classes.index(self.labels[position])])
        return RuleFigures(
            number=position + 1,
            text=rule_text(rule),
            conditions=tuple(map(condition_text, rule.conditions)),
            class_=str(rule.label),
            pinned=rule.pinned,
            covered=covered,
            correct=correct,
            interval=wilson(correct, covered),
            matched=int(self.taken[position].sum()),
        )

    def _unknown_values(self, figures: RuleFigures) -> Iterator[RuleFinding]:
        """They are no error, since a new file need not hold every value, but most are typing mistakes."""
        rule = self.base.rules[figures.number - 1]
        present = [name for name, rows in zip(self.classes, self.counts.sum(axis=0), strict=True) if rows]
        unknowns = [] if self.labels[figures.number - 1] in present else [("class", rule.label, present)]
        for condition in rule.conditions:
            seen = self.seen.get(condition.column)
            if seen is not None and len(seen) <= REMEMBERED_VALUES:
                meant = zip(
                    condition.values,
                    typed_condition(condition, self.base.parsings[condition.column]).values,
                    strict=False,
                )
                unknowns += [
                    (f"value of {condition.column}", word, sorted(seen))
                    for word, value in meant
                    if value not in seen
                ]
        for what, word, known in unknowns:
            message = f"Rule {figures.number}: {placed(word, str(unknown(what, word, known)))}"
            yield RuleFinding("unknown_value", figures.number, message)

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

    def _worse(self, rule: RuleFigures) -> Iterator[RuleFinding]:
        correct, covered = self.base.rules[rule.number - 1].record or (0, 0)
        if covered and rule.covered and correct / covered - rule.correct / rule.covered >= NOTABLE_FALL:
            table = [[correct, covered - correct], [rule.correct, rule.covered - rule.correct]]
            if fisher_exact(table, alternative="greater").pvalue < SIGNIFICANCE:
                now, then = rule.correct / rule.covered, correct / covered
                message = f"Rule {rule.number} has got worse: {now:.1%} correct, from {then:.1%}."
                yield RuleFinding("worse", rule.number, message)

    def _overlaps(self, rule: RuleFigures) -> Iterator[RuleFinding]:
        lost = self.taken[rule.number - 1] * [label != self.labels[rule.number - 1] for label in self.labels]
        if rule.conditions and lost.any():
            others = tuple((np.argsort(-lost, kind="stable")[: np.count_nonzero(lost)] + 1).tolist())
            takers = _numbered(others)
            message = f"Rule {rule.number} overlaps {takers} of another class, on {lost.sum():,} of its rows."
            yield RuleFinding("overlap", rule.number, message, others)


def _numbered(rules: Sequence[int]) -> str:
    noun = "rules" if len(rules) > 1 else "rule"
    return f"{noun} {first_few([str(rule) for rule in rules])}"


def wilson(correct: int, covered: int) -> tuple[float, float] | None:
    if not covered:
        return None
    centre, total = correct + Z_95**2 / 2, covered + Z_95**2
    half = Z_95 * math.sqrt(correct * (covered - correct) / covered + Z_95**2 / 4)
    return max(0.0, (centre - half) / total), min(1.0, (centre + half) / total)
