"""How a source is to be read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tabscout.core.errors import TabscoutError

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class Settings:
    """Reading settings. Each one left as None is detected."""

    separator: str | None = None  # One space stands for any run of spaces, two for a run of at least two.
    encoding: str | None = None
    quote: str | None = None  # Empty if nothing is quoted.
    header: bool | None = None
    skip_rows: int | None = None  # Lines above the header.
    missing: tuple[str, ...] | None = None  # Replaces the usual markers. An empty cell is always missing.
    decimal: str | None = None  # Settles numbers such as 1,234, which either mark could explain.
    max_rows: int | None = None
    sheet: str | None = None  # A workbook's sheet or a database's table.
    day_first: bool | None = None  # Settles dates such as 01/02/2024.

    def __post_init__(self) -> None:
        if self.separator in _SEPARATOR_NAMES:
            object.__setattr__(self, "separator", _SEPARATOR_NAMES[self.separator])
        if self.missing is not None:
            markers = (self.missing,) if isinstance(self.missing, str) else self.missing
            object.__setattr__(self, "missing", tuple(str(marker).strip() for marker in markers))
        if fault := self._fault():
            raise TabscoutError(fault)

    def _fault(self) -> str | None:
        if self.separator is not None and (not self.separator or {"\n", "\r"} & set(self.separator)):
            return "The separator cannot be empty or a line break. Give one such as ';' or 'tab'."
        if self.quote and (
            len(self.quote) > 1 or self.quote.isspace() or self.quote in (self.separator or "")
        ):
            return (
                f"{self.quote!r} cannot be the quote. Give one character that is not the separator, or none."
            )
        if self.decimal not in (None, ".", ","):
            return f"{self.decimal!r} cannot be the decimal mark. Give '.' or ','."
        if (self.skip_rows or 0) < 0:
            return "The number of lines to skip cannot be negative. Give 0 or more."
        if self.max_rows is not None and self.max_rows < 1:
            return "The row limit leaves nothing to read. Give 1 or more."
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            return f"There is no encoding named {self.encoding!r}. Give one such as utf-8, cp1252 or utf-16."
        return None

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Settings":
        """The reverse of `core.plain.to_plain`."""
        return cls(**plain)


DETECT = Settings()


@dataclass(frozen=True)
class Guess:
    """A setting's value, how sure it is (0 to 1; 1 if it was given), and the next-best choices in order."""

    value: Any
    confidence: float = 1.0
    alternatives: tuple[Any, ...] = ()
