"""Runs a rule base on typed rows."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from tabscout.preparing.feature_layout import DATE_PARTS
from tabscout.reading.batch import unnamed
from tabscout.rules.rule_base import Condition, RuleBase, RulesError, placed
from tabscout.rules.typed_conditions import as_number, typed_condition
from tabscout.rules.words import words_pattern
from tabscout.stats.arrays import Floats, Indices, Mask


def compared_values(frame: pl.DataFrame, column: str, part: str | None) -> pl.Series:
    """A column as conditions see it: labels, or numbers."""
    values = unnamed(frame, column)
    if values.dtype.is_temporal():
        values = (DATE_PARTS[part](values) if part else values.dt.epoch("s")).cast(pl.Float64)
    return values


class WordSearch:
    """Finds words in a frame's columns. Each search reads all the text, so its result is kept."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame
        self._found: dict[tuple[str, str], pl.Series] = {}

    def holding(self, column: str, words: str) -> pl.Series:
        """Whether each cell holds these plain words. Null for a missing cell."""
        if (column, words) not in self._found:
            cells = unnamed(self._frame, column).cast(pl.String)
            self._found[column, words] = cells.str.contains(words_pattern(words))
        return self._found[column, words]


def passing_all(
    conditions: Iterable[Condition], base: RuleBase, frame: pl.DataFrame, search: WordSearch
) -> Mask:
    passed = np.ones(frame.height, dtype=bool)
    for condition in conditions:
        check = typed_condition(condition, base.parsings[condition.column])
        cells = compared_values(frame, check.column, check.part)
        if cells.dtype.is_numeric():
            numbers = cells.to_numpy()
            held = (
                check.passes(numbers)
                if check.comparisons
                else np.isin(numbers, check.values) != check.negated
            )
            passed &= np.where(np.isnan(numbers), check.or_missing, held)
            continue
        if check.contains:
            found = reduce(or_, (search.holding(check.column, words) for words in check.values))
        else:
            found = cells.is_in(list(check.values))
        passed &= (found != check.negated).fill_null(check.or_missing).to_numpy()
    return passed


def fired_rules(base: RuleBase, frame: pl.DataFrame, search: WordSearch | None = None) -> Indices:
    """For each row the position of the first rule that covers it, or `len(base.rules)` if none does."""
    fired, search = np.full(frame.height, len(base.rules)), search or WordSearch(frame)
    for position in reversed(range(len(base.rules))):
        np.putmask(fired, passing_all(base.rules[position].conditions, base, frame, search), position)
    return fired


def rule_labels(base: RuleBase) -> list[str]:
    """Each rule's class, by the name that it has once labels are merged."""
    parsing = base.parsings.get(base.target or "")
    aliases = dict(parsing.aliases) if parsing else {}
    return [aliases.get(rule.label, str(rule.label)) for rule in base.rules]


def rule_values(base: RuleBase) -> Floats:
    """Each rule's value, where the target is a quantity."""
    for rule in base.rules:
        if as_number(rule.label) is None:
            message = f"{base.target or 'The target'} is a quantity. Write a number, not {rule.label!r}."
            raise RulesError(placed(rule.label, message))
    return np.array([as_number(rule.label) for rule in base.rules])


def rule_answers(base: RuleBase) -> list[str | float]:
    """What each rule gives: its class as it is written, or its value."""
    return rule_values(base).tolist() if base.is_quantity else [str(rule.label) for rule in base.rules]


def laplace_precision(correct: Floats | int, covered: Floats | int, classes: int) -> Floats:
    """The share of correct rows, with Laplace's correction."""
    return np.asarray((np.minimum(correct, covered) + 1) / (covered + classes))


def rule_probabilities(base: RuleBase, classes: Sequence[str]) -> Floats:
    """A row for each rule, and one of NaN for no rule.

    A rule's class has its recorded precision with Laplace's correction, or 1 if there is no record. The other
    classes share the rest evenly.
    """
    probabilities = np.full((len(base.rules) + 1, len(classes)), np.nan)
    for row, rule, label in zip(probabilities, base.rules, rule_labels(base), strict=False):
        precision = 1.0
        if rule.record and len(classes) > 1:
            precision = float(laplace_precision(*rule.record, len(classes)))
        row[:] = (1 - precision) / max(1, len(classes) - 1)
        row[classes.index(label)] = precision
    return probabilities


def apply_rules(base: RuleBase, frame: pl.DataFrame) -> pl.DataFrame:
    """Each row's `prediction`, and the `rule` that gave it, counted from 1. Both are null if none fired."""
    answers = {
        "prediction": pl.Series([*rule_answers(base), None]),
        "rule": pl.Series([*range(1, len(base.rules) + 1), None], dtype=pl.Int64),
    }
    return pl.DataFrame(answers)[fired_rules(base, frame)]
