"""Small changes that would make a rule base score better on given rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from tabscout.core.progress import Progress, ProgressStep
from tabscout.preparing.feature_layout import FeatureLayout
from tabscout.reading.parsing import Parsing
from tabscout.rules.applying import WordSearch, compared_values, fired_rules, passing_all
from tabscout.rules.bins import bin_columns
from tabscout.rules.covering import coded_rule
from tabscout.rules.growing import TINY, RuleGrower, Terms
from tabscout.rules.naming import limit_at, named_conditions
from tabscout.rules.printer import condition_text, rule_text
from tabscout.rules.rewards import Rewards
from tabscout.rules.rule_base import Condition, Rule, RuleBase, RulesError
from tabscout.rules.thresholds import round_off, roundest_cut
from tabscout.rules.typed_conditions import typed_condition
from tabscout.stats.arrays import Floats, Indices, Mask

NEW_RULE_CONDITIONS = 3


@dataclass(frozen=True)
class RuleEdit:
    """An edit that changes or adds the rule numbered `rule`. `worth` is its gain in rewards."""

    rule: int
    description: str
    worth: float
    base: RuleBase = field(repr=False)


class RuleEditSearch:
    """Searches for edits. `frame` and the data of the `rewards` hold the same rows."""

    def __init__(
        self, base: RuleBase, frame: pl.DataFrame, layout: FeatureLayout, rewards: Rewards, search: WordSearch
    ) -> None:
        self.base, self.layout, self.search = base, layout, search
        self.frame, self.data, self.rewards = frame, rewards.data, rewards
        self.binnings, codes = bin_columns(self.data.X, self.data.strata, self.data.features)
        self.grower = RuleGrower(self.binnings, codes, NEW_RULE_CONDITIONS)
        self.fired = fired_rules(base, frame, search)
        self.earned = rewards.of(None)
        for position, rule in enumerate(base.rules):
            np.putmask(self.earned, self.fired == position, rewards.of(rule.label))
        # A change must earn this, and as much again for each condition that it adds.
        self.price = rewards.price(self.earned)

    def changes(self, progress: Progress) -> list[RuleEdit]:
        """The best change to each rule that is not pinned, and new rules, the best first."""
        found = self._new_rules()
        fallback = self.rewards.of(None)
        for position, rule in reversed(list(enumerate(self.base.rules))):
            progress(
                ProgressStep(
                    "Trying corrections", len(self.base.rules) - position, len(self.base.rules), "rules"
                )
            )
            if not rule.pinned:
                found += sorted(self._changes_to(position, fallback), key=lambda change: -change.worth)[:1]
            fallback = np.where(self._covers(rule.conditions), self.rewards.of(rule.label), fallback)
        return sorted((change for change in found if change.worth > 0), key=lambda change: -change.worth)

    def _changes_to(self, position: int, fallback: Floats) -> Iterator[RuleEdit]:
        rule, number = self.base.rules[position], position + 1
        fires, reaches = self.fired == position, self.fired >= position
        gain = (self.rewards.of(rule.label) - fallback) * reaches
        now = gain[fires].sum()

        def change(description: str, worth: float, *rules: Rule) -> RuleEdit:
            return RuleEdit(number, description, float(worth), self.base.spliced(position, 1, *rules))

        def rewritten(description: str, conditions: tuple[Condition, ...]) -> RuleEdit:
            charge = self.price * (1 + len(conditions) - len(rule.conditions))
            return change(
                description, gain[self._covers(conditions)].sum() - now - charge, rule.edited(conditions)
            )

        if fires.any():
            label = self.rewards.best_label(fires)
            worth = (self.rewards.of(label) - self.earned)[fires].sum() - self.price
            yield change(f"Give {label} instead of {rule.label}", worth, rule.edited(rule.conditions, label))
        if not rule.conditions:
            return
        # A simpler base is worth having even where it puts no row right.
        yield change("Remove the rule", TINY - now)
        for added in self._best_condition(np.flatnonzero(fires), gain):
            yield rewritten(f"Add {condition_text(added)}", (*rule.conditions, added))
        for index, condition in enumerate(rule.conditions):
            before, after, text = (
                rule.conditions[:index],
                rule.conditions[index + 1 :],
                condition_text(condition),
            )
            if before or after:
                dropped = rewritten(f"Drop {text}", before + after)
                yield replace(dropped, worth=dropped.worth + TINY / 2)
            near = np.flatnonzero(self._covers(before + after) & reaches)
            for rival in (*self._moved(condition, near, gain), *self._best_condition(near, gain)):
                yield rewritten(f"Change {text} to {condition_text(rival)}", (*before, rival, *after))

    def _moved(self, condition: Condition, rows: Indices, gain: Floats) -> Iterator[Condition]:
        """The condition with one of its thresholds in the best place."""
        parsing = self.base.parsings[condition.column]
        if parsing.holds_labels:
            return
        cells = compared_values(self.frame, condition.column, condition.part).to_numpy()
        for side, direction in (("low", -1), ("high", 1)):
            if getattr(condition, side):
                opened = replace(condition.limited(side, None), negated=True)
                inside = rows[self._covers((opened,))[rows] & np.isfinite(cells[rows])]
                values, groups = np.unique(cells[inside], return_inverse=True)
                if len(values) > 1:
                    best = int((direction * np.bincount(groups, gain[inside]).cumsum()[:-1]).argmax())
                    compared = Parsing("numeric") if condition.part else parsing
                    low, high = values[best : best + 2].tolist()
                    cut = low if compared.kind == "datetime" else roundest_cut(low, high)
                    yield condition.limited(side, limit_at(cut, side == "low", compared))

    def _best_condition(self, rows: Indices, gain: Floats) -> Iterator[Condition]:
        term = self.grower.best_term(rows, gain, lambda good, bad, cost: good - bad - self.price * cost)
        if 0 < term.covers[rows].sum() < len(rows):
            yield from self._named((term,))

    def _new_rules(self) -> list[RuleEdit]:
        """For the labels most needed: a rule after the pinned ones, or one just ahead of the default."""
        rules, found = self.base.rules, list[RuleEdit]()
        first = max((at + 1 for at, rule in enumerate(rules) if rule.pinned), default=0)
        for label in self.rewards.needed_labels(self.earned):
            options = []
            for position in (sum(bool(rule.conditions) for rule in rules), first):
                gain = (self.rewards.of(label) - self.earned) * (self.fired >= position)
                _, *stages = self.grower.grow((), np.flatnonzero(gain), gain, self.price)
                for terms, good, bad in stages:
                    options.append((good - bad - self.price * (1 + len(terms)), position, terms))
            if options:
                _, position, terms = max(options, key=lambda option: option[0])
                if (edit := self._inserted(position, terms)) not in found:
                    found.append(edit)
        return found

    def _inserted(self, position: int, terms: Terms) -> RuleEdit:
        conditions = self._named(terms)
        taken = self._covers(conditions) & (self.fired >= position)
        rule = Rule(conditions, self.rewards.best_label(taken if taken.any() else ~taken))
        worth = (self.rewards.of(rule.label) - self.earned)[taken].sum() - self.price * (1 + len(terms))
        edited = self.base.spliced(position, 0, rule)
        return RuleEdit(position + 1, f"Insert {rule_text(rule)}", float(worth), edited)

    def _named(self, terms: Terms) -> tuple[Condition, ...]:
        rule = round_off([coded_rule(terms, 0, self.binnings)], self.data.X)[0]
        return named_conditions(rule, self.layout, self.base.parsings)

    def _covers(self, conditions: tuple[Condition, ...]) -> Mask:
        return passing_all(conditions, self.base, self.frame, self.search)


def nudged(condition: Condition, side: str, direction: int, base: RuleBase, frame: pl.DataFrame) -> Condition:
    """The condition with its "low" or "high" threshold moved past the next value of these rows.

    Among many values it passes about one row in a hundred, and stops at a round number.
    """
    parsing, limit = base.parsings[condition.column], getattr(condition, side)
    end = RulesError(f"No row lies further {'up' if direction > 0 else 'down'}.")
    if parsing.holds_labels:
        rank = parsing.levels.index(limit.value) + direction
        if not 0 <= rank < len(parsing.levels):
            raise end
        return condition.limited(side, replace(limit, value=parsing.levels[rank]))
    cells = compared_values(frame, condition.column, condition.part).to_numpy()
    cells = np.sort(cells[np.isfinite(cells)])
    value = typed_condition(condition, parsing).comparisons[0 if side == "low" else -1][1]
    below = int(np.searchsorted(cells, value, side="left" if limit.inclusive == (side == "low") else "right"))
    ahead = cells[below:] if direction > 0 else cells[:below][::-1]
    if not len(ahead):
        raise end
    step = len(cells) // 200
    passed = ahead[min(step, len(ahead) - 1)]
    beyond = ahead[ahead * direction > passed * direction]
    stop = beyond[min(step, len(beyond) - 1)] if len(beyond) else math.nextafter(passed, direction * math.inf)
    low, high = sorted((float(passed), float(stop)))
    compared = Parsing("numeric") if condition.part else parsing
    is_date = compared.kind == "datetime"
    cut = (low if direction > 0 else math.nextafter(high, -math.inf)) if is_date else roundest_cut(low, high)
    return condition.limited(side, limit_at(cut, side == "low", compared))
