"""What a model did on its held-out rows, and so should do on new ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from tabscout.reading.column_summary import as_shares


@dataclass(frozen=True)
class PromisedScore:
    """The `score` on so many held-out `rows`, and the share of the table that is predicted as each class."""

    score: float | None
    standard_error: float | None
    rows: int
    shares: tuple[float, ...]

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any], classes: int) -> Self:
        """Damage raises TypeError, ValueError or KeyError."""
        score, error = (
            None if plain[key] is None else float(plain[key]) for key in ("score", "standard_error")
        )
        promise = cls(score, error, int(plain["rows"]), as_shares(plain["shares"]))
        if not (0 < promise.rows < 2**63 and classes in (0, len(promise.shares)) and any(promise.shares)):
            raise ValueError("its promise does not match its classes")
        return promise
