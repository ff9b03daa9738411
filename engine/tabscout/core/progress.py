"""How long work reports, and how it is stopped.

A job calls its `progress` callback several times a second. The callback stops it by raising `Stopped`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ProgressStep:
    """Where a job stands. `partial` is its result so far, for jobs that have one."""

    activity: str
    done: float = 0
    total: float | None = None
    unit: str = ""
    partial: Any = None


Progress = Callable[[ProgressStep], None]


def silent(step: ProgressStep) -> None:
    """The callback of a job that nobody watches."""
