"""Results as plain data, for JSON."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any


def to_plain(value: Any) -> Any:
    """Turn a result into dicts, lists, text and finite numbers.

    A dataclass field loses a trailing underscore (`class_`) and is left out if it has `repr=False`.
    The fields of one named `about` are merged into its owner, so that scripts find `target` at the top.
    """
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, (list, tuple)):
        return [*map(to_plain, value)]
    if isinstance(value, (dict, Mapping)):
        return {str(key): to_plain(item) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        plain = {key: to_plain(getattr(value, name)) for key, name in _keys(type(value))}
        return {**(plain.pop("about", None) or {}), **plain}
    return to_plain(value.tolist()) if hasattr(value, "tolist") else str(value)


@cache
def _keys(kind: Any) -> list[tuple[str, str]]:
    return [(f.name.removesuffix("_"), f.name) for f in fields(kind) if f.repr]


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
