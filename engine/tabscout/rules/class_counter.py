"""Counts how rules that give classes fare."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.stats import fisher_exact

from tabscout.core.errors import TabscoutError
from tabscout.core.message import Hint, Message
from tabscout.preparing.feature_layout import codes
from tabscout.rules.checking import (
    SIGNIFICANCE,
    RuleBaseFigures,
    RuleCounter,
    RuleFigures,
    RuleFinding,
    unknown_value,
)
from tabscout.rules.rule_base import Rule, RuleBase
from tabscout.stats.arrays import Indices
from tabscout.stats.contingency import contingency
from tabscout.tasks.predictions import majority_score

MAX_CLASSES = 2000
Z_95 = 1.959964
NOTABLE_FALL = 0.05  # Of a rule's share of correct rows.


class ClassCounter(RuleCounter):
    """`counts` has the rows by the rule that fired (last: none), and by the true class."""

    def __init__(self, base: RuleBase, classes: Sequence[str] = ()) -> None:
        super().__init__(base)
        self.classes = tuple(dict.fromkeys([*classes, *self.labels]))
        self.counts = np.zeros((len(base.rules) + 1, len(self.classes)), dtype=np.intp)

    def _add_targets(self, fired: Indices, target: pl.Series) -> None:
        self.classes = tuple(dict.fromkeys([*self.classes, *target.unique().sort().head(MAX_CLASSES + 1)]))
        if len(self.classes) > MAX_CLASSES:
            raise TabscoutError(
                Message(
                    "{} has over {:,} classes. Choose another with {}, or start rules for a quantity with "
                    "QUANTITY and its name.",
                    self.base.target,
                    MAX_CLASSES,
                    Hint("target"),
                )
            )
        self.counts = np.pad(self.counts, [(0, 0), (0, len(self.classes) - self.counts.shape[1])])
        actual = codes(target, self.classes).to_numpy().astype(np.intp)
        self.counts += contingency(fired, actual, (len(self.counts), len(self.classes)))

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

    def baseline(self, metric: str) -> float:
        return majority_score(self.counts.sum(axis=0), metric)

    def figures(self) -> RuleBaseFigures:
        order = sorted(range(len(self.classes)), key=self.classes.__getitem__)
        confusion = self.confusion[np.ix_(order, order)].tolist()
        return replace(super().figures(), classes=tuple(sorted(self.classes)), confusion=confusion)

    def correct(self, position: int) -> int:
        return int(self.counts[position, self.classes.index(self.labels[position])])

    def _recorded(self, position: int, rule: Rule) -> Rule:
        return replace(rule, record=(self.correct(position), int(self.covered[position])))

    def _rule_figures(self, position: int, rule: Rule) -> RuleFigures:
        figures, correct = super()._rule_figures(position, rule), self.correct(position)
        interval = wilson(correct, figures.covered)
        usual = self.counts[:, self.decisions[position]].sum() / max(1, self.counts.sum())
        lift = float(correct / figures.covered / usual) if correct else None
        return replace(figures, class_=str(rule.label), correct=correct, interval=interval, lift=lift)

    def _unknown_values(self, figures: RuleFigures) -> Iterator[RuleFinding]:
        present = [name for name, rows in zip(self.classes, self.counts.sum(axis=0), strict=True) if rows]
        if self.labels[figures.number - 1] not in present:
            yield unknown_value(figures.number, "class", self.base.rules[figures.number - 1].label, present)
        yield from super()._unknown_values(figures)

    def _worse(self, rule: RuleFigures) -> Iterator[RuleFinding]:
        correct, covered = self.base.rules[rule.number - 1].record or (0, 0)
        if not covered or not rule.covered:
            return
        now_correct = self.correct(rule.number - 1)
        now, then = now_correct / rule.covered, correct / covered
        table = [[correct, covered - correct], [now_correct, rule.covered - now_correct]]
        if then - now >= NOTABLE_FALL and fisher_exact(table, alternative="greater").pvalue < SIGNIFICANCE:
            message = f"Rule {rule.number} has got worse: {now:.1%} correct, from {then:.1%}."
            yield RuleFinding("worse", rule.number, message)


def wilson(correct: int, covered: int) -> tuple[float, float] | None:
    if not covered:
        return None
    centre, total = correct + Z_95**2 / 2, covered + Z_95**2
    half = Z_95 * math.sqrt(correct * (covered - correct) / covered + Z_95**2 / 4)
    return max(0.0, (centre - half) / total), min(1.0, (centre + half) / total)
