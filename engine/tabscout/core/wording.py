"""Counts and lists of names, as sentences hold them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Such as `1 row` or `1,200 rows`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(names: Sequence[str], limit: int = 5) -> str:
    """Such as `a, b, c and 4 more`."""
    shown, more = ", ".join(names[:limit]), len(names) - limit
    return f"{shown} and {more:,} more" if more > 0 else shown
