"""The ways in which a column's values can differ between two tables, each with its effect size."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from tabscout.core.message import Cell, Message, Public
from tabscout.profiling.comparing.sampled_column import SampledColumn
from tabscout.profiling.findings.finding import Severity
from tabscout.profiling.findings.identifiers import YEARS, is_a_time
from tabscout.reading.durations import rounded_clock_text
from tabscout.stats.distances import (
    ks_distance,
    ks_noise,
    share_noise,
    total_variation,
    total_variation_noise,
)

WARNING_DISTANCE, ERROR_DISTANCE = 0.1, 0.5
MIN_LEVEL_ROWS = 10  # Rarer levels are pooled, since each adds to the noise.
MIN_NEW_VALUE_SHARE = 0.005
MIN_UNIT_FACTOR = 2.0
MIN_SCALED_ROWS = 20


@dataclass(frozen=True)
class DistributionShift:
    """A difference in distribution: a `distance` from 0 to 1, of which sampling explains up to `noise`."""

    measure: str
    distance: float
    noise: float
    message: Message
    stated_severity: Severity | None = None  # Where the distance does not say how severe it is.

    @property
    def is_clear(self) -> bool:
        return self.distance > self.noise

    @property
    def severity(self) -> Severity:
        if not self.is_clear:
            return "info"
        if self.stated_severity:
            return self.stated_severity
        if self.distance >= ERROR_DISTANCE:
            return "error"
        return "warning" if self.distance >= WARNING_DISTANCE else "info"


def missing_shift(old: SampledColumn, new: SampledColumn, rate: float) -> DistributionShift:
    before, after = old.missing_share, new.missing_share
    message = Message("Missing in {:.1%} of rows, was {:.1%}.", after, before)
    if new.profile.unreadable > old.profile.unreadable:
        cell = Cell(next(iter(new.profile.unreadable_cells), ""), new.name)
        message += Message(" Unreadable cells, such as {!r}: {:,}.", cell, new.profile.unreadable)
    noise = share_noise((before, after), (old.rows, new.rows), rate)
    return DistributionShift(
        "missing share", abs(after - before), noise, message, "error" if after == 1 else None
    )


def value_shifts(old: SampledColumn, new: SampledColumn, rate: float) -> Iterator[DistributionShift]:
    """How the values that are present differ, the whole distribution first. Both hold the same things."""
    if not (len(old.numbers) and len(new.numbers)):
        return
    if old.holds != "labels":
        yield _quantity_shift(old, new, rate)
        if not is_later(old, new):
            yield from _new_number(old, new, rate)
    elif "text" in (old.profile.kind, new.profile.kind):
        lengths = (Public(f"{column.numbers.mean():.3g}") for column in (new, old))
        message = Message("Texts have {} characters on average, was {}.", *lengths)
        yield DistributionShift("KS of lengths", *_ks(old, new, rate), message)
    else:
        yield from _label_shifts(old, new, rate)


def is_later(old: SampledColumn, new: SampledColumn) -> bool:
    """Whether a column of dates, years or periods has moved on, as it does in a later file."""
    if not (len(old.numbers) and len(new.numbers)):
        return False
    (first, last), (new_first, new_last) = _range(old), _range(new)
    if old.holds != "dates":
        are_years = YEARS[0] <= first and new_last <= YEARS[1]
        goes_on = 0 <= new_first - last <= max(1, last - first)
        if not ((are_years or goes_on) and is_a_time(old.profile) and is_a_time(new.profile)):
            return False
    later = float((new.numbers > last).mean() - (new.numbers < first).mean())
    return later > 0 and later > min(0.5, share_noise((0, later), (len(old.numbers), len(new.numbers))))


def _range(column: SampledColumn) -> tuple[float, float]:
    return column.profile.minimum or 0.0, column.profile.maximum or 0.0


def _ks(old: SampledColumn, new: SampledColumn, rate: float) -> tuple[float, float]:
    return ks_distance(old.numbers, new.numbers), ks_noise(len(old.numbers), len(new.numbers), rate)


def _quantity_shift(old: SampledColumn, new: SampledColumn, rate: float) -> DistributionShift:
    distance, noise = _ks(old, new, rate)
    if is_later(old, new):
        ends = (_text(value, column) for column in (new, old) for value in _range(column))
        message = Message("Later: {} to {}, after {} to {}.", *ends)
        return DistributionShift("KS", distance, noise, message, "info")
    if old.holds != "dates" and (factor := _factor(old, new)):
        message = Message("Values are about {} times the old ones: another unit?", Public(f"{factor:.3g}"))
        return DistributionShift("KS", distance, noise, message, "error")
    figures = (_text(value, column) for column in (new, old) for value in _middle(column))
    message = Message("Median {0}, was {3}. Middle 90%: {1} to {2}, was {4} to {5}.", *figures)
    if _middle(old) == _middle(new):
        means = (_text(column.profile.mean or 0.0, column) for column in (new, old))
        message = Message("Mean {}, was {}.", *means)
    return DistributionShift("KS", distance, noise, message)


def _middle(column: SampledColumn) -> list[float]:
    return [float(column.numbers[int(share * len(column.numbers))]) for share in (0.5, 0.05, 0.95)]


def _factor(old: SampledColumn, new: SampledColumn) -> float | None:
    """The number by which all values seem to have been multiplied, if it is far from 1."""
    before, after = (np.abs(column.numbers[column.numbers != 0]) for column in (old, new))
    if min(len(before), len(after)) < MIN_SCALED_ROWS:
        return None
    shares = [0.2, 0.35, 0.5, 0.65, 0.8]
    with np.errstate(all="ignore"):
        ratios = np.quantile(after, shares) / np.quantile(before, shares)
        factor = float(np.median(ratios))
        is_even = bool(np.abs(np.log(ratios / factor)).max() < 0.3)
    return factor if is_even and not 1 / MIN_UNIT_FACTOR < factor < MIN_UNIT_FACTOR else None


def _new_number(old: SampledColumn, new: SampledColumn, rate: float) -> Iterator[DistributionShift]:
    """One value outside the old range that is now common, as a sentinel for missing is."""
    low, high = _range(old)
    values, counts = np.unique(new.numbers[(new.numbers < low) | (new.numbers > high)], return_counts=True)
    if len(values) and counts.max() > counts.sum() / 2:
        share = int(counts.max()) / len(new.numbers)
        value, ends = _text(float(values[counts.argmax()]), new), (_text(low, old), _text(high, old))
        message = Message("{} is in {:.1%} of values; the old range is {} to {}.", value, share, *ends)
        noise = share_noise((0, share), (len(old.numbers), len(new.numbers)), rate)
        severity: Severity = "error" if share >= WARNING_DISTANCE else "warning"
        yield DistributionShift(
            "share of a new value", share, max(noise, MIN_NEW_VALUE_SHARE), message, severity
        )


def _label_shifts(old: SampledColumn, new: SampledColumn, rate: float) -> Iterator[DistributionShift]:
    labels = sorted({*old.counts, *new.counts}, key=str)
    before, after = (np.array([column.counts.get(label, 0) for label in labels]) for column in (old, new))
    old_rows, new_rows = int(before.sum()), int(after.sum())
    old_shares, new_shares = before / old_rows, after / new_rows

    def moved(at: int) -> Message:
        label = Cell(labels[at], new.name)
        return Message("{!r} {:.1%}, was {:.1%}", label, new_shares[at], old_shares[at])

    gains = new_shares - old_shares
    message = Message("{}; {}.", moved(int(gains.argmax())), moved(int(gains.argmin())))
    common = before + after >= MIN_LEVEL_ROWS
    pooled = [np.append(counts[common], counts[~common].sum()) for counts in (before, after)]
    noise = total_variation_noise(pooled[0], pooled[1], rate)
    yield DistributionShift("total variation", total_variation(pooled[0], pooled[1]), noise, message)

    unseen = np.where(before == 0, new_shares, 0)
    if not unseen.any():
        return
    # Good and Turing: the labels that came only once show how often a new one is to be expected.
    expected = np.count_nonzero(before == 1) / old_rows
    share, example = float(unseen.sum()), Cell(labels[unseen.argmax()], new.name)
    message = Message("New labels, such as {!r}, are in {:.1%} of values.", example, share)
    excess = max(0.0, share - expected)
    # The estimate varies more than a plain share would.
    noise = 1.5 * share_noise((expected, share), (old_rows, new_rows), rate)
    severity: Severity | None = "warning" if MIN_NEW_VALUE_SHARE <= excess < ERROR_DISTANCE else None
    yield DistributionShift("share of new labels", excess, noise, message, severity)


def _text(value: float, column: SampledColumn) -> str:
    if column.holds == "dates":
        return (datetime(1970, 1, 1) + timedelta(seconds=value)).date().isoformat()
    if column.holds == "times":
        return rounded_clock_text(value)
    return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
