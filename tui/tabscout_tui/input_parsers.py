"""Parsers of the values that people type."""

import json
from typing import Any

from tabscout.core.errors import TabscoutError


def whole_number(text: str) -> int | None:
    """What was typed, or None if it was nothing."""
    try:
        return int(text.replace(",", "")) if text.strip() else None
    except ValueError:
        raise TabscoutError(
            f"{text!r} is not a whole number. Type digits, or nothing for the default."
        ) from None


def literal(text: str) -> Any:
    """A model's setting is JSON where it can be, as for a number, and else plain text."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def number(text: str, unit: str = "") -> float | None:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        raise TabscoutError(f"{text!r} is not a number{unit}. Give one such as 30, or nothing.") from None


def seconds(text: str) -> float | None:
    return number(text, " of seconds")
