"""Learned rules get the names of their columns, values and classes."""

import math

from tabscout.preparing.layout import FeatureLayout
from tabscout.rules.base import Condition, Limit, Rule
from tabscout.rules.matrix import Clause, CodedRule
from tabscout.rules.meaning import quantity_text

DAY_SECONDS = 86_400


def named_rule(rule: CodedRule, layout: FeatureLayout, classes: tuple[str, ...]) -> Rule:
    return Rule(tuple(_condition(clause, layout) for clause in rule.clauses), classes[rule.label])


def _condition(clause: Clause, layout: FeatureLayout) -> Condition:
    levels, (column, part) = layout.features[clause.column].levels, layout.sources[clause.column]
    shown_part = None if part == "days" else part
    if clause.codes is not None:
        values = tuple(levels[int(code)] for code in clause.codes)
        return Condition(column, values, clause.negated, or_missing=clause.missing, part=shown_part)

    def limit(cut: float, is_low: bool) -> Limit | None:
        if math.isinf(cut):
            return None
        if levels:
            return Limit(levels[math.floor(cut) + is_low], True)
        return limit_at(cut, is_low, part == "days", DAY_SECONDS if part == "days" else 1)

    low, high = limit(clause.low, True), limit(clause.high, False)
    if low and low == high:
        return Condition(column, (low.value,), or_missing=clause.missing, part=shown_part)
    return Condition(column, low=low, high=high, or_missing=clause.missing, part=shown_part)


def limit_at(cut: float, is_low: bool, is_date: bool, unit: int = 1) -> Limit:
    """A cut just under a round number is written as that number, with the other sign."""
    above = math.nextafter(cut, math.inf)
    just_under = len(repr(above)) + 2 < len(repr(cut))
    return Limit(quantity_text((above if just_under else cut) * unit, is_date), just_under == is_low)
