"""Gives learned rules the names of their columns, values and classes."""

import math
from collections.abc import Mapping

from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.reading.durations import clock_seconds, clock_text
from tabscout.reading.parsing import Parsing
from tabscout.rules.matrix import Clause, CodedRule
from tabscout.rules.rule_base import Condition, IntervalLimit, Rule
from tabscout.rules.typed_conditions import quantity_text

DAY_SECONDS = 86_400


def named_rule(
    rule: CodedRule, layout: FeatureLayout, parsings: Mapping[str, Parsing], classes: tuple[str, ...]
) -> Rule:
    conditions = tuple(_condition(clause, layout, parsings) for clause in rule.clauses)
    return Rule(conditions, classes[rule.label])


def _condition(clause: Clause, layout: FeatureLayout, parsings: Mapping[str, Parsing]) -> Condition:
    levels, (column, part) = layout.features[clause.column].levels, layout.sources[clause.column]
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


def limit_at(cut: float, is_low: bool, parsing: Parsing, scale: int = 1) -> IntervalLimit:
    """A cut just under a round number is written as that number, with the other sign."""
    above = math.nextafter(cut, math.inf)
    just_under = len(repr(above)) + 2 < len(repr(cut))
    value = (above if just_under else cut) * scale
    is_clock = parsing.unit and clock_seconds(clock_text(value), parsing.unit) == value
    text = clock_text(value) if is_clock else quantity_text(value, parsing.kind == "datetime")
    return IntervalLimit(text, just_under == is_low)
