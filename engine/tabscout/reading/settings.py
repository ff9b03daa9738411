"""How a source is to be read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Reading settings. Each one left as None is detected."""

    separator: str | None = None
    encoding: str | None = None
    quote: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    missing: tuple[str, ...] | None = None
    decimal: str | None = None
    max_rows: int | None = None
    sheet: str | None = None
