"""Counts how rules that give values fare. A row that no rule covers is scored as if given the mean."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import ndtri, stdtrit

from tabscout.rules.applying import rule_values
from tabscout.rules.checking import SIGNIFICANCE, RuleBaseFigures, RuleCounter, RuleFigures, RuleFinding
from tabscout.rules.rule_base import Rule, RuleBase, SpreadRecord
from tabscout.stats.arrays import Indices
from tabscout.stats.sampling import Reservoir
from tabscout.tasks.error_totals import ErrorSizes, ErrorTotals
from tabscout.tasks.metrics import METRICS, format_quantity

# Absolute deviations from the mean cannot be summed as rows stream past, so they come from a sample.
SAMPLED_ROWS = 100_000
NOTABLE_RISE = 1.25  # Of a rule's spread.
NORMAL_KURTOSIS = 3


class ValueCounter(RuleCounter):
    """Holds sums of the rows' errors, by the rule that fired (last: none)."""

    def __init__(self, base: RuleBase) -> None:
        super().__init__(base)
        values = rule_values(base)
        # Rows without a rule are summed from some value, so that a large offset costs no digits.
        self.values = np.r_[values, values[-1]]
        self.signed, self.absolute, self.squared, self.fourth = np.zeros((4, len(self.values)))
        self.targets, self.uncovered = Reservoir(SAMPLED_ROWS, 1), Reservoir(SAMPLED_ROWS, 1)

    @np.errstate(over="ignore")
    def _add_targets(self, fired: Indices, target: pl.Series) -> None:
        y, size = target.to_numpy().astype(float), len(self.values)
        errors = y - self.values[fired]
        self.signed += np.bincount(fired, errors, size)
        self.absolute += np.bincount(fired, np.abs(errors), size)
        self.squared += np.bincount(fired, errors**2, size)
        self.fourth += np.bincount(fired, (errors**2) ** 2, size)
        self.targets.add(y[:, None])
        self.uncovered.add(y[fired == size - 1, None])

    def baseline(self, metric: str) -> float:
        totals, deviation = pooled_totals([self])
        guessing = replace(totals, squared=totals.variation, absolute=deviation * totals.rows)
        return METRICS[metric].formula(guessing)

    def figures(self) -> RuleBaseFigures:
        return replace(super().figures(), errors=ErrorSizes.of(*pooled_totals([self])))

    def spread(self, position: int) -> float:
        """The root mean square of a rule's errors."""
        return math.sqrt(self.squared[position] / max(1, self.covered[position]))

    def _recorded(self, position: int, rule: Rule) -> Rule:
        spread, covered = float(f"{self.spread(position):.3g}"), int(self.covered[position])
        is_known = covered and math.isfinite(spread)
        return replace(rule, spread=SpreadRecord(spread, covered) if is_known else None)

    def _rule_figures(self, position: int, rule: Rule) -> RuleFigures:
        figures = replace(super()._rule_figures(position, rule), value=float(self.values[position]))
        if not (rows := figures.covered):
            return figures
        bias, spread = float(self.signed[position]) / rows, self.spread(position)
        mean, interval = float(self.values[position]) + bias, None
        if rows > 1:
            variance = max(0, spread * spread - bias * bias)
            half = float(stdtrit(rows - 1, 0.975)) * math.sqrt(variance / (rows - 1))
            interval = mean - half, mean + half
        return replace(figures, mean=mean, spread=spread, interval=interval)

    def _worse(self, rule: RuleFigures) -> Iterator[RuleFinding]:
        record, now = self.base.rules[rule.number - 1].spread, rule.spread
        if not record or record.covered < 2 or not now or now <= NOTABLE_RISE * record.spread:
            return
        # The logarithm of a variance has a variance that grows with the tails, which an F test ignores.
        kurtosis = max(
            NORMAL_KURTOSIS, self.fourth[rule.number - 1] / rule.covered / (now * now) / (now * now)
        )
        noise = math.sqrt((kurtosis - 1) * (1 / rule.covered + 1 / (record.covered - 1)))
        if now > record.spread * math.exp(ndtri(1 - SIGNIFICANCE) * noise / 2):
            spreads = f"{format_quantity(now, 3)}, from {format_quantity(record.spread, 3)}"
            yield RuleFinding(
                "worse", rule.number, f"Rule {rule.number} has got worse: a spread of {spreads}."
            )


@np.errstate(over="ignore", invalid="ignore")
def pooled_totals(counters: Sequence[ValueCounter]) -> tuple[ErrorTotals, float]:
    """The totals of all the counted rows, and their mean absolute deviation from their mean."""
    rows = sum(int(counter.covered.sum()) for counter in counters)
    origin = counters[0].values[0]
    offsets = sum(c.covered @ (c.values - origin) + c.signed.sum() for c in counters)
    mean = origin + offsets / rows

    def deviations(targets: Reservoir) -> float:
        return float(np.abs(targets.sample - mean).mean() * targets.rows) if targets.rows else 0.0

    squared = absolute = variation = 0.0
    for counter in counters:
        shifts = counter.values - mean
        around_mean = (counter.squared + 2 * shifts * counter.signed + counter.covered * shifts**2).clip(0)
        variation += float(around_mean.sum())
        squared += float(counter.squared[:-1].sum() + around_mean[-1])
        absolute += float(counter.absolute[:-1].sum()) + deviations(counter.uncovered)
    # Equal targets may leave a variation that is only rounding.
    variation = variation if variation > 1e-12 * squared else 0.0
    return ErrorTotals(rows, squared, absolute, variation), sum(
        deviations(c.targets) for c in counters
    ) / rows
