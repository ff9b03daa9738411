"""How a source is to be read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from tabscout.core.arguments import Bounds
from tabscout.core.errors import TabscoutError
from tabscout.core.options import Option, conform_fields

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class Settings:
    """Reading settings. Each one left as None is detected."""

    # One space stands for any run of spaces, two for a run of at least two.
    separator: Annotated[str | None, Option("What stands between cells; `tab` for a tab.")] = None
    encoding: Annotated[str | None, Option("The text encoding, such as cp1250.")] = None
    quote: Annotated[str | None, Option("The quote character; '' for none.")] = None
    header: Annotated[
        bool | None, Option("Whether the first row names the columns.", flag="--header/--no-header")
    ] = None
    skip_rows: Annotated[int | None, Bounds(0), Option("Lines to pass over at the top.")] = None
    # It replaces the usual markers. An empty cell is always missing.
    missing: Annotated[tuple[str, ...] | None, Option("A cell that means missing.")] = None
    # It settles numbers such as 1,234, which either mark could explain.
    decimal: Annotated[str | None, Option("The decimal mark.", choices=(".", ","))] = None
    max_rows: Annotated[int | None, Bounds(1), Option("Read only the first N rows.")] = None
    sheet: Annotated[
        str | None, Option("The sheet of a workbook, or the table of a SQLite file.", "NAME")
    ] = None
    day_first: Annotated[bool | None, Option("How to read 01/02/2024.", flag="--day-first/--month-first")] = (
        None
    )

    def __post_init__(self) -> None:
        if self.missing is not None:
            is_several = isinstance(self.missing, Iterable) and not isinstance(self.missing, str)
            markers = self.missing if is_several else (self.missing,)
            object.__setattr__(self, "missing", tuple(str(marker).strip() for marker in markers))
        conform_fields(self)
        if self.separator in _SEPARATOR_NAMES:
            object.__setattr__(self, "separator", _SEPARATOR_NAMES[self.separator])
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
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            return f"There is no encoding named {self.encoding!r}. Give one such as utf-8, cp1252 or utf-16."
        return None

    def over(self, earlier: "Settings") -> "Settings":
        """These settings, with the earlier ones wherever these say nothing."""
        return replace(earlier, **{name: value for name, value in vars(self).items() if value is not None})

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Settings":
        """The reverse of `core.plain.to_plain`."""
        return cls(**plain)


DETECT = Settings()


@dataclass(frozen=True)
class SettingGuess:
    """A setting's value, how sure it is (0 to 1; 1 if it was given), and the next-best choices in order."""

    value: Any
    confidence: float = 1.0
    alternatives: tuple[Any, ...] = ()
