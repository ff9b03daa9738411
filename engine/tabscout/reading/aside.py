"""Lines of a file that are not rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SetAside:
    """A run of `count` lines from `line`, which counts from 1. `text` is the start of the first."""

    line: int
    reason: str
    text: str = ""
    count: int = 1
    file: str = ""  # Given when several files are read as one.
