"""Gives learned rules the names of their columns and values."""

import math
from collections.abc import Mapping

import numpy as np

from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.reading.durations import clock_seconds, clock_text
from tabscout.reading.parsing import Parsing
from tabscout.rules.matrix import Clause, CodedRule
from tabscout.rules.rule_base import Condition, IntervalLimit
from tabscout.rules.typed_conditions import quantity_text

DAY_SECONDS = 86_400
WORD_PART = "word:"  # Begins the part of a feature that is 1 where a cell holds the word that follows.


def named_conditions(
    rule: CodedRule, layout: FeatureLayout, parsings: Mapping[str, Parsing]
) -> tuple[Condition, ...]:
    return tuple(_condition(clause, layout, parsings) for clause in rule.clauses)


def _condition(clause: Clause, layout: FeatureLayout, parsings: Mapping[str, Parsing]) -> Condition:
    levels, (column, part) = layout.features[clause.column].levels, layout.sources[clause.column]
    if part and part.startswith(WORD_PART):
        return _word_condition(clause, column, part.removeprefix(WORD_PART))
    shown_part = None if part == "days" else part
    if clause.codes is not None:
        values = tuple(levels[int(code)] for code in clause.codes)
        return Condition(column, values, clause.negated, or_missing=clause.missing, part=shown_part)

    def limit(cut: float, is_low: bool) -> IntervalLimit | None:
        if math.isinf(cut):
            return None
        if levels:
            return IntervalLimit(levels[math.floor(cut) + is_low], True)
        parsing = Parsing("numeric") if shown_part else parsings[column]
        return limit_at(cut, is_low, parsing, DAY_SECONDS if part == "days" else 1)

    low, high = limit(clause.low, True), limit(clause.high, False)
    if low and low == high:
        return Condition(column, (low.value,), or_missing=clause.missing, part=shown_part)
    return Condition(column, low=low, high=high, or_missing=clause.missing, part=shown_part)


def _word_condition(clause: Clause, column: str, word: str) -> Condition:
    passes_without, passes_with = clause.holds(np.array([0.0, 1.0])).tolist()
    if passes_without == passes_with:
        return Condition(column, negated=passes_with, or_missing=clause.missing)
    return Condition(column, (word,), passes_without, or_missing=clause.missing, contains=True)


def limit_at(cut: float, is_low: bool, parsing: Parsing, scale: int = 1) -> IntervalLimit:
    """A cut just under a round number is written as that number, with the other sign."""
    above = math.nextafter(cut, math.inf)
    just_under = len(repr(above)) + 2 < len(repr(cut))
    value = (above if just_under else cut) * scale
    is_clock = parsing.unit and clock_seconds(clock_text(value), parsing.unit) == value
    text = clock_text(value) if is_clock else quantity_text(value, parsing.kind == "datetime")
    return IntervalLimit(text, just_under == is_low)
