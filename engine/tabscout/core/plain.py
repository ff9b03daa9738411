"""Results as plain data, for JSON."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any


def to_plain(value: Any) -> Any:
    """Turn a result into dicts, lists, text and finite numbers.

    A dataclass field loses a trailing underscore (`class_`) and is left out if it has `repr=False`.
    The fields of one named `about` are merged into its owner, so that scripts find `target` at the top.
    """
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if is_dataclass(value) and not isinstance(value, type):
        plain = {f.name.removesuffix("_"): to_plain(getattr(value, f.name)) for f in fields(value) if f.repr}
        return {**(plain.pop("about", None) or {}), **plain}
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return to_plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def as_text(value: Any) -> str:
    """Stored text. Raises TypeError or ValueError for anything else, such as a lone surrogate."""
    if not isinstance(value, str):
        raise TypeError(f"{value!r:.40} is not text")
    return value.encode().decode()


def as_labels(values: Any) -> tuple[str, ...]:
    """Stored texts that differ from each other."""
    labels = tuple(map(as_text, values))
    if len(set(labels)) < len(labels):
        raise ValueError("a label is listed twice")
    return labels
