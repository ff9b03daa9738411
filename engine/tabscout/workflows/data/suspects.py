"""A column that a score may owe too much to."""

from dataclasses import dataclass
from typing import Literal

Suspicion = Literal["dominant", "missingness", "key"]


@dataclass(frozen=True)
class SuspectColumns:
    """A quick model's scores with some columns and without them, on a sample, in the result's metric.

    They carry most of the score, or their missing values follow the target, or one may be a key: that is the
    `reason`. They are `confirmed` once the user has kept them. A key that is left out is not `in_use`.
    """

    columns: tuple[str, ...]
    reason: Suspicion
    score_with: float
    score_without: float
    in_use: bool
    confirmed: bool
