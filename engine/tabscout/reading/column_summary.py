"""What a schema keeps of an input's training distribution. It holds no rare value."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from tabscout.core.plain_data import as_labels


@dataclass(frozen=True)
class TrainingDistribution:
    """The distribution of a column's training values.

    `missing` is a share of the `rows`, and all other shares are of the cells that are present. `shares` are
    those of the common `levels`, or of the values up to each of the `quantiles`, and then that of the rest. A
    change of unit shows in `magnitudes`: the nine deciles of the sizes of numbers that are not zero,
    nearly all of which lie within `bounds`.
    """

    rows: int
    missing: float
    importance: float  # How far the outputs move, from 0 to 1, when the column is shuffled.
    shares: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    unseen: float = 0.0  # The share of new labels that more rows of the same kind would have.
    quantiles: tuple[float, ...] = ()
    magnitudes: tuple[float, ...] = ()
    bounds: tuple[float, ...] = ()
    step: float = 0.0  # If all numbers are whole, their greatest common divisor.
    zero: float = 0.0
    negative: float = 0.0
    sentinels: tuple[float, ...] = ()  # Values such as -1 and 999 that were common already.
    is_stationary: bool = True  # A random walk is not, and so is expected to leave its bounds.

    @property
    def present(self) -> float:
        return self.rows * (1 - self.missing)

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        """Damage raises TypeError, ValueError or KeyError."""
        shares = ("missing", "importance", "unseen", "zero", "negative")
        lists = ("shares", "quantiles", "magnitudes", "bounds", "sentinels")
        summary = cls(
            rows=int(plain["rows"]),
            step=as_finite([plain["step"]])[0],
            levels=as_labels(plain["levels"]),
            is_stationary=bool(plain["is_stationary"]),
            **dict(zip(shares, as_shares(plain[name] for name in shares), strict=True)),  # type: ignore[arg-type]
            **{name: as_finite(plain[name]) for name in lists},  # type: ignore[arg-type]
        )
        bins = len(summary.levels) + len(summary.quantiles) + 1
        if bins > 1 and summary.missing == 1:
            raise ValueError("an empty column has values")
        is_whole = len(as_shares(summary.shares)) == bins and sum(summary.shares) > 0
        has_scale = (len(summary.bounds), len(summary.magnitudes)) in ((0, 0), (2, 9))
        is_positive = min((summary.rows, *summary.magnitudes, *summary.bounds)) > 0
        is_sorted = list(summary.quantiles) == sorted(summary.quantiles)
        if not (is_whole and has_scale and is_positive and is_sorted and summary.rows < 2**63):
            raise ValueError("a column's summary is not one")
        return summary


def as_shares(values: Iterable[Any]) -> tuple[float, ...]:
    """Stored numbers from 0 to 1."""
    shares = tuple(map(float, values))
    if not all(0 <= share <= 1 for share in shares):
        raise ValueError("a share is not from 0 to 1")
    return shares


def as_finite(values: Iterable[Any]) -> tuple[float, ...]:
    numbers = tuple(map(float, values))
    if not all(map(math.isfinite, numbers)):
        raise ValueError("a stored figure is not a number")
    return numbers
